"""Bringing the separately staged files of a T-mall log together."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from features.engine.cache import cached, digest
from features.engine.database import ResourceBudget, connect, render, staging_version
from features.engine.workers import Workers
from features.staging.buckets import BucketNotes, Segment, bucket_count, bucket_notes, part_files, write_buckets
from features.staging.dataset import Arrangement
from features.staging.file_cache import StagedFile

# At most this many files stay where they were staged, so that a bucket has few files.
IN_PLACE = 4


def arrange(cache: Path, workers: Workers, files: Sequence[StagedFile]) -> Arrangement:
    files = [file for file in files if file.notes.buckets.events]
    if not files:
        return Arrangement()
    by_size = sorted(files, key=lambda file: (-file.notes.buckets.events, file.folder.name))
    buckets = bucket_count(sum(file.notes.buckets.events for file in files))
    # The biggest file's count is kept while it is near enough, so that one more day does not move that file.
    if buckets / 2 <= by_size[0].notes.buckets.count <= buckets * 2:
        buckets = by_size[0].notes.buckets.count
    fitting = [file for file in by_size if file.notes.buckets.count == buckets]
    folders = {file.folder: file.notes.buckets for file in fitting[: IN_PLACE if len(files) <= IN_PLACE else 1]}
    if rest := [file.folder for file in by_size if file.folder not in folders]:
        folder = cache / "staged" / digest("merge", [one.name for one in rest], buckets, staging_version())
        [folders[folder]] = workers.map("Merging files", _merge, [(rest, buckets, folder)])
    parts = [
        (one.folder.name, date.min if one.version.file.packed else one.notes.buckets.daily[0].day) for one in files
    ]
    segment = Segment(tuple(folders), cache / "rollups" / digest([folder.name for folder in folders]))
    return Arrangement(buckets, (segment,), parts, [count for notes in folders.values() for count in notes.daily])


def _merge(job: tuple[list[Path], int, Path], budget: ResourceBudget) -> BucketNotes:
    sources, buckets, folder = job

    def build(temporary: Path) -> BucketNotes:
        with connect(budget) as database:
            database.view("staged", [path for source in sources for path in part_files(source)])
            write_buckets(database, render("staging/merged"), temporary, buckets)
            return bucket_notes(database, temporary, buckets)

    return cached(folder, build, BucketNotes)
