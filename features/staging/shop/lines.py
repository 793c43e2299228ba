"""A shop's files as typed lines, in their order. Only `assembly` sees several files, and makes events of them."""

import glob
import re
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from features.engine.database import Database, ResourceBudget, connect, render
from features.reading import Column, Table, scan, words
from features.reading.cells import REJECTS, unlike
from features.reading.scan import refuse
from features.schema import ACTIONS, BUY, RETURN
from features.settings.mapping import Events
from features.staging.buckets import NAMES
from features.staging.dataset import FileNotes, ParseResult, Span
from features.staging.forgotten import Forgotten, rewrite
from features.staging.shop.ids import NOBODY, OTHER_IDS, ROUNDED, id_values, user_cells
from features.staging.shop.mapped_columns import row_filters
from features.staging.shop.numbering import NAME_COLUMNS, IdNumbers, OrderNumbers, number
from features.staging.shop.statuses import is_among, no_purchase, plain

LINES = "lines.parquet"
GROUP_ROWS = 122_880
PIECE_ROWS = 2 * GROUP_ROWS
_FEW_VALUES = ["file", "day", "category_id", "brand_id", "quantity", "status", "currency"]
_PARQUET = {"compression": "none", "use_dictionary": _FEW_VALUES, "write_statistics": False}
_CODES = ACTIONS | {"return": RETURN, "ignore": None}
# All of a money cell but its currency's sign or code.
_NOT_CURRENCY = r"(?i)[^\pL\p{Sc}]|\de[-+]?\d|^(" + "|".join(map(re.escape, words.BLANK)) + ")$"


def parse_lines(events: Events, table: Table, folder: Path, budget: ResourceBudget, max_bad_rows: int) -> ParseResult:
    table, path, is_batch = _with_currency_signs(events, table), folder / LINES, len(table.paths) > 1

    def write(rows: str) -> tuple[int, bool]:
        ids = [*user_cells(table.positions), *(name for name in OTHER_IDS if name in table)]
        shape = {"mapped": set(table.positions), "ids": ids, "events": events, "is_batch": is_batch}
        pieces = database.frames(render("staging/shop/lines", rows=rows, words=words, **shape), PIECE_ROWS)
        return _write_numbered(database.beside(), events, pieces, folder)

    with connect(budget, **_values(events)) as database:
        database.keep_row_order()
        (kept, may_reuse), rejects = scan(database, table, write, budget.spill, max_bad_rows)
        database.view("lines", path)
        database.values["excluded"] = excluded = _excluded_statuses(database, events, table.cells.header)
        select = render("staging/shop/spans", is_batch=is_batch, has_merchant=events.merchant)
        spans = database.frame(select, lines=glob.escape(str(path)))
        if spans["undated"].sum() and len(undated := _undated(database, events, table, path, budget, max_bad_rows)):
            kept, rejects = kept - len(undated), pl.concat([rejects, undated]).sort("line")
            refuse(table.path, rejects, max_bad_rows)
    by_file = {file: Span(*span) for file, *span in spans.drop("undated").drop_nulls().iter_rows()}
    return FileNotes({"kept": kept}, spans=by_file, excluded_statuses=excluded, may_reuse_numbers=may_reuse), rejects


def anonymise(folder: Path, forgotten: Forgotten, events: Events) -> None:
    """Takes the forgotten customers' ids and attributes off their lines, which then are nobody's."""
    lines, names = (pl.scan_parquet(folder / name, glob=False, hive_partitioning=False) for name in (LINES, NAMES))
    if events.id_type == "text":
        theirs = forgotten.among(names.filter("is_user").select("name").collect().to_series(), events)
        numbers = theirs.to_frame().select(number(pl.col("name"))).to_series()
    else:
        theirs = numbers = forgotten.among(lines.select("user_id").unique().collect().to_series(), events)
    if len(theirs):
        is_theirs = pl.col("user_id").is_in(numbers.implode()).fill_null(False)
        if events.order:
            orders = lines.filter(is_theirs).select("order_id").collect().to_series()
            is_theirs |= pl.col("user_id").is_null() & pl.col("order_id").is_in(orders.implode()).fill_null(False)
        rewrite(
            folder / LINES, lines.with_columns(pl.when(~is_theirs).then(pl.col("user_id", *events.attribute_columns)))
        )
        rewrite(folder / NAMES, names.remove("is_user", pl.col("id").is_in(numbers.implode())))


