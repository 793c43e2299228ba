"""The "buy till you die" baseline: BG/NBD for purchase days, and Gamma-Gamma for their value.

See Fader, Hardie and Lee, "Counting Your Customers the Easy Way" and "RFM and CLV" (both 2005). Neither needs labels.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import betaln, expit, gammaln, hyp2f1

from features.schema import PAIR
from flows.modeling.rows import Rows

# Four parameters are well known from so many pairs.
MOST_ROWS = 10_000
# Of a parameter's logarithm. It only matters where the log cannot tell, as when nobody has come back twice.
PRIOR_SD = 3.0


@dataclass(frozen=True)
class BgNbd:
    """Purchase rates are Gamma(r, alpha). The chance of leaving after a repeat purchase is Beta(a, b)."""

    r: float
    alpha: float
    a: float
    b: float

    @classmethod
    def fit(cls, rows: Rows) -> "BgNbd":
        """On each pair's latest row, so that those who have since left the cohort count too. Rows are in key order."""
        longest_silence, days = np.max(rows.column("pair_recency_days").to_numpy()), rows.column("cutoff").to_physical()
        is_latest = rows.frame(PAIR).select(pl.struct(PAIR).is_last_distinct()).to_series().to_numpy()
        some = np.flatnonzero(is_latest)[:: -(-is_latest.sum() // MOST_ROWS)]
        (repeats, last, age), since = _histories(rows[some]), (days[-1] - days).to_numpy()[some]
        # Pairs leave cohort "all" only by their silence, which is so known to have lasted.
        if (age - last + since > longest_silence)[since > 0].all():
            age = age + since
        counts, count_at = np.unique(repeats, return_inverse=True)

        def log_likelihood(r: float, alpha: float, a: float, b: float) -> float:
            by_count = gammaln(r + counts) - gammaln(r) + r * np.log(alpha) + betaln(a, b + counts) - betaln(a, b)
            gone = np.logaddexp(0, cls(r, alpha, a, b)._log_odds_gone(repeats, last, age))
            return np.sum(by_count[count_at] - (r + repeats) * np.log(alpha + age) + gone)

        return cls(*_maximise(log_likelihood, [1, age.mean() / 4 + 1, 0.8, 3], len(age)))

    def chance(self, rows: Rows, days: int) -> np.ndarray:
        """Of a purchase within so many days."""
        repeats, last, age = _histories(rows)
        silent = ((self.alpha + age) / (self.alpha + age + days)) ** (self.r + repeats)
        return expit(-self._log_odds_gone(repeats, last, age)) * (1 - silent)

    def purchases(self, rows: Rows, days: int) -> np.ndarray:
        """Their expected number within so many days."""
        repeats, last, age = _histories(rows)
        share, c = days / (self.alpha + age + days), self.a + self.b + repeats - 1
        # Euler's form of the paper's series, which does not overflow for frequent buyers.
        series = (1 - share) ** (self.a - 1) * hyp2f1(self.a + self.b - 1 - self.r, self.a - 1, c, share)
        return expit(-self._log_odds_gone(repeats, last, age)) * c / (self.a - 1) * (1 - series)

    def _log_odds_gone(self, repeats: np.ndarray, last: np.ndarray, age: np.ndarray) -> np.ndarray:
        silence = (self.r + repeats) * np.log((self.alpha + age) / (self.alpha + last))
        return np.where(repeats > 0, np.log(self.a / (self.b + np.maximum(repeats - 1, 0))) + silence, -np.inf)


def gamma_gamma_baskets(rows: Rows) -> np.ndarray:
    """Each pair's expected spend on a purchase day: its own mean, drawn towards everyone's."""
    days, means = np.nan_to_num(rows.matrix(["pair_buy_days", "pair_basket_mean"]).astype(float)).T
    paying = np.flatnonzero(means > 0)
    if not len(paying):
        return np.zeros(len(rows))
    some = paying[:: -(-len(paying) // MOST_ROWS)]
    totals = days[some] * means[some]

    # `excess` is the paper's q - 1, without which there is no mean.
    def log_likelihood(p: float, excess: float, scale: float) -> float:
        shape, q = p * days[some], excess + 1
        return np.sum(
            shape * np.log(totals) + q * np.log(scale) - (shape + q) * np.log(scale + totals) - betaln(shape, q)
        )

    p, excess, scale = _maximise(log_likelihood, [3, 2, np.median(means[some])], len(some))
    return p * (scale + days * means.clip(0)) / (p * days + excess)


def _histories(rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The repeat purchase days, and the days from the first purchase to the last and to the cutoff."""
    days, recency, tenure = rows.matrix(["pair_buy_days", "pair_recency_days", "pair_tenure_days"]).astype(float).T
    return days - 1, tenure - recency, tenure


def _maximise(log_likelihood: Callable[..., float], start: list[float], rows: int) -> list[float]:
    """Over positive parameters, each within a factor of about 400 of its start."""

    def cost(logs: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            value = (logs @ logs / PRIOR_SD**2 / 2 - log_likelihood(*start * np.exp(logs))) / rows
        return value if np.isfinite(value) else 1e3

    best = minimize(cost, np.zeros(len(start)), method="L-BFGS-B", bounds=[(-6, 6)] * len(start), tol=1e-8)
    return (start * np.exp(best.x)).tolist()
