"""Writing events into user buckets, and querying each of them."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from features.engine.database import Database, ResourceBudget, connect, render
from features.engine.workers import Workers
from features.schema import bucket_of
from features.staging.log import DayCount

BUCKET_EVENTS = 2_000_000
MAX_BUCKETS = 128
# The rows that all of a writer's open files may hold in memory together.
BUFFERED_ROWS = 4_000_000


@dataclass(frozen=True)
class BucketNotes:
    """What later steps need to know of a written folder."""

    count: int = 0
    daily: tuple[DayCount, ...] = ()

    @property
    def events(self) -> int:
        return sum(row.events for row in self.daily)


def bucket_count(events: int) -> int:
    """The power of two that gives a bucket between half of BUCKET_EVENTS and all of it."""
    return min(MAX_BUCKETS, 2 ** math.ceil(math.log2(max(1, events / BUCKET_EVENTS))))


def part_files(folder: Path, part: int | str = "*") -> list[Path]:
    return sorted(folder.glob(f"events/part={part}/*.parquet"))


def bucket_files(folder: Path, buckets: int) -> list[Path]:
    return [path for bucket in range(buckets) for path in part_files(folder, bucket)]


def write_buckets(database: Database, select: str, folder: Path, buckets: int, *, text_ids: bool = False) -> int:
    """Writes a query's rows in one pass, and returns their number.

    A row whose `left_out` is the number n, and not NULL, goes to part `buckets + n`, which is no bucket.
    """
    target = folder / "events"
    shutil.rmtree(target, ignore_errors=True)
    group = min(122_880, BUFFERED_ROWS // buckets)
    database.execute(f"set partitioned_write_max_open_files = {2 * MAX_BUCKETS}")
    query = render("staging/parts", rows=select, buckets=buckets, bucket=bucket_of("user_id", buckets))
    # Version 2 packs integers so tightly that compressing them as well only costs time.
    compression = "lz4" if text_ids else "uncompressed"
    options = f"format parquet, parquet_version v2, dictionary_size_limit 0, compression {compression}"
    rows = database.write(target, query, f"{options}, partition_by (part), row_group_size {group}")
    for bucket in range(buckets):
        if not part_files(folder, bucket):
            nothing = f"select * exclude (part) from ({query}) limit 0"
            database.write(target / f"part={bucket}" / "empty.parquet", nothing)
    return rows


def bucket_notes(database: Database, folder: Path, buckets: int) -> BucketNotes:
    database.view("events", bucket_files(folder, buckets))
    return BucketNotes(buckets, tuple(DayCount(*row) for row in database.execute(render("staging/daily")).fetchall()))


def query_buckets(
    title: str, select: str, buckets: Sequence[tuple[Path, ...]], workers: Workers, **values: Any
) -> pl.DataFrame:
    """The rows that `select` gives for the `events` of each bucket, one after another."""
    return pl.concat(workers.map(title, _query, [(select, files, values) for files in buckets]))


def _query(job: tuple[str, tuple[Path, ...], dict[str, Any]], budget: ResourceBudget) -> pl.DataFrame:
    select, files, values = job
    with connect(budget, **values) as database:
        database.view("events", files)
        return database.frame(select)
