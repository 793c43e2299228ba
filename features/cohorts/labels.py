"""Who really bought after a scoring."""

from datetime import date

import polars as pl

from features.cohorts.cohort import Cohort, cohort_values
from features.engine.workers import Workers
from features.staging import respelled
from features.staging.log import Log
from features.staging.rollups import query_days


def repeat_purchases(log: Log, cutoff: date, label_until: date, workers: Workers) -> pl.DataFrame:
    """`user_id, merchant_id, label_orders, label_spend` of each pair that bought in (cutoff, label_until]."""
    return _between("marts/repeat_purchases", log, cutoff, label_until, workers)


def payments_between(log: Log, cutoff: date, label_until: date, workers: Workers) -> pl.DataFrame:
    """`user_id, merchant_id, day, amount, is_purchase` of each purchase day and each return in those days."""
    return _between("marts/payments_between", log, cutoff, label_until, workers)


def comparable(pairs: pl.DataFrame) -> pl.DataFrame:
    """With ids that match those stored on another day: as text, and spelt as staging now spells them."""
    return pairs.with_columns(respelled(pairs["user_id"]), respelled(pairs["merchant_id"]))


def _between(template: str, log: Log, cutoff: date, label_until: date, workers: Workers) -> pl.DataFrame:
    values = cohort_values([Cohort(cutoff, label_until=label_until)])
    return query_days("Finding later purchases", template, {}, log.buckets, log.has, workers, **values)
