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
        return expit(self.log_odds(margins))

    def log_odds(self, margins: np.ndarray) -> np.ndarray:
        return self.slope * margins.astype(np.float64) + self.intercept


def calibrate(labels: np.ndarray, margins: np.ndarray, slope_prior_sd: float = 1.0) -> Calibration:
    """Fits the map on validation rows.

    Few positives say little about the slope, so its logarithm has a normal prior around 0 with spread `slope_prior_sd`.
    """
    # Imported here, so that predicting starts faster.
    from scipy.optimize import minimize_scalar

    margins = margins.astype(np.float64)

    def cost(log_slope: float) -> float:
        fit = fit_intercept(labels, margins, np.exp(log_slope))
        return (
            log_loss(labels, fit.slope * margins + fit.intercept) * len(labels) + (log_slope / slope_prior_sd) ** 2 / 2
        )

    best = minimize_scalar(cost, bounds=LOG_SLOPE_RANGE, method="bounded", options={"xatol": 1e-4})
    return fit_intercept(labels, margins, np.exp(best.x))


def fit_intercept(labels: np.ndarray, margins: np.ndarray, slope: float) -> Calibration:
    """The map with that slope whose mean probability on these rows is their base rate."""
    from scipy.optimize import brentq

    sloped, rate = slope * margins.astype(np.float64), labels.mean()
    reach = np.abs(sloped).max() + 30
    return Calibration(float(slope), brentq(lambda shift: expit(sloped + shift).mean() - rate, -reach, reach))


def log_loss(labels: np.ndarray, margins: np.ndarray) -> float:
    return float(np.mean(np.logaddexp(0, margins) - labels * margins))
