"""Targets against controls, with intervals that stay valid however often one looks.

An outcome is first freed of what the forecasts of its day had foreseen. The groups are a coin's, so that narrows the
interval and cannot bias it. The interval is the normal-mixture confidence sequence.
"""

from dataclasses import dataclass

import numpy as np

# Of each of three outcomes. They move together, so all three hold 95% of the time.
ALPHA = 0.03
# The mixture is tightest at eight times this information, and loosens only slowly beyond.
MIXTURE = 5.0
# The normal quantile of a power of 80%.
Z_POWER = 0.8416
# Beyond these, an interval says nothing.
FEWEST_SPARE_ROWS, MOST_ERRORS = 20, 10
# A customer's own rate of orders is about this far from its forecast, and one in so many makes up most of the spread.
RATE_SPREAD, ORDERS_KURTOSIS = 0.45, 10


def boundary(information: np.ndarray) -> np.ndarray:
    """The standard errors that an interval spans on each side: over 3, where a single look would need 2."""
    ratio = np.maximum(information, 1e-9) / MIXTURE
    return np.sqrt((1 + 1 / ratio) * np.log((1 + ratio) / ALPHA**2))


@dataclass(frozen=True)
class Adjusted:
    """Outcomes, one a column, less their regression on the covariates."""

    basis: np.ndarray
    residuals: np.ndarray

    @classmethod
    def of(cls, outcomes: np.ndarray, covariates: np.ndarray) -> "Adjusted":
        columns = np.column_stack([np.ones(len(covariates)), covariates])
        directions, sizes, _ = np.linalg.svd(columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-12), False)
        basis = directions[:, sizes > 1e-8]
        return cls(basis, outcomes - basis @ (basis.T @ outcomes))

    def effects(self, is_target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each outcome, the effect and how far its interval reaches. That is infinite where nothing can be said."""
        rows, spare = len(self.basis), len(self.basis) - self.basis.shape[1]
        contrast = is_target - self.basis @ (self.basis.T @ is_target)
        weight, squares = max(contrast @ contrast, 1e-12), self.residuals**2
        # The spread is that of both groups: a small control group often lacks the few who spend most.
        total = squares.sum(axis=0)
        # Where a few customers make up that spread, it is they who count as the evidence.
        information = weight / rows * total**2 / np.maximum((squares**2).sum(axis=0), 1e-300)
        errors = boundary(information)
        reach = errors * np.sqrt(total / max(spare, 1) / weight)
        is_known = (total > 1e-9) & (spare >= FEWEST_SPARE_ROWS) & (errors < MOST_ERRORS)
        return contrast @ self.residuals / weight, np.where(is_known, reach, np.inf)


def smallest_rise(prob: np.ndarray, targets: float, controls: float) -> float | None:
    """In the share who come back, which a whole horizon would show four times in five. None if no rise would."""
    rows, held_back = targets + controls, controls / (targets + controls)
    weight = rows * held_back * (1 - held_back)
    usual = np.quantile(prob, np.linspace(0.005, 0.995, 100))
    # One row for each share of those who would have stayed away, and are won.
    raised = usual + np.geomspace(1e-4, 1, 1000)[:, None] * (1 - usual)
    rise, mixed = (raised - usual).mean(axis=1), held_back * usual + (1 - held_back) * raised
    variances = [(one * (1 - one)).mean(axis=-1) for one in (mixed, raised, usual)]
    fourth = (mixed * (1 - mixed) * (1 - 3 * mixed * (1 - mixed))).mean(axis=1)
    reach = boundary(weight * variances[0] ** 2 / fourth) * np.sqrt(variances[0] / weight)
    is_shown = rise >= reach + Z_POWER * np.sqrt(variances[1] / targets + variances[2] / controls)
    return float(rise[is_shown.argmax()]) if is_shown.any() else None


def smallest_lift(orders: np.ndarray, targets: float, controls: float) -> float | None:
    """Likewise in expected `orders`, as a share of them. None if they would have to double."""
    weight, spread = targets * controls / (targets + controls), np.sqrt(np.mean(orders + (RATE_SPREAD * orders) ** 2))
    reach = (boundary(np.array(weight / ORDERS_KURTOSIS)) + Z_POWER) * spread / np.sqrt(weight)
    return float(reach / orders.mean()) if reach < orders.mean() else None
