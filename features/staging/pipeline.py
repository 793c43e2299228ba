"""Staging a run's whole input."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

from features.demo import DEMO_MARKER
from features.engine.atomic import remove_unfinished
from features.engine.workers import Workers
from features.errors import InputError
from features.settings import Settings
from features.staging.batches import in_batches
from features.staging.buckets import Bucket, DayCount
from features.staging.buyers import daily_buyers
from features.staging.contacts import contact_files, contact_folders
from features.staging.dataset import Arrangement
from features.staging.do_not_contact import DoNotContact
from features.staging.file_cache import FileVersion, StagedFile, fingerprint_all, stage_files
from features.staging.inputs import dataset_of, find_inputs
from features.staging.log import FileReport, Log
from features.staging.side_tables import TABLE, parse_table


def inspect(settings: Settings) -> None:
    """Refuses a missing file or column from the headers alone, before any long work. Writes nothing under --out."""
    with TemporaryDirectory() as folder:
        dataset = dataset_of(settings).with_headers_in(Path(folder))
        files = find_inputs(dataset)
        for first, *_ in in_batches(dataset, files):
            dataset.open(first)
        contact_files(dataset, files)
    for path in settings.do_not_contact_files:
        DoNotContact.read(path, dataset)


def stage(settings: Settings, workers: Workers) -> Log:
    """Parses the files that are new or changed, and describes all that is staged. The caller holds the lock."""
    remove_unfinished(settings.cache / "staged")
    dataset = dataset_of(settings)
    dataset.fetch(workers.budget())
    versions = fingerprint_all(workers, find_inputs(dataset))
    originals: dict[tuple[str, str], FileVersion] = {}
    for version in versions:
        originals.setdefault((version.file.role, version.fingerprint), version)
    # The small tables go first, so that a fault in one is found before the long work.
    beside = stage_files(dataset, workers, parse_table, [v for v in originals.values() if v.file.role != "events"])
    logs = stage_files(
        dataset, workers, type(dataset).parse_events, [v for v in originals.values() if v.file.role == "events"]
    )
    _refuse_bad_rows(settings, [*logs, *beside])

    by_role = {staged.version.file.role: staged for staged in beside}
    embedded = dataset.embedded_tables(logs)
    tables = embedded | {role: staged.folder / TABLE for role, staged in by_role.items()}
    arrangement = dataset.arrange(workers, logs, by_role.get("items"))
    side_folders = [*(staged.folder for staged in beside), *{table.parent for table in embedded.values()}]
    arranged = [folder for segment in arrangement.segments for folder in (*segment.folders, segment.rollups)]
    folders = [*(staged.folder for staged in logs), *arranged, *side_folders]

    sources = {staged.version: _source(staged, arrangement) for staged in (*logs, *beside)}
    if not (daily := _daily(arrangement)):
        _refuse_empty([sources[staged.version] for staged in logs])
    buckets = tuple(Bucket(number, arrangement.segments) for number in range(arrangement.buckets))
    for segment in arrangement.segments:
        segment.rollups.mkdir(0o770, parents=True, exist_ok=True)
    has = dataset.has | dataset.traits
    return Log(
        parts=(*arrangement.parts, *((folder.name, date.min) for folder in side_folders)),
        buckets=buckets,
        buyers=daily_buyers(buckets, has, workers),
        left_out=arrangement.left_out,
        has=has,
        labels_from_log=dataset.labels_from_log,
        daily=daily,
        users=tables.get("users"),
        labelled=tables.get("labels"),
        to_score=tables.get("pairs"),
        sources=tuple(sources.get(v) or _duplicate(v, originals[v.file.role, v.fingerprint]) for v in versions),
        is_demo=any((staged.version.file.path.parent / DEMO_MARKER).exists() for staged in logs),
        folders=tuple(dict.fromkeys([*folders, *contact_folders(dataset, list(originals.values()))])),
    )


def _refuse_bad_rows(settings: Settings, files: Sequence[StagedFile]) -> None:
    rejected = [staged.report() for staged in files if staged.notes.counts["rejected"]]
    if (total := sum(source.counts["rejected"] for source in rejected)) > settings.max_bad_rows:
        raise InputError(
            f"{total} rows are bad, more than the {settings.max_bad_rows} allowed, in "
            f"{', '.join(str(source.path) for source in rejected[:5])}. Correct them, or raise --max-bad-rows."
        )


def _refuse_empty(logs: Sequence[FileReport]) -> None:
    counts = sum((Counter(source.counts) for source in logs), Counter[str]())
    rows = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in counts.items()) or "none"
    raise InputError(
        f"The log is empty: {logs[0].path} holds no events (rows: {rows}). Check the export and its mapping."
    )


def _source(staged: StagedFile, arrangement: Arrangement) -> FileReport:
    source = staged.report()
    return replace(source, counts=source.counts | arrangement.counts.get(source.path, {}))


def _duplicate(version: FileVersion, original: FileVersion) -> FileReport:
    counts = {"read": 0, "kept": 0, "rejected": 0}
    return FileReport(version.file.path, version.file.role, version.fingerprint, counts, False, original.file.path)


def _daily(arrangement: Arrangement) -> tuple[DayCount, ...]:
    totals = Counter[tuple[date, int]]()
    for day, action, events in arrangement.daily:
        totals[day, action] += events
    return tuple(DayCount(day, action, events) for (day, action), events in sorted(totals.items()))
