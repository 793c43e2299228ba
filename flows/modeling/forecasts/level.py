"""The level: how far a whole cohort will do better or worse than its customers' own features say.

Each past cutoff shows one such shift. A Gaussian process carries them on to any other day, as the sum of chance, a
slow drift, a yearly season, perhaps a break, and an effect of the shop's trade. The log says how large each is.
A stored level is only its readings, so a change to the process needs a new format version.
"""

from dataclasses import dataclass, fields, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.special import softmax

from features.catalog import TRADE
from features.cohorts.cutoffs import CUTOFFS_PER_HORIZON, YEAR_DAYS
from flows.modeling.recipes.objectives import Problem, logistic
from flows.modeling.recipes.ranker import arrays, lists
from flows.modeling.rows import Rows

# The spread of chance, drift and season in log-odds. Each is tried at a third, once and three times this.
SPREADS, FACTORS = (0.2, 0.1, 0.2), (1 / 3, 1, 3)
# The days over which a drift, and a season's shape, are forgotten. And the shortest season: a few weeks.
DRIFT_DAYS, SHAPE_DAYS, SEASON_DAYS = 365, 3_000, 15
# A shop may also change for good, as when it loses a channel: so many horizons before the log's end, by about so much.
BREAKS_AGO, BREAK_SPREAD, BREAK_CHANCE = (1 / 3, 2 / 3, 1, 1.5, 2, 3), 1.0, 0.05
# While the log is this young, histories are cut short, and a shift says little about later ones.
YOUNG_DAYS, YOUNG_SPREAD = 120, 0.7


class Signal(NamedTuple):
    """Something in the shop's trade that moves the level, with the prior of its effect."""

    value: pl.Expr
    effect: float
    spread: float


SIGNALS = (
    # A year's histories look better than a month's, of the very same customers.
    Signal(((pl.col("shop_age_days") + 30) / 395).clip(upper_bound=1).log(), -0.15, 0.4),
    # Whoever comes with a boom is less loyal than their features say, and whoever stays through a decline is more.
    Signal(pl.col("shop_buy_days_365d").log1p(), -0.25, 0.1),
    # A lull is one for all. But last year's peak may have been all newcomers, so only the cutoffs can show a peak.
    Signal(pl.col("shop_season_share").log().clip(-0.5, 0), 2, 0.5),
    # A rush makes everyone look recent, and few of them are the better for it.
    Signal(pl.col("shop_recent_share").log().clip(-0.7, 0.7), -0.2, 0.2),
    # Half as many open days are about half the odds.
    Signal(pl.col("shop_open_share").clip(0.001).log(), 1, 0.1),
)


@dataclass(frozen=True)
class Windows:
    """Label windows, as numbers of days, with the shop's age and the signals at their cutoffs."""

    starts: np.ndarray
    ends: np.ndarray
    ages: np.ndarray
    signals: np.ndarray

    @classmethod
    def of(cls, rows: Rows, horizon_days: int) -> "Windows":
        """One for each cutoff, the earliest first."""
        cutoffs = rows[np.unique(rows.cutoffs, return_index=True)[1]].frame(["cutoff", *TRADE])
        starts = cutoffs["cutoff"].to_physical().to_numpy().astype(float)
        signals = [cutoffs.cast(dict.fromkeys(TRADE, pl.Float64)).select(one.value).to_series() for one in SIGNALS]
        return cls(
            starts, starts + horizon_days, cutoffs["shop_age_days"].to_numpy().astype(float), np.column_stack(signals)
        )

    def __add__(self, other: "Windows") -> "Windows":
        return Windows(*(np.concatenate([vars(self)[one.name], vars(other)[one.name]]) for one in fields(self)))

    @property
    def shared(self) -> np.ndarray:
        """The days that each two have in common."""
        return (np.minimum.outer(self.ends, self.ends) - np.maximum.outer(self.starts, self.starts)).clip(0)


