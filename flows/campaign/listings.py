"""Each campaign's customers by their first listing, and what they have bought since.

Every scoring carries this table on, since old scorings are pruned and a rolling export forgets its early days.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import polars as pl

from features.cohorts.labels import comparable
from features.schema import PAIR
from flows.store.scorings import LISTINGS, Scoring, list_scorings, list_table

FORECASTS = ("prob", "expected_orders", "expected_spend")
# One row a campaign and a pair of the day on which it first listed that user.
SCHEMA = pl.Schema(
    dict.fromkeys(("campaign", *PAIR, "group"), pl.String())
    | dict.fromkeys(("as_of", "drawn_on"), pl.Date())
    # The days of the first list with them, and of the last two.
    | dict.fromkeys(("first_listed", "listed_before", "last_listed"), pl.Date())
    | dict.fromkeys(("control_share", *FORECASTS, "spend"), pl.Float64())
    | dict.fromkeys(("horizon_days", "days_seen", "orders"), pl.Int32())
    # Whether another campaign listed them in the horizon before, and the first list to do so in the one that followed.
    | {"was_taken": pl.Boolean(), "shared_with": pl.String(), "shared_on": pl.Date()}
)
IS_OPEN = pl.col("days_seen") < pl.col("horizon_days")


@dataclass(frozen=True)
class Listings:
    """As the scorings so far have left them."""

    rows: pl.DataFrame
    last: Scoring | None

    @classmethod
    def read(cls, out: Path, until: date | None) -> "Listings":
        scorings = [one for one in list_scorings(out) if one.as_of <= (until or date.max)]
        rows, lacking = SCHEMA.to_frame(), dict[date, Scoring]()
        for scoring in reversed(scorings):
            if scoring.is_intact(f"{LISTINGS}.parquet"):
                rows = scoring.table(LISTINGS)
                break
            lacking.setdefault(scoring.as_of, scoring)
        # Format 1 stored only the lists themselves. Each day's last one counts.
        for scoring in reversed(lacking.values()):
            names = [name for name in scoring.drawn if scoring.is_intact(f"{list_table(name)}.parquet")]
            rows = with_lists(rows, scoring, {name: scoring.table(list_table(name)) for name in names})
        return cls(rows, scorings[-1] if scorings else None)

    def listed_lately(self, campaign: str, day: date, days: int) -> pl.Series:
        """The users on its lists of so many days before `day`."""
        before = pl.when(pl.col("last_listed") == day).then("listed_before").otherwise("last_listed")
        return self.rows.filter(before.is_between(day - timedelta(days), day, "left"), campaign=campaign)["user_id"]

    def without_trials(self, record: Scoring, drawn: Collection[str], tonight: date) -> pl.DataFrame:
        """A list that the record replaces or drops on the very day that it was drawn was never sent."""
        rows = self.rows
        for name, then in self.last.lists.items() if self.last else ():
            is_replaced = name in drawn and record.lists[name].day == then.day
            if then.drawn_on == tonight and (is_replaced or (name not in record.lists and then.as_of == record.as_of)):
                rows = _without_list(rows, name, then.day, tonight)
        return rows


def _without_list(rows: pl.DataFrame, campaign: str, day: date | None, drawn_on: date) -> pl.DataFrame:
    is_its = pl.col("campaign") == campaign
    is_first = is_its & (pl.col("first_listed") == day) & pl.col("drawn_on").eq_missing(drawn_on)
    is_last = is_its & (pl.col("last_listed") == day) & pl.col("listed_before").is_not_null()
    was_shared = (pl.col("shared_with") == campaign) & (pl.col("shared_on") == day)
    return rows.filter(~is_first).with_columns(
        pl.when(~was_shared).then(pl.col("shared_with", "shared_on")),
        last_listed=pl.when(is_last).then("listed_before").otherwise("last_listed"),
    )


def with_lists(listings: pl.DataFrame, record: Scoring, lists: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Adds the lists that a scoring drew. Their rows have the pair, its group, and whichever forecasts it had."""
    today = [SCHEMA.to_frame()]
    for name, rows in lists.items():
        facts = record.lists[name]
        rows = comparable(rows.select(column for column in (*PAIR, "group", *FORECASTS) if column in rows.columns))
        days = {"first_listed": facts.day, "last_listed": facts.day, "drawn_on": facts.drawn_on}
        today.append(rows.with_columns(campaign=pl.lit(name), control_share=facts.control_share, **days))
    listed = pl.concat(today, how="diagonal_relaxed").unique(PAIR, keep="first", maintain_order=True)

    horizon = pl.duration(days="horizon_days")
    taken = listings.filter(pl.col("last_listed") + horizon > record.as_of)["user_id"]
    first = listed.join(listings, on=["campaign", "user_id"], how="anti", maintain_order="left").with_columns(
        as_of=record.as_of,
        horizon_days=record.horizon_days,
        **dict.fromkeys(("days_seen", "orders", "spend"), 0),
        was_taken=pl.col("user_id").is_in(taken.implode()),
    )
    by = listed.unique("user_id").select("user_id", by="campaign", day="last_listed")
    is_again = (pl.col("by") == pl.col("campaign")) & (pl.col("day") > pl.col("last_listed"))
    is_shared = (pl.col("by") != pl.col("campaign")) & (pl.col("as_of") + horizon > record.as_of)
    listings = listings.join(by, on="user_id", how="left", maintain_order="left").with_columns(
        listed_before=pl.when(is_again).then("last_listed").otherwise("listed_before"),
        last_listed=pl.when(is_again).then("day").otherwise("last_listed"),
        shared_with=pl.coalesce("shared_with", pl.when(is_shared).then("by")),
        shared_on=pl.coalesce("shared_on", pl.when(is_shared).then("day")),
    )
    return pl.concat([listings.select(*SCHEMA), first.cast(SCHEMA)])


