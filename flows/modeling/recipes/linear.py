"""Ridge regression on standardised features, with one more coefficient for each merchant, category and so on.

Trees cannot tell thousands of merchants apart; a shrunken coefficient for each can.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from flows.modeling.recipes.objectives import Problem

MAX_Z_SCORE = 4.0
# Wide enough for Christmas, so that the cutoffs' constants are all but free.
CUTOFF_PRIOR_SD = 0.5


@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    effects: np.ndarray
    intercept: float
    max_z_score: float = MAX_Z_SCORE

    @classmethod
    def fit(
        cls,
        matrix: np.ndarray,
        members: sparse.csr_array,
        prior_sds: np.ndarray,
        problem: Problem,
        max_z_score: float = MAX_Z_SCORE,
    ) -> "Linear":
        """`prior_sds` holds the prior spread for each column of `matrix`, then of `members`."""
        dense, groups, start = clipped(matrix, max_z_score), members.sqrt(), problem.constant()
        precision, width = np.r_[prior_sds**-2, 0], dense.shape[1]
        # The search runs where the cost is nearly round, and so needs tens of steps instead of hundreds.
        curvature = float(problem.terms(start).curvature.mean())
        values, vectors = np.linalg.eigh(curvature * (dense.T @ dense) + np.diag(precision[:width]))
        rotation = vectors / np.sqrt(np.maximum(values, precision[:width].min(initial=np.inf)))
        stretch = (curvature * np.r_[members.sum(axis=0), len(dense)] + precision[width:]) ** -0.5

        def coefficients(point: np.ndarray) -> np.ndarray:
            return np.r_[rotation @ point[:width], stretch * point[width:]]

        def model(flat: np.ndarray) -> "Linear":
            return cls(flat[:width], flat[width:-1], float(flat[-1] + start), max_z_score)

        def cost(point: np.ndarray) -> tuple[float, np.ndarray]:
            flat = coefficients(point)
            losses, errors, _ = problem.terms(model(flat)._margins(dense, groups))
            slope = np.r_[errors.astype(np.float32) @ dense, errors @ groups, errors.sum()] + precision * flat
            loss = losses.sum() + precision @ flat**2 / 2
            return loss, np.r_[slope[:width] @ rotation, stretch * slope[width:]]

        options = {"maxiter": 60, "gtol": 0.01, "ftol": 0}
        return model(
            coefficients(minimize(cost, np.zeros(len(precision)), jac=True, method="L-BFGS-B", options=options).x)
        )

    @classmethod
    def fit_apart_from(
        cls,
        cutoffs: np.ndarray,
        matrix: np.ndarray,
        members: sparse.csr_array,
        prior_sds: np.ndarray,
        problem: Problem,
        max_z_score: float = MAX_Z_SCORE,
    ) -> tuple["Linear", np.ndarray]:
        """With a constant for each cutoff, which is returned and is no part of the model. So a season that lifts
        everyone is not put down to their features. Cutoffs are numbered from 0."""
        count, rows, groups = cutoffs.max() + 1, np.arange(len(cutoffs)), members.shape[1]
        both = sparse.hstack([members, sparse.csr_array((np.ones(len(rows)), (rows, cutoffs)))], format="csr")
        linear = cls.fit(matrix, both, np.r_[prior_sds, [CUTOFF_PRIOR_SD] * count], problem, max_z_score)
        return replace(linear, effects=linear.effects[:groups]), linear.effects[groups:]

    def margins(self, matrix: np.ndarray, members: sparse.csr_array) -> np.ndarray:
        return self._margins(clipped(matrix, self.max_z_score), members.sqrt())

    def _margins(self, dense: np.ndarray, groups: sparse.csr_array) -> np.ndarray:
        return dense @ self.weights.astype(np.float32) + groups @ self.effects + self.intercept


def clipped(matrix: np.ndarray, max_z_score: float = MAX_Z_SCORE) -> np.ndarray:
    """A blank counts as average, and no single wild value decides a score."""
    z_scores = np.clip(matrix, -max_z_score, max_z_score)
    z_scores[np.isnan(z_scores)] = 0
    return z_scores
