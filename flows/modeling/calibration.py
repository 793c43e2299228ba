"""Turns a model's log-odds into probabilities at the natural class ratio."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

LOG_SLOPE_RANGE = (-7.0, 3.0)


@dataclass(frozen=True)
class Calibration:
    """`prob = sigmoid(slope * margin + intercept)`. The slope is positive, so the ranking is kept."""

    slope: float
    intercept: float

    def __call__(self, margins: np.ndarray) -> np.ndarray:
        return expit(self.slope * margins.astype(np.float64) + self.intercept)


def calibrate(labels: np.ndarray, margins: np.ndarray, doubt: float = 1.0) -> Calibration:
    """Fits the map on validation rows.

    Few positives say little about the slope, so its logarithm has a normal prior around 0 with spread `doubt`.
    The intercept then makes the mean probability equal the base rate.
    """
    from scipy.optimize import brentq, minimize_scalar  # slow to import, and scoring does not need it

    margins = margins.astype(np.float64)

    def at(log_slope: float) -> Calibration:
        slope = float(np.exp(log_slope))
        reach = slope * np.abs(margins).max() + 30
        return Calibration(slope, brentq(lambda b: expit(slope * margins + b).mean() - labels.mean(), -reach, reach))

    def cost(log_slope: float) -> float:
        fit = at(log_slope)
        return log_loss(labels, fit.slope * margins + fit.intercept) * len(labels) + (log_slope / doubt) ** 2 / 2

    return at(minimize_scalar(cost, bounds=LOG_SLOPE_RANGE, method="bounded", options={"xatol": 1e-4}).x)


def log_loss(labels: np.ndarray, margins: np.ndarray) -> float:
    return float(np.mean(np.logaddexp(0, margins) - labels * margins))
