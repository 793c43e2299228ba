"""Tables of a bucket's purchases that know no cutoff. Each is built when first needed, and kept with its segment.

A row depends on no later day, so every cutoff reads the same rows, and a new segment only adds some.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from features.engine.cache import cached
from features.engine.database import Database, Rows, render
from features.engine.workers import Workers
from features.staging.buckets import Bucket, Segment, query_buckets

ROWS = "rows.parquet"


@dataclass(frozen=True)
class Rollup:
    """The rows of sql/rollups/<source>.sql for each user and each value of `kinds`, such as item."""

    source: str
    kinds: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return "_".join([self.source, "of_user", *self.kinds])

    def select(self, has: frozenset[str], purchases: str = "purchases", *, is_continued: bool = False) -> str:
        keys = ["user_id", *(f"{kind}_id" for kind in self.kinds)]
        return render(f"rollups/{self.source}", keys=keys, has=has, purchases=purchases, is_continued=is_continued)


PAIR_DAYS = Rollup("days", ("merchant",))


def roll_up(database: Database, rollup: Rollup, bucket: Bucket, has: frozenset[str]) -> None:
    """Builds what the cache lacks, and names the table."""

    def build(at: int, folder: Path) -> None:
        database.view_rows("new_purchases", [Rows(bucket.segments[at].files(bucket.number, "true"))])
        if at:
            database.view_rows("earlier_purchases", bucket.rows("true")[:at])
        select = rollup.select(has, "new_purchases", is_continued=at > 0)
        database.write(folder / ROWS, select, since=bucket.segments[at].since)

    for at, segment in enumerate(bucket.segments):
        cached(_folder(rollup, bucket, segment), partial(build, at))
    view_rollup(database, rollup, [bucket])


def view_rollup(database: Database, rollup: Rollup, buckets: Sequence[Bucket]) -> None:
    """Names a table that `roll_up` has built for each of these buckets."""
    segments = buckets[0].segments
    rows = [segment.rows([_folder(rollup, bucket, segment) / ROWS for bucket in buckets]) for segment in segments]
    database.view_rows(rollup.name, rows)


def _folder(rollup: Rollup, bucket: Bucket, segment: Segment) -> Path:
    return segment.rollups / f"{rollup.name}-{bucket.number}"


def query_days(
    title: str,
    template: str,
    shape: Mapping[str, Any],
    buckets: Sequence[Bucket],
    has: frozenset[str],
    workers: Workers,
    **values: Any,
) -> pl.DataFrame:
    """As `query_buckets`, for a template that reads PAIR_DAYS as its `days`."""
    select = render(template, days=PAIR_DAYS.name, has=has, **shape)
    return query_buckets(title, select, buckets, workers, partial(_view_days, has), **values)


def _view_days(has: frozenset[str], database: Database, bucket: Bucket) -> None:
    roll_up(database, PAIR_DAYS, bucket, has)
