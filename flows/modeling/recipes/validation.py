"""What the full recipe leaves to its validation rows. They choose for the ranking, so they get their own level."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar

from flows.modeling.recipes.linear import Linear
from flows.modeling.recipes.model_inputs import Inputs
from flows.modeling.recipes.objectives import Problem, logistic
from flows.modeling.recipes.trees import Batch
from flows.modeling.rows import Rows

MOST_ROWS = 100_000
# Of log-likelihood: what chance gives once in twenty times.
CLEAR_GAIN = 2.0
# Averaging gains so reliably that only much evidence may move the linear model's share far.
SHARE_PRIOR_SD = 0.1


@dataclass(frozen=True)
class Watched:
    matrix: np.ndarray
    members: sparse.csr_array
    labels: np.ndarray

    @classmethod
    def of(cls, inputs: Inputs, rows: Rows) -> "Watched":
        some = rows[rows.evenly_spaced(MOST_ROWS)]
        return cls(*inputs(some), some.labels)

    def margins(self, linear: Linear) -> np.ndarray:
        return linear.margins(self.matrix[:, : len(linear.weights)], self.members)

    def loss(self, margins: np.ndarray) -> float:
        problem = Problem.of(logistic, self.labels, margins)
        return float(problem.terms(problem.constant()).loss.sum())

    def batch(self, start: float, of_linear: np.ndarray) -> Batch:
        """For trees that start from that margin."""
        level = start + Problem.of(logistic, self.labels, of_linear).constant()
        return Batch(self.matrix, self.labels, np.full(len(self.labels), level))

    def linear_share(self, of_trees: np.ndarray, of_linear: np.ndarray, expected: float) -> float:
        """The likeliest share, under a prior around the `expected` one."""

        def cost(share: float) -> float:
            return (
                self.loss((1 - share) * of_trees + share * of_linear) + ((share - expected) / SHARE_PRIOR_SD) ** 2 / 2
            )

        return float(minimize_scalar(cost, bounds=(0, 1), method="bounded", options={"xatol": 0.01}).x)
