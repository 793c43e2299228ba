"""A shop's order lines as events."""

from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from features.engine.database import ResourceBudget, connect, render
from features.reading import Table, scan, words
from features.reading.scan import REJECTS, refuse
from features.schema import ACTIONS, BUY, RETURN
from features.settings.mapping import Events
from features.staging.buckets import bucket_count, bucket_notes, part_files, write_buckets
from features.staging.dataset import Dataset, FileNotes, ParseResult
from features.staging.shop.statuses import no_purchase

ONE_SHOP = "shop"
# Why a well-formed row is no event. The first reason that applies is the one counted.
LEFT_OUT = (
    "ignored_action",
    "excluded_status",
    "undated",
    "anonymous",
    "no_merchant",
    "excluded_item",
    "zero_quantity",
)
_CODES = ACTIONS | {"return": RETURN, "ignore": None}


def parse_orders(shop: Dataset, events: Events, table: Table, folder: Path, budget: ResourceBudget) -> ParseResult:
    noted, max_bad_rows = shop.needs_merge, shop.settings.max_bad_rows
    buckets = 1 if noted else bucket_count(table.cells.estimated_rows)

    def as_events(rows: str, *, numbered: bool = False) -> str:
        shape = {"mapped": set(table.positions), "events": events, "noted": noted}
        return render("staging/shop_events", rows=rows, numbered=numbered, reasons=LEFT_OUT, words=words, **shape)

    def write(rows: str) -> int:
        return write_buckets(database, as_events(rows), folder, buckets, text_ids=events.id_type == "text")

    def undated_lines(rows: str) -> pl.DataFrame:
        select = as_events(rows, numbered=True)
        return database.frame(f"select line from ({select}) where left_out = {LEFT_OUT.index('undated')}")

    with connect(budget, **_values(events)) as database:
        kept, rejects = scan(database, table, write, budget.spill, max_bad_rows)
        parts = {reason: part_files(folder, buckets + number) for number, reason in enumerate(LEFT_OUT)}
        counts = {reason: sum(pq.read_metadata(path).num_rows for path in paths) for reason, paths in parts.items()}
        if undated := counts.pop("undated"):
            # No single row shows this fault, so the reader could not reject it.
            found, _ = scan(database, table, undated_lines, budget.spill, max_bad_rows, numbered=True)
            fault = {"column": events.time, "problem": "no line of this order has a date", "row": ""}
            found = found.with_columns(**{name: pl.lit(text) for name, text in fault.items()}).cast(REJECTS)
            rejects = pl.concat([rejects, found]).sort("line")
            refuse(table.path, rejects, max_bad_rows)
        notes, last_day = bucket_notes(database, folder, buckets), None
        counts |= {"events": notes.events, "returns": sum(row.events for row in notes.daily if row.action == RETURN)}
        database.view("lines", part_files(folder))
        counts |= database.row(render("staging/changes", noted=noted))
        if noted:
            last_day = database.row("select max(day) as day from lines")["day"]
    return FileNotes({"kept": kept - undated} | counts, notes, last_day), rejects


def _values(events: Events) -> dict[str, Any]:
    codes = {form: _CODES[action] for word, action in events.action_words.items() for form in _spellings((word,))}
    return {
        "action_words": list(codes),
        "action_codes": list(codes.values()),
        "anonymous_users": _spellings(events.anonymous_users),
        "excluded_items": _spellings(events.exclude_items),
        # WooCommerce writes its statuses with or without a prefix.
        "excluded_statuses": [
            start + word for word in _spellings(events.exclude_statuses or no_purchase(())) for start in ("", "wc-")
        ],
        "one_shop": ONE_SHOP,
        "buy": BUY,
        "return": RETURN,
    }


def _spellings(values: tuple[str, ...]) -> list[str]:
    """Each word as a cell may hold it: in lower case, and a whole number also as a float."""
    return [word.lower() for word in values] + [f"{word}.0" for word in values if word.lstrip("-").isdigit()]
