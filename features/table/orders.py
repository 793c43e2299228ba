"""Counting a shop's orders. The features count their lines, but what we print speaks of orders."""

from datetime import date

import polars as pl

from features.catalog.declaration import WINDOWS
from features.engine.database import render
from features.engine.workers import Workers
from features.schema import BUY
from features.staging.buckets import query_buckets
from features.staging.log import Log


def count_orders(log: Log, users: pl.Series, cutoff: date, workers: Workers) -> pl.DataFrame:
    """One row a pair of these users. Each count is named as the feature that counts those orders' lines."""
    select = render("marts/orders", BUY=BUY, WINDOWS=WINDOWS)
    return query_buckets("Counting orders", select, log.buckets, workers, cutoff=cutoff, users=users.unique().to_list())