def spellings(values: Iterable[str]) -> list[str]:
    """Each word as a cell may hold it: in lower case, and a whole number also as a float."""
    return [form for word in values for form in (word.lower(), *[f"{word}.0"] * word.lstrip("-").isdigit())]


def _write_numbered(
    database: Database, events: Events, pieces: Iterable[pl.DataFrame], folder: Path
) -> tuple[int, bool]:
    """Writes the lines and the names of their ids. Returns their count, and whether order numbers may be reused."""
    count, lines, orders = 0, None, OrderNumbers(database)
    with ExitStack() as files:
        schema = NAME_COLUMNS.to_frame().to_arrow().schema
        names = files.enter_context(pq.ParquetWriter(folder / NAMES, schema, **_PARQUET))
        users, others = (IdNumbers(database, events, names, is_user=is_user) for is_user in (True, False))
        for piece in pieces:
            cells = user_cells(piece.columns)
            user, *fallbacks = (users(piece[name]) for name in cells)
            for fallback in fallbacks:
                user = user.select(pl.when(user["id"].is_null()).then(one).otherwise(one.name) for one in fallback)
            ids = {name: others(piece[name])["id"] for name in OTHER_IDS if piece.schema.get(name) == pl.String}
            ids |= {"user_id": user["id"]} | ({"order_id": orders(piece)} if events.order else {})
            table = piece.drop(cells).with_columns(user["lowercased"], **ids).to_arrow()
            lines = lines or files.enter_context(pq.ParquetWriter(folder / LINES, table.schema, **_PARQUET))
            lines.write_table(table, GROUP_ROWS)
            count += len(table)
    return count, orders.may_be_reused


def _with_currency_signs(events: Events, table: Table) -> Table:
    """Without a currency column, the signs in the money's own cells tell the currency."""
    if events.currency or not events.money:
        return table
    written = table.having([*table.columns, Column("money_as_written", "text", (events.money,), blank_ok=True)])
    cells = table.cells.sample()[f"c{written.positions['money_as_written']}"]
    has_signs = cells.dtype == pl.String and (cells.str.replace_all(_NOT_CURRENCY, "") != "").any()
    return written if has_signs else table


def _undated(
    database: Database, events: Events, table: Table, lines: Path, budget: ResourceBudget, max_bad_rows: int
) -> pl.DataFrame:
    """As rejects. No single row shows this fault, so the reader could not reject it."""
    positions = database.frame(render("staging/shop/undated", events=events), lines=glob.escape(str(lines)))["position"]
    if positions.is_empty():
        return REJECTS.to_frame()
    if len(table.paths) > 1:
        raise unlike(table.paths)

    def line_numbers(rows: str) -> pl.DataFrame:
        return database.frame(f"select line from ({rows}) order by line")

    numbers, _ = scan(database, table, line_numbers, budget.spill, max_bad_rows, numbered=True)
    fault = {"column": events.time, "problem": "no line of this order has a date", "row": ""}
    return numbers[positions].with_columns(**{name: pl.lit(text) for name, text in fault.items()}).cast(REJECTS)


def _values(events: Events) -> dict[str, Any]:
    codes = {form: _CODES[action] for word, action in events.action_words.items() for form in spellings((word,))}
    return {
        **id_values(events),
        **{name: spellings(kept) for name, (_, kept) in row_filters(events).items()},
        "action_words": list(codes),
        "action_codes": list(codes.values()),
        "placeholders": list(NOBODY),
        "rounded": ROUNDED,
        "not_currency": _NOT_CURRENCY,
        "buy": BUY,
        "return": RETURN,
    }


def _excluded_statuses(database: Database, events: Events, header: Sequence[str]) -> list[str]:
    """Those in `lines` that are no purchase, as they are written there."""
    if not events.status:
        return []
    chosen = events.exclude_statuses
    excluded = set(no_purchase(header) if chosen is None else map(plain, spellings(chosen)))
    seen = database.frame("select distinct status from lines where status is not null")["status"]
    return sorted(status for status in seen if is_among(status, excluded))