def open_since(listings: pl.DataFrame, first_day: date, last_day: date) -> date | None:
    """The earliest listing that a log of these days can tell more of."""
    return listings.filter(_is_followed(first_day, last_day)).select(pl.min("as_of")).item()


def followed_up(listings: pl.DataFrame, payments: pl.DataFrame, first_day: date, last_day: date) -> pl.DataFrame:
    """With what each open listing has bought by `last_day`. `payments` come from `payments_between`."""
    is_followed, days = _is_followed(first_day, last_day), (pl.col("day") - pl.col("as_of")).dt.total_days()
    numbered = listings.with_row_index("row")
    theirs = numbered.filter(is_followed).select("row", *PAIR, "as_of", "horizon_days").join(payments, on=PAIR)
    theirs = theirs.filter(days.is_between(1, pl.col("horizon_days")), pl.col("day") <= last_day)
    bought = theirs.group_by("row").agg(now_orders=pl.sum("is_purchase"), now_spend=pl.sum("amount").round(4).clip(0))
    now = {
        "days_seen": (last_day - pl.col("as_of")).dt.total_days().clip(upper_bound=pl.col("horizon_days")),
        "orders": pl.col("now_orders").fill_null(0),
        "spend": pl.col("now_spend").fill_null(0),
    }
    updated = (pl.when(is_followed).then(value).otherwise(name).alias(name) for name, value in now.items())
    return (
        numbered.join(bought, on="row", how="left", maintain_order="left")
        .with_columns(updated)
        .select(*SCHEMA)
        .cast(SCHEMA)
    )


def closed(listings: pl.DataFrame) -> pl.DataFrame:
    """As far as they have been seen, for when the log no longer has these customers."""
    seen = pl.col("days_seen") / pl.col("horizon_days")
    return listings.filter(seen > 0).with_columns(*forecasts_over(seen), horizon_days="days_seen")


def forecasts_over(share: pl.Expr) -> list[pl.Expr]:
    """For a share of the horizon, at an even pace."""
    return [(1 - (1 - pl.col("prob")) ** share).alias("prob"), pl.col("expected_orders", "expected_spend") * share]


def _is_followed(first_day: date, last_day: date) -> pl.Expr:
    return IS_OPEN & (pl.col("as_of") < last_day) & (pl.col("as_of") + pl.duration(days=1) >= first_day)
