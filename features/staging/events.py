"""Parsers of the files that hold events: T-mall's two formats, and a shop's own log."""

from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from features.engine.database import Database, ResourceBudget, connect, render
from features.reading import Table, scan
from features.reading.scan import REJECTS, refuse
from features.schema import ACTIONS, BUY, RETURN
from features.settings import Settings
from features.settings.mapping import Events
from features.staging.buckets import bucket_count, bucket_facts, part_files, write_buckets
from features.staging.file_cache import ParseResult
from features.staging.layouts import ONE_SHOP, InputFile, lowercases, open_input, spellings
from features.staging.tmall import formats as tmall

PACKED_PAIRS = "pairs.parquet"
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


def needs_merge(settings: Settings) -> bool:
    """Whether a file's rows are staged with notes (their order, what was changed) that only the merge takes off."""
    return bool(settings.events and (settings.events.order or settings.items or lowercases(settings)))


def parse_events(settings: Settings, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
    table = open_input(settings, file)
    with connect(budget, calendar=tmall.CALENDAR) as database:
        if settings.events:
            return _parse_shop(database, settings, settings.events, table, folder, budget)
        if file.packed:
            return _parse_format_2(database, settings, table, folder, budget)
        buckets = bucket_count(table.cells.estimated_rows)

        def write(rows: str) -> int:
            select = render("staging/tmall_events", rows=rows, stamped="time_stamp" in table)
            return write_buckets(database, select, folder, buckets)

        kept, rejects = scan(database, table, write, budget.spill, settings.max_bad_rows)
        return ParseResult(kept, rejects, {}, bucket_facts(database, folder, buckets))


def _parse_format_2(
    database: Database, settings: Settings, table: Table, folder: Path, budget: ResourceBudget
) -> ParseResult:
    rows_file = folder / "rows.parquet"
    label = "" if "label" in table else ", null::bigint as label"

    def write(rows: str) -> int:
        return database.write(rows_file, f"select *{label} from ({rows})", "compression lz4, row_group_size 20000")

    database.execute("set preserve_insertion_order = true")
    kept, rejects = scan(database, table, write, budget.spill, settings.max_bad_rows)
    database.view("packed", rows_file)
    database.write(folder / PACKED_PAIRS, "select * exclude (activity_log) from packed")
    database.execute("set preserve_insertion_order = false")
    repeats = database.row(render("staging/packed_repeats"))["repeats"]
    records = render("staging/packed_records", has_repeats=repeats > 0)
    buckets = bucket_count(table.path.stat().st_size // tmall.RECORD_BYTES)
    events = write_buckets(database, render("staging/tmall_events", rows=records, stamped=True), folder, buckets)
    rows_file.unlink()
    return ParseResult(
        kept, rejects, {"duplicates": repeats, "events": events}, bucket_facts(database, folder, buckets)
    )


def _parse_shop(
    database: Database, settings: Settings, events: Events, table: Table, folder: Path, budget: ResourceBudget
) -> ParseResult:
    noted = needs_merge(settings)
    buckets = 1 if noted else bucket_count(table.cells.estimated_rows)
    database.values |= _shop_values(events)
    shape = {"mapped": set(table.positions), "events": events, "lowercase": lowercases(settings), "reasons": LEFT_OUT}

    def write(rows: str) -> int:
        select = render("staging/shop_events", rows=rows, noted=noted, **shape)
        return write_buckets(database, select, folder, buckets, text_ids=events.id_type == "text")

    kept, rejects = scan(database, table, write, budget.spill, settings.max_bad_rows)
    parts = {reason: part_files(folder, buckets + number) for number, reason in enumerate(LEFT_OUT)}
    counts = {reason: sum(pq.read_metadata(path).num_rows for path in paths) for reason, paths in parts.items()}
    if undated := counts.pop("undated"):
        # No single row shows this fault, so the reader could not reject it.
        def lines(rows: str) -> pl.DataFrame:
            select = render("staging/shop_events", rows=rows, noted=noted, numbered=True, **shape)
            return database.frame(f"select line from ({select}) where left_out = {LEFT_OUT.index('undated')}")

        found, _ = scan(database, table, lines, budget.spill, settings.max_bad_rows, numbered=True)
        notes = {"column": events.time, "problem": "no line of this order has a date", "row": ""}
        found = found.with_columns(**{name: pl.lit(note) for name, note in notes.items()}).cast(REJECTS)
        kept, rejects = kept - undated, pl.concat([rejects, found]).sort("line")
        refuse(table.path, rejects, settings.max_bad_rows)
    facts = bucket_facts(database, folder, buckets)
    counts |= {"events": facts["events"], "returns": sum(n for _, action, n in facts["daily"] if action == RETURN)}
    if noted:
        database.view("lines", part_files(folder))
        counts |= database.row(render("staging/changes"))
        facts |= database.row("select max(day) as last_day from lines")
    return ParseResult(kept, rejects, counts, facts)


def _shop_values(events: Events) -> dict[str, Any]:
    codes = {form: _CODES[action] for word, action in events.action_words.items() for form in spellings((word,))}
    return {
        "action_words": list(codes),
        "action_codes": list(codes.values()),
        "anonymous_users": spellings(events.anonymous_users),
        "excluded_items": spellings(events.exclude_items),
        # WooCommerce writes its statuses with or without a prefix.
        "excluded_statuses": [start + word for word in spellings(events.exclude_statuses) for start in ("", "wc-")],
        "one_shop": ONE_SHOP,
        "buy": BUY,
        "return": RETURN,
    }
