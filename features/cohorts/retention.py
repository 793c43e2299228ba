"""How many of each period's first-time buyers bought in each later period."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from features.engine.workers import Workers
from features.staging.log import Log
from features.staging.rollups import query_days

MOST_PERIODS = 12
# Each with its name in Polars, and the shortest log in days that it is used for.
PERIODS = {"quarter": ("1q", 550), "month": ("1mo", 120), "week": ("1w", 0)}


@dataclass(frozen=True)
class FirstBuyers:
    """Those whose first purchase fell in the period from `start`."""

    start: date
    customers: int
    # The share who bought in the next period, the one after, and so on.
    shares: list[float]


@dataclass(frozen=True)
class Retention:
    period: str
    # Oldest first.
    cohorts: list[FirstBuyers]
    # Whether the first holds the log's first day, and so also customers from before it.
    starts_with_log: bool


def measure_retention(log: Log, day: date, workers: Workers) -> Retention:
    """Over the latest periods that had ended by `day`, since an unfinished one would look like a fall."""
    period = next(name for name, (_, shortest) in PERIODS.items() if (day - log.first_day).days >= shortest)
    step = PERIODS[period][0]
    first, unfinished = pl.Series([log.first_day, day + timedelta(1)]).dt.truncate(step)
    starts = pl.date_range(first, unfinished, step, closed="left", eager=True).tail(MOST_PERIODS).to_list()
    if not starts:
        return Retention(period, [], starts_with_log=False)
    days = {"first_day": log.first_day, "last_start": starts[-1], "last_day": unfinished - timedelta(1)}
    values = days | {"period": period, "periods": len(starts)}
    counts = query_days("Following first buyers", "marts/retention", {}, log.buckets, log.has, workers, **values)
    counts = counts.group_by("first_ago", "periods_later").sum().sort(-pl.col("first_ago"), "periods_later")
    cohorts = [
        FirstBuyers(starts[-1 - ago], customers, [count / customers for count in later])
        for ago, (customers, *later) in counts.group_by("first_ago", maintain_order=True).agg("customers").rows()
        if later
    ]
    return Retention(period, cohorts, starts_with_log=bool(cohorts) and cohorts[0].start == first)
