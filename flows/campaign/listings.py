"""Each campaign's customers by their first listing, and what they have bought since.

Every scoring carries this table on, since old scorings are pruned and a rolling export forgets its early days.
"""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

import polars as pl

from features.cohorts.labels import comparable
from features.schema import PAIR
from flows.store.scorings import LISTINGS, Scoring, daily_lists, list_table

FORECASTS = ("prob", "expected_orders", "expected_spend")
# One row a campaign and a pair of the day on which it first listed that user.
SCHEMA = pl.Schema(
    dict.fromkeys(("campaign", *PAIR, "group"), pl.String())
    | dict.fromkeys(("as_of", "last_listed"), pl.Date())
    | dict.fromkeys(("control_share", *FORECASTS, "spend"), pl.Float64())
    | dict.fromkeys(("horizon_days", "days_seen", "orders"), pl.Int32())
    # Whether another campaign listed them in the horizon before, or in the one that followed.
    | dict.fromkeys(("was_taken", "is_shared"), pl.Boolean())
)
IS_OPEN = pl.col("days_seen") < pl.col("horizon_days")


def earlier_listings(out: Path, record: Scoring) -> tuple[pl.DataFrame, Scoring | None]:
    """Those of other days than the record's, which replaces its own day's lists. Also the scoring that had them."""
    known = [
        one for one in daily_lists(out) if one.horizon_days and (one.as_of <= record.as_of or not record.is_replay)
    ]
    earlier = sorted([one for one in known if one.as_of != record.as_of] or known, key=lambda one: one.id)
    listings, lacking = SCHEMA.to_frame(), []
    for scoring in reversed(earlier):
        if scoring.is_intact(f"{LISTINGS}.parquet"):
            listings = scoring.table(LISTINGS)
            break
        lacking.append(scoring)
    # Format 1 stored only the lists themselves.
    for scoring in reversed(lacking):
        names = [name for name in scoring.drawn if scoring.is_intact(f"{list_table(name)}.parquet")]
        listings = with_lists(listings, scoring, {name: scoring.table(list_table(name)) for name in names})
    return listings.filter(pl.col("as_of") != record.as_of), earlier[-1] if earlier else None


def with_lists(listings: pl.DataFrame, record: Scoring, lists: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Adds one day's lists. Their rows have the pair, its group, and whichever forecasts it had."""
    today = [
        comparable(rows.select(name for name in (*PAIR, "group", *FORECASTS) if name in rows.columns)).with_columns(
            campaign=pl.lit(name), control_share=record.lists[name].control_share
        )
        for name, rows in lists.items()
    ]
    listed = pl.concat([SCHEMA.to_frame(), *today], how="diagonal_relaxed").unique(
        PAIR, keep="first", maintain_order=True
    )
    day, horizon, campaign = pl.lit(record.as_of), pl.duration(days="horizon_days"), pl.col("campaign")
    taken = listings.filter(pl.col("last_listed") + horizon > day)["user_id"]
    first = listed.join(listings, on=["campaign", "user_id"], how="anti", maintain_order="left").with_columns(
        as_of=day,
        last_listed=day,
        horizon_days=record.horizon_days,
        **dict.fromkeys(("days_seen", "orders", "spend"), 0),
        was_taken=pl.col("user_id").is_in(taken.implode()),
        is_shared=False,
    )
    by = listed.unique("user_id").select("user_id", by="campaign")
    listings = listings.join(by, on="user_id", how="left", maintain_order="left").with_columns(
        last_listed=pl.when(campaign == pl.col("by")).then(day).otherwise("last_listed"),
        is_shared=pl.col("is_shared")
        | ((campaign != pl.col("by")) & (pl.col("as_of") + horizon > day)).fill_null(False),
    )
    return pl.concat([listings.drop("by"), first.cast(SCHEMA)])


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
