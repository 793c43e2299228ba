"""Who really bought after a scoring."""

from datetime import date
from pathlib import Path

import polars as pl

from features.engine.database import ResourceBudget, connect, render
from features.engine.workers import Workers
from features.schema import BUY
from features.staging.log import Log


def repeat_purchases(log: Log, cutoff: date, label_until: date, workers: Workers) -> pl.DataFrame:
    """The `user_id, merchant_id` of each pair that bought in (cutoff, label_until]."""
    jobs = [(files, cutoff, label_until) for files in log.buckets]
    return pl.concat(workers.map("Finding repeat purchases", _of_bucket, jobs))


def _of_bucket(job: tuple[tuple[Path, ...], date, date], budget: ResourceBudget) -> pl.DataFrame:
    files, cutoff, label_until = job
    with connect(budget, cutoff=cutoff, label_until=label_until) as db:
        db.view("events", files)
        return db.frame(render("marts/repeat_purchases", BUY=BUY))


def comparable(pairs: pl.DataFrame) -> pl.DataFrame:
    """With ids that match those stored on another day: as text, and e-mail addresses in lower case."""
    user = pl.col("user_id").cast(pl.String)
    return pairs.with_columns(
        pl.col("merchant_id").cast(pl.String),
        pl.when(user.str.contains("@")).then(user.str.to_lowercase()).otherwise(user),
    )
