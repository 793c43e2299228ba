"""The lines of all of a shop's files as events: each order once, in its newest version, with the money paid for it."""

import glob
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from features.engine.database import Database, ResourceBudget, connect, render
from features.errors import InputError
from features.schema import BUY, RETURN, bucket_of
from features.settings import Settings
from features.settings.mapping import Events
from features.staging.buckets import NAMES, NO_BUCKET, part_files, write_buckets
from features.staging.dataset import FileNotes
from features.staging.shop.lines import LINES, spellings
from features.staging.shop.numbering import number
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
# The rows of sql/staging/shop/counts.sql, each with its `fate` ("events", or a reason) and its file's `identity`.
COUNTS = "counts.parquet"


@dataclass(frozen=True)
class Assembly:
    """What it takes to make the events of the days from `since` on."""

    settings: Settings
    events: Events
    # The staged folders to read.
    batches: dict[Path, FileNotes]
    # As `by_age` gives them.
    all_files: pl.DataFrame
    items: Path | None
    buckets: int
    since: date = date.min
    # The folder with the events of the days before.
    earlier: Path | None = None

    @cached_property
    def files(self) -> pl.DataFrame:
        """Those in `batches`, each with the place of its `batch`."""
        places = pl.DataFrame({"folder": [folder.name for folder in self.batches]}).with_row_index("batch")
        return self.all_files.join(places.cast({"batch": pl.UInt64}), on="folder")

    @cached_property
    def shares_days(self) -> bool:
        """Whether files may overlap. The parts of a query's copy never do, whatever their days."""
        spans = self.files.sort("first_day")
        return not self.events.query and (spans["first_day"] <= spans["last_day"].shift()).any()


def voids_returns(events: Events) -> bool:
    """Whether a return may depend on the status of a purchase of any earlier day."""
    return bool(events.order and (events.status or events.cancelled))


def assemble(job: Assembly, folder: Path, budget: ResourceBudget) -> None:
    events = job.events
    joined = [key for key in ("category", "brand") if getattr(job.settings.items, key, None)]
    is_shared = events.order_total or events.order_discount or events.order_refund
    # Each is a table that the later ones read.
    steps = {
        "excluded_items": events.exclude_items,
        "scope": job.earlier,
        "filled": events.order and job.files["incomplete"].sum(),
        "reused": events.order and (job.shares_days or any(one.may_reuse_numbers for one in job.batches.values())),
        "copies": events.order and job.shares_days,
        "old_versions": events.order and (job.shares_days or events.updated_at),
        "repeated_days": job.shares_days,
        "orders": voids_returns(events) or is_shared or (events.order and (events.currency or events.attributes)),
        "returns": voids_returns(events),
        "totals": is_shared,
    }
    kept = [name for name, is_needed in steps.items() if is_needed]
    stored = pq.read_schema(next(iter(job.batches)) / LINES).names
    shape = {"events": events, "stored": stored, "kept": kept, "reasons": LEFT_OUT, "joined": joined}
    with connect(budget, **_values(job)) as database:
        database.connection.register("files", job.files.to_arrow())
        database.connection.register("excluded_statuses", _excluded_statuses(job).to_arrow())
        database.view("line_names", [batch / NAMES for batch in job.batches])
        if job.items:
            database.connection.register("items", _numbered_items(job.items, events).to_arrow())
        for at, name in enumerate(kept):
            database.keep(name, render(f"staging/shop/{name}", **shape, built=kept[:at]))
        if events.id_type == "text":
            _write_names(database, job, folder, shape)
        select = render("staging/shop/events", **shape, built=kept)
        write_buckets(database, select, folder, job.buckets, is_hashed=events.id_type == "text")
        _count_lines(database, job, folder).write_parquet(folder / COUNTS)


def _write_names(database: Database, job: Assembly, folder: Path, shape: dict[str, Any]) -> None:
    earlier = [job.earlier / NAMES] if job.earlier else []
    if earlier:
        database.view("earlier_names", earlier)
    select = render("staging/shop/names", **shape, bucket=bucket_of("id", job.buckets), NO_BUCKET=NO_BUCKET)
    database.write(folder / NAMES, select)
    database.view("all_names", [*earlier, folder / NAMES])
    if len(shared := database.frame(render("staging/shop/shared_numbers"))):
        named = " and ".join(map(repr, shared["names"][0]))
        raise InputError(
            f"By a rare chance, the ids {named} have the same hash, and would count as one. Respell one of them.",
            private=named,
        )


def _numbered_items(folder: Path, events: Events) -> pl.DataFrame:
    """With each id's name beside its number."""
    items, ids = pl.read_parquet(folder / TABLE, glob=False), pl.col("^.*_id$")
    return items.select(number(ids) if events.id_type == "text" else ids, ids.name.replace("_id", "_name"))


def _excluded_statuses(job: Assembly) -> pl.DataFrame:
    batches = enumerate(job.batches.values())
    rows = [(at, status, is_among(status, REVERSED)) for at, notes in batches for status in notes.excluded_statuses]
    return pl.DataFrame(rows, {"batch": pl.UInt64, "status": pl.String, "is_reversal": pl.Boolean}, orient="row")


def _count_lines(database: Database, job: Assembly, folder: Path) -> pl.DataFrame:
    fates = dict(enumerate(["events"] * job.buckets + list(LEFT_OUT)))
    parts = {path: fate for part, fate in fates.items() for path in part_files(folder, part)}
    rows = database.frame(render("staging/shop/counts"), parts=[glob.escape(str(path)) for path in parts])
    return (
        rows.join(job.files.select("age", "identity", "first_day"), on="age")
        .with_columns(pl.coalesce("day", "first_day"), fate=pl.lit(pl.Series(parts.values())).gather("file_index"))
        .group_by(pl.exclude("file_index", "age", "first_day", "lines"))
        .agg(pl.sum("lines"))
    )


def _values(job: Assembly) -> dict[str, Any]:
    return {
        "paths": [glob.escape(str(batch / LINES)) for batch in job.batches],
        "since": job.since,
        "excluded_items": spellings(item.removesuffix(".0") for item in job.events.exclude_items),
        "currencies": [code.upper() for code in job.events.rates],
        "rates": list(job.events.rates.values()),
        "buy": BUY,
        "return": RETURN,
    }
