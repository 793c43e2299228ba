"""The days at which a shop's log is cut, to learn and to test."""

from collections.abc import Sequence
from datetime import date, timedelta

from features.errors import InputError
from features.settings import Target
from features.staging.gaps import Hole

# Whole weeks, so that last year's horizon has the same weekdays.
YEAR_DAYS = 364
CUTOFFS_PER_HORIZON, RECENT_HORIZONS = 3, 3
# How many months back the older cutoffs lie: each month around last year's, then every other, for three years.
MONTHS_BACK = (*range(1, 16), *range(16, 37, 2))
SHORTEST_HISTORY_DAYS = 7
# Of a label window's days.
MOST_IN_HOLES = 0.4


class LogTooShort(InputError):
    """The log has too few days for the horizon."""


def plan_cutoffs(first_day: date, last_day: date, target: Target, holes: Sequence[Hole] = ()) -> list[date]:
    """The backtest's cutoff, then earlier ones. Every label window ends within the log, and is mostly outside its
    `holes`, where nobody can be seen to come back.

    With a 30-day horizon and a log that ends on 14 August, the backtest's features end on 15 July and its labels on
    14 August. Training cutoffs are those up to 15 June, whose labels end by 15 July.

    >>> cutoffs = plan_cutoffs(date(2013, 5, 20), date(2013, 8, 14), Target(horizon_days=30))
    >>> [f"{day:%d %b}" for day in cutoffs]
    ['15 Jul', '05 Jul', '25 Jun', '15 Jun', '05 Jun']
    """
    _require_days(first_day, last_day, target)
    horizon, earliest = target.horizon_days, first_day + timedelta(burn_in(target) + SHORTEST_HISTORY_DAYS)
    steps = range(
        CUTOFFS_PER_HORIZON, CUTOFFS_PER_HORIZON * (last_day - earliest).days // horizon + CUTOFFS_PER_HORIZON
    )
    stepped = {last_day - timedelta(step * horizon // CUTOFFS_PER_HORIZON) for step in steps}

    def is_usable(day: date) -> bool:
        return day >= earliest and share_in_holes(day, horizon, holes) <= MOST_IN_HOLES

    clear = sorted(filter(is_usable, stepped), reverse=True)
    training = [day for day in clear if day + timedelta(horizon) <= clear[0]]
    if not training:
        hole = max(holes, key=lambda hole: hole.days)
        raise InputError(
            f"The log has a hole from {hole.first_day} to {hole.last_day}, and too few days beside it to train and "
            "test on. Export those days again, add older orders, or lower horizon_days under [target]."
        )
    recent = [day for day in clear if day >= training[0] - timedelta((RECENT_HORIZONS - 2) * horizon)]
    monthly = (last_day - timedelta(round(months * YEAR_DAYS / 12)) for months in MONTHS_BACK)
    latest = recent[-1] - timedelta(horizon // (2 * CUTOFFS_PER_HORIZON) + 1)
    return recent + [day for day in monthly if day <= latest and is_usable(day)]


def by_priority(cutoffs: Sequence[date], last_day: date, horizon_days: int) -> list[date]:
    """For when there is room for only some: the backtest's, the latest to train on, last year's, and then each time
    the one that is farthest from all before it. A year's age halves a distance."""
    chosen = [cutoffs[0], next(day for day in cutoffs if day + timedelta(horizon_days) <= cutoffs[0])]
    rest = [day for day in cutoffs if day not in chosen]

    def priority(day: date) -> tuple[bool, float]:
        age, distance = (last_day - day).days, min(abs(day - other).days for other in chosen)
        return abs(age - YEAR_DAYS) <= 15, distance * 0.5 ** (age / YEAR_DAYS)

    while rest:
        chosen.append(max(rest, key=priority))
        rest.remove(chosen[-1])
    return chosen


def burn_in(target: Target) -> int:
    """At a log's start every buyer looks new."""
    if target.cohort == "all":
        return 0
    return target.horizon_days if target.burn_in_days is None else target.burn_in_days


def share_in_holes(cutoff: date, horizon_days: int, holes: Sequence[Hole]) -> float:
    return sum(hole.days_within(cutoff, cutoff + timedelta(horizon_days)) for hole in holes) / horizon_days


def _require_days(first_day: date, last_day: date, target: Target) -> None:
    horizon, days = target.horizon_days, (last_day - first_day).days
    if days >= _days_needed(target):
        return
    fitting = (
        h for h in range(days // 2, 0, -1) if days >= _days_needed(target.model_copy(update={"horizon_days": h}))
    )
    longest = next(fitting, None)
    remedy = f"Set horizon_days = {longest} or less under [target], or add" if longest else "Add"
    raise LogTooShort(
        f"The log covers {days + 1} days ({first_day} to {last_day}), and a {horizon}-day horizon needs "
        f"{_days_needed(target) + 1}: some history, one horizon to train on and one to test on. "
        f"{remedy} older orders."
    )


def _days_needed(target: Target) -> int:
    return burn_in(target) + SHORTEST_HISTORY_DAYS + 2 * target.horizon_days