@dataclass(frozen=True)
class Level:
    windows: Windows
    # What each window showed, and how unsure that is for want of rows.
    shifts: np.ndarray
    variances: np.ndarray
    # The rows of the latest cutoff.
    rows: int
    horizon_days: int
    # How far the signals are expected to move it, and how far it moves at all, beside the log-odds of buying again.
    sensitivity: float
    scale: float

    @classmethod
    def fit(cls, rows: Rows, problem: Problem, sensitivity: float = 1.0, scale: float = 1.0) -> "Level":
        """The problem's offsets are a model's margins for these rows."""
        horizon, latest = rows.horizon_days or 0, int(np.bincount(rows.cutoffs)[-1])
        return cls(Windows.of(rows, horizon), *problem.constants(rows.cutoffs), latest, horizon, sensitivity, scale)

    @classmethod
    def of_buying_again(cls, rows: Rows, log_odds: np.ndarray) -> "Level":
        """With one more reading: the log's last days, which are all that is known of the unfinished horizons.

        Fewer buy in a third of a horizon than in all of it. The earlier cutoffs show how many fewer, and how surely.
        """
        level = cls.fit(rows, Problem.of(logistic, rows.labels, log_odds))
        if len(level.shifts) <= CUTOFFS_PER_HORIZON:
            return level
        days = -(-level.horizon_days // CUTOFFS_PER_HORIZON)
        is_late = (rows.column("label_last_days").fill_null(0) > level.horizon_days - days).to_numpy()
        late, variances = Problem.of(logistic, is_late.astype(float), log_odds).constants(rows.cutoffs)
        gaps, weights = (late - level.shifts)[:-1], 1 / variances[:-1]
        usual = np.average(gaps, weights=weights)
        # It counts purchases that the last whole horizon has counted too, so its doubt is doubled.
        doubt = variances[-1] + 2 * (np.average((gaps - usual) ** 2, weights=weights) + 0.01)
        last = level.windows
        window = Windows(last.ends[-1:] - days, last.ends[-1:], last.ages[-1:], last.signals[-1:])
        shifts, variances = np.r_[late[-1] - usual, level.shifts], np.r_[doubt, level.variances]
        return replace(level, windows=window + last, shifts=shifts, variances=variances)

    def __call__(self, rows: Rows) -> np.ndarray:
        """What to add to each row's margin."""
        return self._posterior(Windows.of(rows, self.horizon_days))[0][rows.cutoffs]

    def spread(self, row: Rows, pairs: int) -> float:
        """The standard deviation of the shift that so many pairs at this row's cutoff will turn out to have."""
        variance = self._posterior(Windows.of(row, self.horizon_days))[1][0]
        return float(np.sqrt(variance + self.variances[-1] * self.rows / pairs))

    def save(self) -> dict[str, Any]:
        return lists(self) | {"windows": lists(self.windows)}

    @classmethod
    def load(cls, document: dict[str, Any]) -> "Level":
        return cls(**arrays(document | {"windows": Windows(**arrays(document["windows"]))}))

    def _posterior(self, asked: Windows) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance for each window, averaged over the kernels by how well each explains the readings."""
        windows, known = self.windows + asked, len(self.shifts)
        signals = windows.signals - windows.signals[known - 1]
        prior = self.sensitivity * signals @ [signal.effect for signal in SIGNALS]
        kernels, chances = self._kernels(windows, signals)
        # Overlapping windows count the same purchases, and so share much of their noise.
        noise = np.sqrt(np.outer(self.variances, self.variances))
        seen = kernels[:, :known, :known] + noise * (
            0.4 * np.eye(known) + 0.6 * self.windows.shared / self.horizon_days
        )
        across, residuals = kernels[:, known:, :known], self.shifts - prior[:known]
        inverse = np.linalg.inv(seen)
        weights = softmax(np.log(chances) - (inverse @ residuals @ residuals + np.linalg.slogdet(seen)[1]) / 2)
        means = prior[known:] + across @ inverse @ residuals
        variances = np.diagonal(kernels, axis1=1, axis2=2)[:, known:] - (across @ inverse * across).sum(axis=2)
        return weights @ means, weights @ (variances + (means - weights @ means) ** 2)

    def _kernels(self, windows: Windows, signals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The covariance of the windows' shifts for each choice of the three spreads and of a break, and its prior."""
        middles, lengths = (windows.starts + windows.ends) / 2, windows.ends - windows.starts
        apart = np.abs(np.subtract.outer(middles, middles))
        width = 0.8 * np.hypot(self.horizon_days / 2, SEASON_DAYS) * 2 * np.pi / YEAR_DAYS
        chance = windows.shared * self.horizon_days / np.outer(lengths, lengths)
        season = np.exp((np.cos(2 * np.pi * apart / YEAR_DAYS) - 1) / width**2 - apart / SHAPE_DAYS)
        spreads = np.array(list(product(FACTORS, repeat=3))) * SPREADS
        varying = np.tensordot(spreads**2, [chance, np.exp(-apart / DRIFT_DAYS), season], 1)
        effects = signals * [signal.spread for signal in SIGNALS]
        young = np.diag((YOUNG_SPREAD * np.exp(-windows.ages / YOUNG_DAYS)) ** 2 + 0.03**2)
        # A break that never comes stands for none.
        days = self.windows.ends.max() - self.horizon_days * np.array([-np.inf, *BREAKS_AGO])
        after = BREAK_SPREAD * ((windows.ends - days[:, None]) / lengths).clip(0, 1)
        varying = (varying + (after[:, :, None] * after[:, None])[:, None]).reshape(-1, *apart.shape)
        chances = np.repeat([1 - BREAK_CHANCE, *[BREAK_CHANCE / len(BREAKS_AGO)] * len(BREAKS_AGO)], len(spreads))
        # The constant is as good as free.
        return 4 + self.scale**2 * (varying + effects @ effects.T + young), chances
