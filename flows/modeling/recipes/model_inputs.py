"""What the full recipe's two models read. It is fitted on training rows and stored as plain numbers."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from flows.modeling.recipes.encoding import Encoding
from flows.modeling.rows import Rows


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


@dataclass(frozen=True)
class Inputs:
    """Turns rows of the table into what the two models read."""

    features: tuple[str, ...]
    encoding: Encoding
    standardiser: Standardiser
    # Samplers that invent rows cannot work with blanks, so their trees never see any.
    fills_blanks: bool

    def matrix(self, rows: Rows, rates: np.ndarray) -> np.ndarray:
        matrix = self.standardiser(np.hstack([rows.matrix(self.features), rates]))
        return np.nan_to_num(matrix, copy=False) if self.fills_blanks else matrix

    def __call__(self, rows: Rows) -> tuple[np.ndarray, sparse.csr_array]:
        members = self.encoding.members(rows)
        return self.matrix(rows, self.encoding.rates(members)), members
