"""Days that a log lacks: holes that it shows by itself, and what it has lost since it was last accepted."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

# A day is empty with under this share of the usual buyers: those of the median week within half a year of it.
EMPTY_SHARE, WEEKS_AROUND = 0.1, 26
# A shorter run of empty days is a long weekend, and one that lacks fewer buyers is chance.
SHORTEST_HOLE_DAYS, FEWEST_MISSING_BUYERS = 5, 30
# With more about as long than this, and than three a year, it is the shop's rhythm, such as monthly billing.
RECURRING = 3

# For each count: a stretch of days is lost if it keeps under the first share, and the log if it keeps under the second.
KEPT_SHARES = {"buyers": (0.5, 0.9), "browsing": (0.1, 0.5)}
VANISHED_SHARES = {"buyers": (0.1, 0.0)}
# Up to so many are late cancellations, even if they are whole days of a small shop.
FEWEST_LOST = 10
# How far a rolling export's start may run ahead of its end, as it does while the shop is closed.
ROLLING_SLACK_DAYS = 14


@dataclass(frozen=True)
class Hole:
    first_day: date
    last_day: date

    @property
    def days(self) -> int:
        return (self.last_day - self.first_day).days + 1

    def days_within(self, after: date, until: date) -> int:
        return max(0, (min(self.last_day, until) - max(self.first_day - timedelta(1), after)).days)

    def recurs_yearly(self, holes: list["Hole"]) -> bool:
        shifts = (timedelta(-365), timedelta(365))
        overlaps = (one.days_within(self.first_day + shift, self.last_day + shift) for one in holes for shift in shifts)
        return max(overlaps) > self.days * 2 / 3


@dataclass(frozen=True)
class Loss:
    what: str
    first_day: date
    last_day: date
    before: int
    now: int

    @property
    def lost(self) -> int:
        return self.before - self.now


def find_holes(buyers: dict[date, int], last_day: date) -> list[Hole]:
    """The runs of days, up to `last_day`, on which next to nobody bought although many usually do."""
    first_day = min(buyers, default=last_day)
    counts = np.array([buyers.get(first_day + timedelta(n), 0) for n in range((last_day - first_day).days + 1)], int)
    weeks = pl.Series(np.bincount(np.arange(len(counts)) // 7, counts)).replace(0, None)
    # Only weeks with sales are counted, so that no hole is long enough to become the norm.
    levels = weeks.drop_nulls().rolling_median(2 * WEEKS_AROUND + 1, min_samples=1, center=True)
    usual = np.repeat(levels.to_numpy()[weeks.is_not_null().cum_sum().to_numpy() - 1] / 7, 7)[: len(counts)]
    edges = np.flatnonzero(np.diff(np.r_[0, counts < EMPTY_SHARE * usual, 0]))
    lengths = edges[1::2] - edges[::2]
    return [
        Hole(first_day + timedelta(int(start)), first_day + timedelta(int(start + length - 1)))
        for start, length in zip(edges[::2], lengths, strict=True)
        if length >= SHORTEST_HOLE_DAYS
        and usual[start : start + length].sum() >= FEWEST_MISSING_BUYERS
        and (lengths >= length * 2 / 3).sum() <= max(RECURRING, len(counts) // 120)
    ]


def find_loss(
    before: pl.DataFrame, now: pl.DataFrame, shares: dict[str, tuple[float, float]] = KEPT_SHARES
) -> Loss | None:
    """The worst stretch of days that `before` had and `now` lacks. Both are `Outline.daily`."""
    days = before.join(now, on="day", how="full", suffix="_now", coalesce=True).fill_null(0).sort("day")
    days = days.filter(pl.col("day").is_between(_start_after_rolling(before, now), before["day"][-1]))
    for what, (of_stretch, of_log) in shares.items() if len(days) else ():
        had, has = days[what].to_numpy(), days[f"{what}_now"].to_numpy()
        shortfall = np.r_[0, np.cumsum(of_stretch * had - has)]
        end = int(np.argmax(shortfall - np.minimum.accumulate(shortfall)))
        start = end - int(np.argmin(shortfall[end::-1]))
        stretch, whole = (
            Loss(what, days["day"][span][0], days["day"][span][-1], had[span].sum(), has[span].sum())
            for span in (slice(start, end) if end else slice(0, 1), slice(None))
        )
        is_stretch_lost = stretch.now < of_stretch * stretch.before and stretch.lost >= FEWEST_LOST
        is_whole_lost = whole.now < of_log * whole.before and whole.lost >= FEWEST_LOST
        if is_stretch_lost or is_whole_lost:
            return whole if is_whole_lost and (not is_stretch_lost or whole.lost > 2 * stretch.lost) else stretch
    return None


def _start_after_rolling(before: pl.DataFrame, now: pl.DataFrame) -> date:
    """A rolling export drops as many days, or months, as it gains."""
    first, last, new_last = before["day"][0], before["day"][-1], max(before["day"][-1], now["day"][-1])
    by_days = first + (new_last - last) + min(timedelta(ROLLING_SLACK_DAYS), (last - first) / 10)
    years, month = divmod(first.month - 1 + (new_last.year - last.year) * 12 + new_last.month - last.month, 12)
    return max(by_days, date(first.year + years, month + 1, 1))
