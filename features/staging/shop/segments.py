"""Assembling only what a delivery changed.

The base holds all days as they were when it was built. The tail holds those from the earliest day that has changed
since, and is built anew whenever the files change. Once it would be large, the base is.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import polars as pl

from features.engine.atomic import remove
from features.engine.cache import cached, digest
from features.engine.database import ResourceBudget
from features.engine.workers import Workers
from features.errors import InputError
from features.schema import RETURN
from features.settings.mapping import Events
from features.staging.buckets import DayCount, Segment, bucket_count, part_files
from features.staging.dataset import Arrangement, Dataset, FileNotes
from features.staging.file_cache import StagedFile
from features.staging.shop.assembly import COUNTS, LEFT_OUT, Assembly, assemble, voids_returns
from features.staging.shop.newness import by_age
from features.staging.shop.timeline import Timeline, first_change, timeline_of

# Of the base's lines. With a file a day for three years, the base is built again about every two months.
LARGEST_TAIL = 1 / 16
_SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR"}
_CHANGES = ("filled_from_order", "shared_total", "lowercased")


@dataclass(frozen=True)
class _Notes:
    timeline: Timeline
    buckets: int


def arrange(
    dataset: Dataset, events: Events, workers: Workers, staged: Sequence[StagedFile], items: StagedFile | None
) -> Arrangement:
    settings = dataset.settings
    if not (staged := [file for file in staged if file.has_lines]):
        return Arrangement()
    files, table = by_age(staged)
    context = digest(dataset.reading_key, items and items.folder.name)
    timeline, base = timeline_of(table, context), settings.cache / "staged" / context
    buckets = bucket_count(int(table["lines"].sum()))
    whole = Assembly(settings, events, _batches(files), table, items.folder if items else None, buckets)

    def build(job: Assembly, folder: Path) -> _Notes:
        return workers.map("Putting orders together", _assemble, [(job, timeline, folder)])[0]

    notes = build(whole, base)
    since = first_change(notes.timeline, timeline)
    if since < date.max and _is_large(base, table, since):
        remove(base)
        notes, since = build(whole, base), date.max
    segments = [Segment((base,), settings.cache / "rollups" / digest(notes.timeline, notes.buckets), until=since)]
    if since < date.max:
        tail = settings.cache / "staged" / digest(notes.timeline, notes.buckets, timeline)
        # One file at least, for the columns.
        read = [file for file in files if voids_returns(events) or file.span.last_day >= since] or files[-1:]
        build(replace(whole, batches=_batches(read), buckets=notes.buckets, since=since, earlier=base), tail)
        segments.append(Segment((tail,), settings.cache / "rollups" / tail.name, since))

    counts = pl.concat([_counts(one.folders[0]).filter(pl.col("day") < one.until) for one in segments])
    kept = counts.filter(fate="events")
    _require_one_currency(events, sorted(kept["currency"].drop_nulls().unique()))
    return Arrangement(
        notes.buckets,
        tuple(segments),
        timeline,
        daily=[DayCount(*row) for row in kept.group_by("day", "action").agg(pl.sum("lines")).iter_rows()],
        counts=_by_file(counts, files),
        left_out={
            reason: [one.rows(paths) for one in segments if (paths := part_files(one.folders[0], notes.buckets + at))]
            for at, reason in enumerate(LEFT_OUT)
        },
    )


def _batches(files: Sequence[StagedFile]) -> dict[Path, FileNotes]:
    return {file.folder: file.notes for file in files}


def _assemble(job: tuple[Assembly, Timeline, Path], budget: ResourceBudget) -> _Notes:
    assembly, timeline, folder = job

    def build(temporary: Path) -> _Notes:
        assemble(assembly, temporary, budget)
        return _Notes(timeline, assembly.buckets)

    return cached(folder, build, _Notes)


def _is_large(base: Path, files: pl.DataFrame, since: date) -> bool:
    """Whether a tail would hold too many lines: those of the files that begin in it, and the ends of the others."""
    counts, begins_in_it = _counts(base), pl.col("first_day") >= since
    ends = counts.filter(pl.col("day") >= since).join(files.remove(begins_in_it), on="identity", how="semi")
    lines = int(files.filter(begins_in_it)["lines"].sum()) + int(ends["lines"].sum())
    return lines > LARGEST_TAIL * int(counts["lines"].sum())


def _counts(folder: Path) -> pl.DataFrame:
    return pl.read_parquet(folder / COUNTS, glob=False, hive_partitioning=False)


def _by_file(counts: pl.DataFrame, files: Sequence[StagedFile]) -> dict[Path, dict[str, int]]:
    """What became of each file's lines."""
    lines, is_line, is_event = pl.col("lines"), ~pl.col("is_part_refund"), pl.col("fate") == "events"
    # Undated lines are counted among the rejects.
    is_dated = is_line & (pl.col("fate") != "undated")
    totals = counts.group_by("identity").agg(
        **{fate: lines.filter(is_dated, fate=fate).sum() for fate in ("events", *LEFT_OUT)},
        part_refunds=lines.filter(~is_line).sum(),
        **{change: lines.filter(is_dated, change).sum() for change in _CHANGES},
        returns=lines.filter(is_line, is_event, action=RETURN).sum(),
        current=lines.filter(is_line).sum(),
    )
    rows, by_file = totals.rows_by_key("identity", named=True, unique=True), {}
    for file in files:
        fates = Counter(rows.get(file.identity))
        fates["superseded"] = file.span.lines - fates.pop("current", 0)
        by_file[file.version.file.path] = dict(+fates)
    return by_file


def _require_one_currency(events: Events, currencies: list[str]) -> None:
    if events.rates:
        if unknown := sorted(set(currencies) - {code.upper() for code in events.rates}):
            named = ", ".join(f'"{code}"' for code in unknown[:10])
            raise InputError(f"`rates` under [events] has no rate for the currency {named}. Add it.", private=named)
    elif len({_SIGNS.get(one, one) for one in currencies}) > 1:
        named = ", ".join(currencies[:10])
        raise InputError(
            f"The money is in several currencies, which cannot be added: {named}. Under [events], map an amount that "
            "is converted and leave `currency` out, or give each a fixed rate, as in rates = { EUR = 1, GBP = 1.17 }.",
            private=named,
        )
