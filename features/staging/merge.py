"""Bringing separately staged files together into the log's buckets."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from features.engine.cache import cached, digest
from features.engine.database import ResourceBudget, code_version, connect, render
from features.engine.workers import Workers
from features.schema import RETURN
from features.staging.buckets import BucketNotes, bucket_count, bucket_files, bucket_notes, part_files, write_buckets
from features.staging.dataset import Dataset
from features.staging.file_cache import StagedFile
from features.staging.side_tables import TABLE

# At most this many files stay where they were staged, so that a bucket has few files.
IN_PLACE = 4


@dataclass(frozen=True)
class Arrangement:
    """The folders that together hold the events, each with its notes, and what the merge took from each file."""

    buckets: int
    folders: dict[Path, BucketNotes]
    superseded: dict[Path, dict[str, int]]


@dataclass(frozen=True)
class _MergeNotes:
    buckets: BucketNotes
    # For each source that lost any: its place among them, its lost events, and the returns among those.
    superseded: list[tuple[int, int, int]]


@dataclass(frozen=True)
class _Merge:
    dataset: Dataset
    # Each staged folder with its bucket count, oldest first.
    sources: list[tuple[Path, int]]
    items: Path | None
    buckets: int
    folder: Path


def arrange(dataset: Dataset, workers: Workers, files: Sequence[StagedFile], items: StagedFile | None) -> Arrangement:
    files = [file for file in files if file.notes.counts["kept"]]
    by_size = sorted(files, key=lambda file: (-file.notes.buckets.events, file.folder.name))
    buckets = bucket_count(sum(file.notes.buckets.events for file in files))
    in_place = []
    if not dataset.needs_merge:
        # The biggest file's count is kept while it is near enough, so that one more day does not move that file.
        if buckets / 2 <= by_size[0].notes.buckets.count <= buckets * 2:
            buckets = by_size[0].notes.buckets.count
        fitting = [file for file in by_size if file.notes.buckets.count == buckets]
        in_place = fitting[: IN_PLACE if len(files) <= IN_PLACE else 1]
    folders = {file.folder: file.notes.buckets for file in in_place}
    rest = oldest_first([file for file in files if file.folder not in folders])
    if not rest:
        return Arrangement(buckets, folders, {})
    settings = dataset.settings
    as_of = settings.as_of if dataset.has_orders and len(rest) > 1 else None
    names = [file.folder.name for file in rest]
    key = digest("merge", names, items and items.folder.name, buckets, as_of, code_version())
    sources = [(file.folder, file.notes.buckets.count) for file in rest]
    job = _Merge(dataset, sources, items.folder / TABLE if items else None, buckets, settings.cache / "staged" / key)
    (notes,) = workers.map("Merging files", _merge, [job])
    superseded = {rest[age].folder: {"events": n, "returns": returns} for age, n, returns in notes.superseded}
    return Arrangement(buckets, folders | {job.folder: notes.buckets}, superseded)


def oldest_first(files: Sequence[StagedFile]) -> list[StagedFile]:
    """By the numbers in their names, where the names differ in nothing else; otherwise by their last days."""
    names = {file.folder: str(file.version.file.path).lower() for file in files}
    one_series = len({re.sub(r"[\W\d_]", "", name) for name in names.values()}) == 1
    # Numbers sort as dates only with the year first.
    year_last = any(re.search(r"(?<!\d)\d\d?[-_. ]\d\d?[-_. ]\d{4}(?!\d)", Path(n).name) for n in names.values())

    def age(file: StagedFile) -> tuple[object, ...]:
        numbers = [int(number) for number in re.findall(r"\d+", names[file.folder])]
        by_content = (file.notes.last_day, file.version.modified) if file.notes.last_day else ()
        return (
            (numbers, by_content, names[file.folder])
            if one_series and not year_last
            else (by_content, names[file.folder])
        )

    return sorted(files, key=age)


def _merge(job: _Merge, budget: ResourceBudget) -> _MergeNotes:
    dataset, settings = job.dataset, job.dataset.settings
    overlapping = dataset.has_orders and len(job.sources) > 1
    joined = [key for key in ("category", "brand") if settings.items and getattr(settings.items, key)]

    def build(temporary: Path) -> _MergeNotes:
        with connect(budget, as_of=settings.as_of, **{"return": RETURN}) as database:
            event_files = [bucket_files(folder, buckets) for folder, buckets in job.sources]
            superseded = []
            if overlapping:
                # Rows that are no events count here: a cancelled version of an order replaces the paid one.
                ages = {str(path): age for age, (folder, _) in enumerate(job.sources) for path in part_files(folder)}
                holds_events = {str(path) for paths in event_files for path in paths}
                files = [{"file": path, "age": age, "holds_events": path in holds_events} for path, age in ages.items()]
                database.keep("files", "select unnest($files, recursive := true)", files=files)
                database.values["paths"] = [glob.escape(path) for path in ages]
                superseded = database.execute(render("staging/superseded")).fetchall()
            else:
                database.view("staged", [path for paths in event_files for path in paths])
            if job.items:
                database.view("items", job.items)
            select = render("staging/merged", overlapping=overlapping, joined=joined, extra=dataset.extra_columns)
            write_buckets(database, select, temporary, job.buckets, text_ids=dataset.user_column.kind == "text")
            return _MergeNotes(bucket_notes(database, temporary, job.buckets), superseded)

    return cached(job.folder, build, _MergeNotes)
