"""Events in user buckets: writing them, and querying each bucket."""

import math
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from features.engine.database import FAST_PARQUET, Database, ResourceBudget, Rows, connect, render
from features.engine.workers import Workers
from features.schema import bucket_of

BUCKET_EVENTS = 2_000_000
MAX_BUCKETS = 128
# The rows that all of a writer's open files may hold in memory together.
BUFFERED_ROWS = 4_000_000
# macOS allows a process 256.
OPEN_FILES = 200
# DuckDB's default holds far more in each thread, which only costs memory.
FLUSHED_ROWS = 30_000
# Hashes cannot be packed, but those of few values are worth a dictionary.
HASHED_PARQUET = "format parquet, dictionary_size_limit 2000, write_bloom_filter false, compression uncompressed"
# `bucket, id, name`, in the order of the buckets. The names of all but users are in no bucket.
NAMES, NO_BUCKET = "names.parquet", -1


class DayCount(NamedTuple):
    day: date
    action: int
    events: int


@dataclass(frozen=True)
class Segment:
    """The staged events of a run of days. A later segment replaces those from `until` on."""

    folders: tuple[Path, ...]
    # Where its roll-ups are kept. It changes whenever its events do, or any earlier ones.
    rollups: Path
    since: date = date.min
    until: date = date.max

    def rows(self, files: Sequence[Path]) -> Rows:
        return Rows(files) if self.until == date.max else Rows(files, f"day < date '{self.until}'")

    def files(self, bucket: int, is_purchase: str = "*") -> list[Path]:
        return [path for folder in self.folders for path in part_files(folder, bucket, is_purchase)]


@dataclass(frozen=True)
class Bucket:
    """All events of the users to whom `bucket_of` gives this number."""

    number: int
    # Oldest first.
    segments: tuple[Segment, ...]

    def rows(self, is_purchase: str = "*") -> list[Rows]:
        return [segment.rows(segment.files(self.number, is_purchase)) for segment in self.segments]

    @property
    def names(self) -> list[Path]:
        """Those of the whole log, if it has any."""
        return [path for segment in self.segments for folder in segment.folders if (path := folder / NAMES).exists()]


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


def part_files(folder: Path, part: int | str = "*", is_purchase: str = "*") -> list[Path]:
    return sorted(folder.glob(f"events/part={part}/is_purchase={is_purchase}/*.parquet"))


def write_buckets(database: Database, select: str, folder: Path, buckets: int, *, is_hashed: bool = False) -> int:
    """Writes a query's rows in one pass, and returns their number. Purchases get files of their own.

    A row whose `left_out` is the number n, and not NULL, goes to part `buckets + n`, which is no bucket.
    """
    target = folder / "events"
    shutil.rmtree(target, ignore_errors=True)
    group = min(122_880, BUFFERED_ROWS // buckets)
    database.execute(f"set partitioned_write_max_open_files = {OPEN_FILES}")
    database.execute(f"set partitioned_write_flush_threshold = {FLUSHED_ROWS}")
    query = render("staging/parts", rows=select, buckets=buckets, bucket=bucket_of("user_id", buckets))
    options = HASHED_PARQUET if is_hashed else FAST_PARQUET
    rows = database.write(target, query, f"{options}, partition_by (part, is_purchase), row_group_size {group}")
    database.keep("no_events", f"select * exclude (part, is_purchase) from ({query}) limit 0")
    for bucket, is_purchase in product(range(buckets), ("true", "false")):
        if not part_files(folder, bucket, is_purchase):
            database.write(target / f"part={bucket}/is_purchase={is_purchase}/empty.parquet", "from no_events")
    return rows


def bucket_notes(database: Database, folder: Path, buckets: int) -> BucketNotes:
    database.view("events", part_files(folder))
    return BucketNotes(buckets, tuple(DayCount(*row) for row in database.execute(render("staging/daily")).fetchall()))


def view_buckets(database: Database, buckets: Sequence[Bucket]) -> None:
    """Names their `events`, the `purchases` among them, and any `names` and `user_names`."""
    for name, is_purchase in (("events", "*"), ("purchases", "true")):
        database.view_rows(name, [rows for bucket in buckets for rows in bucket.rows(is_purchase)])
    view_names(database, buckets)


def view_names(database: Database, buckets: Sequence[Bucket]) -> None:
    """The buckets must follow each other."""
    if names := buckets[0].names:
        database.view_rows("names", [Rows(names, f"bucket = {NO_BUCKET}")])
        database.view_rows("user_names", [Rows(names, f"bucket between {buckets[0].number} and {buckets[-1].number}")])


def query_buckets(
    title: str,
    select: str,
    buckets: Sequence[Bucket],
    workers: Workers,
    prepare: Callable[[Database, Bucket], None] | None = None,
    **values: Any,
) -> pl.DataFrame:
    """The rows that `select` gives for each bucket, one after another. `prepare` names any more tables."""
    return pl.concat(workers.map(title, partial(_query, select, prepare, values), workers.in_runs(buckets)))


def _query(
    select: str,
    prepare: Callable[[Database, Bucket], None] | None,
    values: dict[str, Any],
    buckets: Sequence[Bucket],
    budget: ResourceBudget,
) -> pl.DataFrame:
    frames = []
    with connect(budget, **values) as database:
        for bucket in buckets:
            view_buckets(database, [bucket])
            if prepare:
                prepare(database, bucket)
            frames.append(database.frame(select))
    return pl.concat(frames)
