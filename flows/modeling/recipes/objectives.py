"""The losses that a linear model, or a constant for each cutoff, is fitted by."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

# Keeps a constant finite where all its rows have one outcome.
SHIFT_PRIOR_SD = 4.0
NEWTON_STEPS = 30
# Within this distance of the label, the absolute error is rounded off, so that it has a curvature.
SMOOTHING = 0.3


class Terms(NamedTuple):
    """Each row's loss, and its first and second derivative by the margin."""

    loss: np.ndarray
    slope: np.ndarray
    curvature: np.ndarray


Objective = Callable[[np.ndarray, np.ndarray], Terms]


def logistic(labels: np.ndarray, margins: np.ndarray) -> Terms:
    prob = expit(margins)
    # Several times faster than logaddexp.
    loss = np.maximum(margins, 0) - np.log(np.maximum(prob, 1 - prob)) - labels * margins
    return Terms(loss, prob - labels, prob * (1 - prob))


def poisson(labels: np.ndarray, margins: np.ndarray) -> Terms:
    """For money as for counts: it is the loss under which the fitted means add up to the labels."""
    means = np.exp(np.minimum(margins, 50))
    return Terms(means - labels * margins, means - labels, means)


def median(labels: np.ndarray, margins: np.ndarray) -> Terms:
    distance = np.hypot(margins - labels, SMOOTHING)
    return Terms(distance, (margins - labels) / distance, SMOOTHING**2 / distance**3)


@dataclass(frozen=True)
class Problem:
    """What is to be fitted. A model's margins are added to the `offsets`."""

    objective: Objective
    labels: np.ndarray
    offsets: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, objective: Objective, labels: np.ndarray, offsets: np.ndarray | None = None) -> "Problem":
        return cls(objective, labels, np.zeros(len(labels)) if offsets is None else offsets, np.ones(len(labels)))

    def __getitem__(self, chosen: np.ndarray) -> "Problem":
        return Problem(self.objective, self.labels[chosen], self.offsets[chosen], self.weights[chosen])

    def shifted(self, margins: np.ndarray | float) -> "Problem":
        return replace(self, offsets=self.offsets + margins)

    def terms(self, margins: np.ndarray | float = 0.0) -> Terms:
        return Terms(*(self.weights * term for term in self.objective(self.labels, self.offsets + margins)))

    def dispersion(self) -> float:
        """How much noisier the labels are than the loss assumes. Dividing by it frees a fit of their unit."""
        _, slope, curvature = self.terms()
        return float(max(slope @ slope / curvature.sum(), 1e-3 * curvature.mean()))

    def constants(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The best margin for each group of rows, and its variance. Groups are numbered from 0."""
        constants = np.zeros(groups.max() + 1)
        ridge = self.dispersion() / SHIFT_PRIOR_SD**2
        for _ in range(NEWTON_STEPS):
            _, slope, curvature = self.terms(constants[groups])
            firmness = np.bincount(groups, curvature) + ridge
            step = np.clip((np.bincount(groups, slope) + ridge * constants) / firmness, -0.5, 0.5)
            constants -= step
            if np.abs(step).max() < 1e-4:
                break
        # A group's own spread shows an outlier, and that of all groups keeps a tiny one from looking sure.
        spread = np.maximum(np.bincount(groups, slope**2), self.shifted(constants[groups]).dispersion() * firmness)
        return constants, spread / firmness**2

    def constant(self) -> float:
        return float(self.constants(np.zeros(len(self.labels), int))[0][0])
