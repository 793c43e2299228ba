"""Who really bought after a scoring."""

from datetime import date

import polars as pl

from features.engine.database import render
from features.engine.workers import Workers
from features.staging import respelled
from features.staging.buckets import query_buckets
from features.staging.log import Log


def repeat_purchases(log: Log, cutoff: date, label_until: date, workers: Workers) -> pl.DataFrame:
    """The `user_id, merchant_id` of each pair that bought in (cutoff, label_until]."""
    select = render("marts/repeat_purchases", has=log.has)
    return query_buckets(
        "Finding repeat purchases", select, log.buckets, workers, cutoff=cutoff, label_until=label_until
    )


def comparable(pairs: pl.DataFrame) -> pl.DataFrame:
    """With ids that match those stored on another day: as text, and spelt as staging now spells them."""
    return pairs.with_columns(respelled(pairs["user_id"]), respelled(pairs["merchant_id"]))
