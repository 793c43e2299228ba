"""Ridge logistic regression on standardised features, with one more coefficient for each merchant, category and so on.

Trees cannot tell thousands of merchants apart; a shrunken coefficient for each can.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit

MAX_Z_SCORE = 4.0


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    effects: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, matrix: np.ndarray, members: sparse.csr_array, prior_sds: np.ndarray, labels: np.ndarray) -> "Linear":
        """`prior_sds` holds the prior spread for each column of `matrix`, then of `members`."""
        dense, groups, rate = clipped(matrix), members.sqrt(), labels.mean()
        precision, width = np.r_[prior_sds**-2, 0], dense.shape[1]
        # The search runs where the cost is nearly round, and so needs tens of steps instead of hundreds.
        curvature = rate * (1 - rate)
        values, vectors = np.linalg.eigh(curvature * (dense.T @ dense) + np.diag(precision[:width]))
        rotation = vectors / np.sqrt(np.maximum(values, precision[:width].min()))
        stretch = (curvature * np.r_[members.sum(axis=0), len(labels)] + precision[width:]) ** -0.5

        def coefficients(point: np.ndarray) -> np.ndarray:
            return np.r_[rotation @ point[:width], stretch * point[width:]]

        def model(flat: np.ndarray) -> "Linear":
            return cls(flat[:width], flat[width:-1], float(flat[-1] + logit(rate)))

        def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
            flat = coefficients(point)
            margins = model(flat)._margins(dense, groups)
            errors = expit(margins) - labels
            slope = np.r_[errors.astype(np.float32) @ dense, errors @ groups, errors.sum()] + precision * flat
            loss = np.sum(np.logaddexp(0, margins) - labels * margins) + precision @ flat**2 / 2
            return loss, np.r_[slope[:width] @ rotation, stretch * slope[width:]]

        options = {"maxiter": 60, "gtol": 0.01, "ftol": 0}
        return model(
            coefficients(minimize(cost, np.zeros(len(precision)), jac=True, method="L-BFGS-B", options=options).x)
        )

    def margins(self, matrix: np.ndarray, members: sparse.csr_array) -> np.ndarray:
        return self._margins(clipped(matrix), members.sqrt())

    def _margins(self, dense: np.ndarray, groups: sparse.csr_array) -> np.ndarray:
        return dense @ self.weights.astype(np.float32) + groups @ self.effects + self.intercept


def clipped(matrix: np.ndarray) -> np.ndarray:
    """A blank counts as average, and no single wild value decides a score."""
    z_scores = np.clip(matrix, -MAX_Z_SCORE, MAX_Z_SCORE)
    z_scores[np.isnan(z_scores)] = 0
    return z_scores
