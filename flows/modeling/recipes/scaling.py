"""The two recipes' preparations of a feature matrix. Both are fitted on training rows and stored as plain numbers."""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import MinMaxScaler

COMPONENTS = 4


@dataclass(frozen=True)
class Projection:
    """Min-max scaling to [0, 1], then PCA. Both are linear, so one matrix and one offset hold them."""

    weights: np.ndarray
    offset: np.ndarray
    means: np.ndarray
    # Of every component, not only those kept.
    variance_explained: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray) -> "Projection":
        matrix = matrix.astype(np.float64)
        scaler = MinMaxScaler().fit(matrix)
        with np.errstate(invalid="ignore"):
            pca = PCA(svd_solver="covariance_eigh").fit(scaler.transform(matrix))
        axes = pca.components_[:COMPONENTS].T
        explained = np.nan_to_num(pca.explained_variance_ratio_)
        return cls(scaler.scale_[:, None] * axes, (scaler.min_ - pca.mean_) @ axes, matrix.mean(axis=0), explained)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        return (matrix @ self.weights + self.offset).astype(np.float32)


@dataclass(frozen=True)
class Standardiser:
    """Shortens long tails and brings every column to mean 0 and spread 1. The order within a column is kept."""

    typical: np.ndarray
    means: np.ndarray
    spreads: np.ndarray

    @classmethod
    def fit(cls, matrix: np.ndarray) -> "Standardiser":
        moments = []
        for column in matrix.T:
            known = column[~np.isnan(column)].astype(np.float64)
            typical = np.median(np.abs(known[known != 0])) if known.any() else 1.0
            squashed = np.arcsinh(known / typical) if len(known) else np.zeros(1)
            moments.append((typical, squashed.mean(), squashed.std() if np.ptp(squashed) else 1.0))
        return cls(*np.array(moments).T)

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        """Works in place, since the matrix is large. Blanks stay NaN."""
        matrix /= self.typical.astype(np.float32)
        np.arcsinh(matrix, out=matrix)
        matrix -= self.means.astype(np.float32)
        matrix /= self.spreads.astype(np.float32)
        return matrix
