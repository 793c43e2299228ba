"""The lines of all of a shop's files as events: each order once, in its newest version, with the money paid for it."""

import glob
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from features.engine.cache import cached, digest
from features.engine.database import Database, ResourceBudget, code_version, connect, render
from features.engine.workers import Workers
from features.errors import InputError
from features.schema import BUY, RETURN
from features.settings import Settings
from features.settings.mapping import Events
from features.staging.buckets import BucketNotes, bucket_count, bucket_notes, part_files, write_buckets
from features.staging.dataset import Arrangement
from features.staging.file_cache import StagedFile
from features.staging.shop.lines import LINES, ONE_SHOP, spellings
from features.staging.shop.newness import by_age
from features.staging.shop.statuses import REVERSED, is_among
from features.staging.side_tables import TABLE

# Why a well-formed row is no event. The first reason that applies is the one counted.
LEFT_OUT = (
    "not_kept",
    "ignored_action",
    "excluded_status",
    "undated",
    "anonymous",
    "no_merchant",
    "excluded_item",
    "zero_quantity",
)
_SIGNS = {"$": "USD", "US$": "USD", "€": "EUR", "£": "GBP", "₹": "INR"}
_CHANGES = ("part_refunds", "filled_from_order", "shared_total", "lowercased")


@dataclass(frozen=True)
class _Notes:
    buckets: BucketNotes
    # What became of each file's lines, oldest file first.
    counts: list[dict[str, int]]
    currencies: list[str]


@dataclass(frozen=True)
class _Job:
    settings: Settings
    events: Events
    # Each staged folder, with its excluded statuses.
    batches: dict[Path, list[str]]
    # As `by_age` gives them, each with its place in `batches`.
    files: pl.DataFrame
    shares_days: bool
    items: Path | None
    buckets: int

    @property
    def folder(self) -> Path:
        sources = [folder.name for folder in (*self.batches, *filter(None, [self.items]))]
        return self.settings.cache / "staged" / digest(sources, self.files.rows(), self.buckets, code_version())


def assemble(
    settings: Settings, events: Events, workers: Workers, files: Sequence[StagedFile], items: StagedFile | None
) -> Arrangement:
    files = [file for file in files if file.has_lines]
    buckets = bucket_count(sum({file.folder: file.notes.counts["kept"] for file in files}.values()))
    groups, jobs = [], []
    for group in _independent_groups(events, files):
        ordered, table = by_age(group)
        batches = {file.folder: file.notes.excluded_statuses for file in ordered}
        places = {folder: place for place, folder in enumerate(batches)}
        table = table.with_columns(batch=pl.Series([places[file.folder] for file in ordered]))
        groups.append(ordered)
        jobs.append(
            _Job(settings, events, batches, table, _share_days(group), items.folder if items else None, buckets)
        )
    # One after the other, so that the big one has every thread.
    notes = [workers.map("Putting orders together", _assemble, [job])[0] for job in jobs]
    _require_one_currency(events, sorted({currency for one in notes for currency in one.currencies}))
    return Arrangement(
        buckets,
        folders={job.folder: one.buckets for job, one in zip(jobs, notes, strict=True)},
        # With orders, another file may change which version of an earlier one counts.
        parts=[(job.folder.name, date.min) for job in jobs]
        if events.order
        else [(digest(file.folder.name, file.version.file.path), file.span.first_day) for file in files],
        counts={
            file.version.file.path: counts
            for group, one in zip(groups, notes, strict=True)
            for file, counts in zip(group, one.counts, strict=True)
        },
        left_out={
            reason: tuple(path for job in jobs for path in part_files(job.folder, buckets + number))
            for number, reason in enumerate(LEFT_OUT)
        },
    )


def _independent_groups(events: Events, files: list[StagedFile]) -> list[list[StagedFile]]:
    """The biggest file stands alone if nothing in the others can bear on it, so that a new day leaves it be."""
    if not files:
        return []
    biggest = max(files, key=lambda file: (file.version.size, file.folder.name))
    rest = [file for file in files if file is not biggest]
    if events.order or biggest.is_batched or any(_share_days([biggest, file]) for file in rest):
        return [files]
    return [group for group in ([biggest], rest) if group]


