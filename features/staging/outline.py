"""A log in outline: enough to tell later whether another is the same shop's, and what it has lost."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from hashlib import md5

import polars as pl

from features.engine.database import render
from features.engine.workers import Workers
from features.schema import BUY, RETURN
from features.staging.buckets import query_buckets
from features.staging.log import Log

# Purchases are sampled on the latest days, which a rolling export keeps longest, and on others throughout.
LATEST_DAYS, OTHER_DAYS, PER_DAY = 16, 48, 16
# With fewer sampled purchases to look for, finding none says nothing.
FEWEST_EXPECTED = 4


@dataclass(frozen=True)
class Outline:
    # `day, buyers, browsing`: the customers who bought, and the clicks, carts and favourites.
    daily: pl.DataFrame
    # A hash of the `customer`, the `day`, and what they bought under the names of an event's columns.
    sample: pl.DataFrame

    @classmethod
    def of(cls, log: Log, as_of: date | None, workers: Workers) -> "Outline":
        daily = daily_counts(log, as_of)
        days = daily.filter(pl.col("buyers") > 0)["day"].to_list()
        sample = _purchases(log, days[:: len(days) // OTHER_DAYS + 1] + days[-LATEST_DAYS:], None, workers)
        return cls(daily, sample.sort("day", "customer").filter(pl.int_range(pl.len()).over("day") < PER_DAY))

    def found_in(self, log: Log, workers: Workers) -> pl.DataFrame | None:
        """The sampled purchases that `log` has too, with its values beside them (`_now`), if they are most of those
        to expect. It is empty for another shop's log, and None where too few days overlap to tell.
        """
        # Where a day has lost rows, fewer are to be expected: a broken export is still this shop's.
        then = dict(self.daily.select("day", "buyers").iter_rows())
        expected = sum(min(1, log.buyers.get(day, 0) / then[day]) for day in self.sample["day"])
        if expected < FEWEST_EXPECTED:
            return None
        now = _purchases(log, self.sample["day"].unique().to_list(), self.sample["customer"].to_list(), workers)
        found = self.sample.join(now, on=["customer", "day"], suffix="_now")
        return found if len(found) > expected / 2 else found.clear()


def outlined(customers: Iterable[str]) -> list[str]:
    """As a sample has them. See sql/staging/sampled_purchases.sql."""
    return [md5(one.lower().removesuffix(".0").encode(), usedforsecurity=False).hexdigest()[:12] for one in customers]


def daily_counts(log: Log, as_of: date | None) -> pl.DataFrame:
    """As `Outline.daily`, up to `as_of`."""
    events = pl.DataFrame(log.daily, ["day", "action", "events"], orient="row").filter(
        pl.col("day") <= (as_of or date.max)
    )
    browsing = pl.col("events").filter(~pl.col("action").is_in([BUY, RETURN])).sum()
    days = events.group_by("day", maintain_order=True).agg(browsing=browsing)
    return days.with_columns(buyers=pl.Series([log.buyers.get(day, 0) for day in days["day"]], dtype=pl.Int64))


def _purchases(log: Log, days: list[date], customers: list[str] | None, workers: Workers) -> pl.DataFrame:
    select = render("staging/sampled_purchases", has=log.has, is_lookup=customers is not None)
    # Any bucket is a random sample, and a log with several has plenty in each.
    buckets = log.buckets[:1] if customers is None else log.buckets
    return query_buckets(
        "Sampling purchases", select, buckets, workers, days=days, customers=customers, per_day=PER_DAY
    )
