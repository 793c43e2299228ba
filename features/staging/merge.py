"""Bringing separately staged files together into the log's buckets."""

import glob
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from features.engine.cache import cached, digest
from features.engine.database import ResourceBudget, code_version, connect, render
from features.engine.workers import Workers
from features.schema import RETURN
from features.settings import Settings
from features.staging.buckets import bucket_count, bucket_facts, bucket_files, part_files, write_buckets
from features.staging.events import needs_merge
from features.staging.file_cache import StagedFile
from features.staging.layouts import user_column
from features.staging.side_tables import TABLE

# At most this many files stay where they were staged, so that a bucket has few files.
IN_PLACE = 4


@dataclass(frozen=True)
class Arrangement:
    """The folders that together hold the events, each with its facts, and what the merge took from each file."""

    buckets: int
    folders: dict[Path, dict[str, Any]]
    superseded: dict[Path, dict[str, int]]


@dataclass(frozen=True)
class _Merge:
    settings: Settings
    # Each staged folder with its bucket count, oldest first.
    sources: list[tuple[Path, int]]
    items: Path | None
    buckets: int
    folder: Path


def arrange(settings: Settings, workers: Workers, files: Sequence[StagedFile], items: StagedFile | None) -> Arrangement:
    files = [file for file in files if file.facts["counts"]["kept"]]
    by_size = sorted(files, key=lambda file: (-file.facts["events"], file.folder.name))
    buckets = bucket_count(sum(file.facts["events"] for file in files))
    in_place = []
    if not needs_merge(settings):
        # The biggest file's count is kept while it is near enough, so that one more day does not move that file.
        if buckets / 2 <= by_size[0].facts["buckets"] <= buckets * 2:
            buckets = by_size[0].facts["buckets"]
        fitting = [file for file in by_size if file.facts["buckets"] == buckets]
        in_place = fitting[: IN_PLACE if len(files) <= IN_PLACE else 1]
    folders = {file.folder: file.facts for file in in_place}
    rest = oldest_first([file for file in files if file.folder not in folders])
    if not rest:
        return Arrangement(buckets, folders, {})
    as_of = settings.as_of if settings.events and settings.events.order and len(rest) > 1 else None
    names = [file.folder.name for file in rest]
    key = digest("merge", names, items and items.folder.name, buckets, as_of, code_version())
    sources = [(file.folder, file.facts["buckets"]) for file in rest]
    job = _Merge(settings, sources, items.folder / TABLE if items else None, buckets, settings.cache / "staged" / key)
    (facts,) = workers.map("Merging files", _merge, [job])
    superseded = {rest[age].folder: {"events": n, "returns": returns} for age, n, returns in facts["superseded"]}
    return Arrangement(buckets, folders | {job.folder: facts}, superseded)


def oldest_first(files: Sequence[StagedFile]) -> list[StagedFile]:
    """By the numbers in their names, where the names differ in nothing else; otherwise by their last days."""
    names = {file.folder: str(file.version.file.path).lower() for file in files}
    one_series = len({re.sub(r"[\W\d_]", "", name) for name in names.values()}) == 1
    # Numbers sort as dates only with the year first.
    year_last = any(re.search(r"(?<!\d)\d\d?[-_. ]\d\d?[-_. ]\d{4}(?!\d)", Path(n).name) for n in names.values())

    def age(file: StagedFile) -> tuple[object, ...]:
        numbers = [int(number) for number in re.findall(r"\d+", names[file.folder])]
        by_content = (file.facts.get("last_day") or "", file.version.modified) if "last_day" in file.facts else ()
        return (
            (numbers, by_content, names[file.folder])
            if one_series and not year_last
            else (by_content, names[file.folder])
        )

    return sorted(files, key=age)


def _merge(job: _Merge, budget: ResourceBudget) -> dict[str, Any]:
    settings = job.settings
    overlapping = bool(settings.events and settings.events.order and len(job.sources) > 1)
    joined = [key for key in ("category", "brand") if settings.items and getattr(settings.items, key)]

    def build(temporary: Path) -> dict[str, Any]:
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
            select = render("staging/merged", overlapping=overlapping, joined=joined, is_shop=bool(settings.events))
            write_buckets(database, select, temporary, job.buckets, text_ids=user_column(settings).kind == "text")
            return bucket_facts(database, temporary, job.buckets) | {"superseded": superseded}

    return cached(job.folder, build)