def _share_days(files: Sequence[StagedFile]) -> bool:
    spans = sorted((file.span.first_day, file.span.last_day) for file in files)
    return any(later[0] <= earlier[1] for earlier, later in pairwise(spans))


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


def _assemble(job: _Job, budget: ResourceBudget) -> _Notes:
    return cached(job.folder, lambda folder: _write_events(job, folder, budget), _Notes)


def _write_events(job: _Job, folder: Path, budget: ResourceBudget) -> _Notes:
    events, items = job.events, job.settings.items
    is_shared = events.order_total or events.order_discount or events.order_refund
    has_status = events.order and (events.status or events.cancelled)
    # Each is a table that the later ones read.
    steps = {
        "filled": events.order,
        "reused": events.order,
        "copies": events.order and job.shares_days,
        "old_versions": events.order and (job.shares_days or events.updated_at),
        "repeated_days": job.shares_days,
        "orders": has_status or is_shared or (events.order and events.currency),
        "returns": has_status,
        "totals": is_shared,
    }
    kept = [name for name, is_needed in steps.items() if is_needed]
    stored = pq.read_schema(next(iter(job.batches)) / LINES).names
    shape = {"events": events, "stored": stored, "kept": kept, "reasons": LEFT_OUT}
    with connect(budget, **_values(job)) as database:
        database.connection.register("files", job.files.to_arrow())
        database.connection.register("excluded_statuses", _excluded_statuses(job).to_arrow())
        for name in kept:
            database.keep(name, render(f"staging/shop/{name}", **shape))
        if job.items:
            database.view("items", job.items / TABLE)
        joined = [key for key in ("category", "brand") if getattr(items, key, None)]
        select = render("staging/shop/events", **shape, joined=joined)
        write_buckets(database, select, folder, job.buckets, text_ids=events.id_type == "text")
        counts, currencies = _count_lines(database, job, folder)
        for name in {"copies", "old_versions", "repeated_days"}.intersection(kept):
            for age, lines in database.execute(f"select age, sum(lines) from {name} group by age").fetchall():
                counts[age]["superseded"] += lines
        return _Notes(bucket_notes(database, folder, job.buckets), [dict(+one) for one in counts], currencies)


def _excluded_statuses(job: _Job) -> pl.DataFrame:
    rows = [(at, one, is_among(one, REVERSED)) for at, statuses in enumerate(job.batches.values()) for one in statuses]
    return pl.DataFrame(rows, {"batch": pl.Int64, "status": pl.String, "is_reversal": pl.Boolean}, orient="row")


def _count_lines(database: Database, job: _Job, folder: Path) -> tuple[list[Counter[str]], list[str]]:
    fates = dict(enumerate(["events"] * job.buckets + list(LEFT_OUT)))
    parts = [(path, fate) for part, fate in fates.items() for path in part_files(folder, part)]
    rows = database.frame(render("staging/shop/counts"), parts=[glob.escape(str(path)) for path, _ in parts])
    counts, currencies = [Counter[str]() for _ in range(len(job.files))], set[str]()
    for row in rows.iter_rows(named=True):
        # Undated lines are counted among the rejects.
        if (fate := parts[row["file_index"]][1]) != "undated":
            counts[row["age"]].update({fate: row["lines"]} | {name: row[name] for name in _CHANGES})
        if fate == "events":
            counts[row["age"]]["returns"] += row["returns"]
            currencies.update(row["currencies"] or ())
    return counts, sorted(currencies)


def _values(job: _Job) -> dict[str, Any]:
    return {
        "paths": [glob.escape(str(batch / LINES)) for batch in job.batches],
        "excluded_items": spellings(item.removesuffix(".0") for item in job.events.exclude_items),
        "currencies": [code.upper() for code in job.events.rates],
        "rates": list(job.events.rates.values()),
        "one_shop": ONE_SHOP,
        "buy": BUY,
        "return": RETURN,
    }
