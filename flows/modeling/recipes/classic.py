"""The classic recipe: ten features, min-max scaling, a few principal components and XGBoost."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xgboost as xgb
from sklearn.decomposition import PCA
from sklearn.preprocessing import MinMaxScaler

from features.catalog import CLASSIC
from flows.modeling.recipes.ranker import Fit, FitParams, arrays, lists
from flows.modeling.recipes.samplers import resample
from flows.modeling.recipes.trees import Batch, fit_trees, margins
from flows.modeling.rows import Rows

PARAMETERS = {"max_depth": 5, "eta": 0.1}
ROUNDS = 800


@dataclass(frozen=True)
class Projection:
    """Min-max scaling to [0, 1], then PCA. Both are linear, so one matrix and one offset hold them."""

    weights: np.ndarray
    offset: np.ndarray
    means: np.ndarray
    # Of every component, not only those kept.
    variance_explained: np.ndarray
    # One row a feature, on the scaled values. Format 1 did not store them.
    loadings: np.ndarray | None = None

    @classmethod
    def fit(cls, matrix: np.ndarray, components: int) -> "Projection":
        matrix = matrix.astype(np.float64)
        scaler = MinMaxScaler().fit(matrix)
        with np.errstate(invalid="ignore"):
            pca = PCA(svd_solver="covariance_eigh").fit(scaler.transform(matrix))
        axes = pca.components_[:components].T
        explained = np.nan_to_num(pca.explained_variance_ratio_)
        return cls(
            scaler.scale_[:, None] * axes, (scaler.min_ - pca.mean_) @ axes, matrix.mean(axis=0), explained, axes
        )

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        return (matrix @ self.weights + self.offset).astype(np.float32)


@dataclass(frozen=True)
class Classic:
    projection: Projection
    trees: xgb.Booster

    features = explained = CLASSIC

    @classmethod
    def fit(cls, rows: Rows, params: FitParams, validation: Rows | None = None) -> Fit:
        """Nothing is tuned, so validation rows go unused."""
        matrix = rows.matrix(CLASSIC)
        projection = Projection.fit(matrix, params.components)
        sampled = resample(params.sampler, projection(matrix), rows.labels, params.seed)
        trees = fit_trees(
            lambda: [Batch(*sampled)], PARAMETERS | params.own_xgboost | params.xgboost, params.own_rounds or ROUNDS
        )
        return Fit(cls(projection, trees), params, rows.labels, sampled[1])

    def margins(self, rows: Rows) -> np.ndarray:
        return self._margins(rows.matrix(CLASSIC))

    def explain(self, rows: Rows, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The trees see only components, so a group's contribution is what the margin loses at its means."""
        matrix = rows.matrix(CLASSIC)
        whole = self._margins(matrix)
        without = [self._margins(np.where(is_in, self.projection.means, matrix)) for is_in in groups]
        return whole, whole[:, None] - np.column_stack(without)

    def save(self, folder: Path) -> dict[str, Any]:
        return {"projection": lists(self.projection)}

    @classmethod
    def load(cls, folder: Path, document: dict[str, Any], trees: xgb.Booster) -> "Classic":
        return cls(Projection(**arrays(document["projection"])), trees)

    def _margins(self, matrix: np.ndarray) -> np.ndarray:
        return margins(self.trees, self.projection(matrix))
