"""Staging a run's whole input."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path

from features.demo import DEMO_MARKER
from features.engine.atomic import remove_unfinished
from features.engine.cache import cached, digest
from features.engine.database import render
from features.engine.workers import Workers
from features.errors import InputError
from features.schema import BUY
from features.settings import Settings
from features.staging.buckets import part_files, query_buckets
from features.staging.contacts import contact_files, contact_folders
from features.staging.dataset import Dataset
from features.staging.do_not_contact import DoNotContact
from features.staging.file_cache import FileVersion, StagedFile, fingerprint_all, stage_files
from features.staging.inputs import dataset_of, find_inputs
from features.staging.log import DayCount, FileReport, Log
from features.staging.merge import Arrangement, arrange
from features.staging.side_tables import TABLE, parse_table


def inspect(settings: Settings) -> None:
    """Refuses a missing file or column from the headers alone, before any long work. Writes nothing under --out."""
    dataset = dataset_of(settings)
    files = find_inputs(dataset)
    for file in files:
        dataset.open(file)
    contact_files(dataset, files)
    if settings.campaign.do_not_contact:
        DoNotContact.read(settings.campaign.do_not_contact, dataset.user_column)


def stage(settings: Settings, workers: Workers) -> Log:
    """Parses the files that are new or changed, and describes all that is staged. The caller holds the lock."""
    remove_unfinished(settings.cache / "staged")
    dataset = dataset_of(settings)
    versions = fingerprint_all(workers, find_inputs(dataset))
    originals: dict[tuple[str, str], FileVersion] = {}
    for version in versions:
        originals.setdefault((version.file.role, version.fingerprint), version)
    # The small tables go first, so that a fault in one is found before the long work.
    beside = stage_files(dataset, workers, parse_table, [v for v in originals.values() if v.file.role != "events"])
    logs = stage_files(
        dataset, workers, type(dataset).parse_events, [v for v in originals.values() if v.file.role == "events"]
    )
    _refuse_unusable(settings, logs, beside)

    by_role = {staged.version.file.role: staged for staged in beside}
    embedded = dataset.embedded_tables(logs)
    tables = embedded | {role: staged.folder / TABLE for role, staged in by_role.items()}
    arrangement = arrange(dataset, workers, logs, by_role.get("items"))
    folders = [staged.folder for staged in (*logs, *beside)] + list(arrangement.folders)
    folders += {table.parent for table in embedded.values()}

    sources = {staged.version: _source(staged, arrangement) for staged in (*logs, *beside)}
    buckets = tuple(
        tuple(path for folder in arrangement.folders for path in part_files(folder, bucket))
        for bucket in range(arrangement.buckets)
    )
    counted = settings.cache / "staged" / digest("buyers", [folder.name for folder in arrangement.folders])
    return Log(
        parts=_parts(dataset, logs, folders, arrangement),
        buckets=buckets,
        buyers=cached(counted, lambda _: _daily_buyers(buckets, workers), dict[date, int]),
        has=dataset.has,
        labels_from_log=dataset.labels_from_log,
        daily=_daily(arrangement),
        users=tables.get("users"),
        labelled=tables.get("labels"),
        to_score=tables.get("pairs"),
        sources=tuple(sources.get(v) or _duplicate(v, originals[v.file.role, v.fingerprint]) for v in versions),
        is_demo=any((staged.version.file.path.parent / DEMO_MARKER).exists() for staged in logs),
        folders=tuple(dict.fromkeys([*folders, counted, *contact_folders(settings, versions)])),
    )


def _refuse_unusable(settings: Settings, logs: Sequence[StagedFile], beside: Sequence[StagedFile]) -> None:
    rejected = [source for staged in (*logs, *beside) if (source := staged.report()).rejects]
    if (total := sum(source.counts["rejected"] for source in rejected)) > settings.max_bad_rows:
        raise InputError(
            f"{total} rows are bad, more than the {settings.max_bad_rows} allowed, in "
            f"{', '.join(str(source.path) for source in rejected[:5])}. Correct them, or raise --max-bad-rows."
        )
    if not any(staged.notes.buckets.events for staged in logs):
        counts = sum((Counter(staged.notes.counts) for staged in logs), Counter[str]())
        rows = ", ".join(f"{count:,} {reason.replace('_', ' ')}" for reason, count in counts.items()) or "none"
        where = logs[0].version.file.path
        raise InputError(f"The log is empty: {where} holds no events (rows: {rows}). Check the export and its mapping.")


def _parts(
    dataset: Dataset, logs: Sequence[StagedFile], folders: Sequence[Path], arrangement: Arrangement
) -> tuple[tuple[str, date], ...]:
    if dataset.needs_merge:
        # A later file may cancel an earlier day's order.
        return tuple((folder.name, date.min) for folder in folders)
    first_days = {
        staged.folder: staged.notes.buckets.daily[0].day
        for staged in logs
        if staged.notes.buckets.daily and not staged.version.file.packed
    }
    merged = set(arrangement.folders) - {staged.folder for staged in logs}
    return tuple((folder.name, first_days.get(folder, date.min)) for folder in folders if folder not in merged)


def _source(staged: StagedFile, arrangement: Arrangement) -> FileReport:
    source = staged.report()
    if not (lost := arrangement.superseded.get(staged.folder)):
        return source
    remaining = {name: source.counts[name] - count for name, count in lost.items() if count}
    return replace(source, counts=source.counts | remaining | {"superseded": lost["events"]})


def _duplicate(version: FileVersion, original: FileVersion) -> FileReport:
    counts = {"read": 0, "kept": 0, "rejected": 0}
    return FileReport(version.file.path, version.file.role, version.fingerprint, counts, False, original.file.path)


def _daily(arrangement: Arrangement) -> tuple[DayCount, ...]:
    totals = Counter[tuple[date, int]]()
    for notes in arrangement.folders.values():
        totals.update({(day, action): events for day, action, events in notes.daily})
    if not totals:
        raise InputError("The log is empty: newer files cancel every order. Check the exports.")
    return tuple(DayCount(day, action, events) for (day, action), events in sorted(totals.items()))


def _daily_buyers(buckets: Sequence[tuple[Path, ...]], workers: Workers) -> dict[date, int]:
    counts = query_buckets("Counting buyers", render("staging/daily_buyers", BUY=BUY), buckets, workers)
    return dict(counts.group_by("day").sum().sort("day").iter_rows())
