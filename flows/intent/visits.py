"""Reads a table of visits, and accounts for what was odd in it."""

import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from features.engine.cache import file_digest
from features.errors import InputError
from features.reading import Column, read_table
from features.reading.words import BLANK
from flows.intent.demo import draw_visits
from flows.intent.layout import COLUMNS, LABEL, LARGEST, MONTH_SPELLINGS, NUMBERS, plain

STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Visits:
    """In `table`, numbers are floats, categories are text in their `plain` spelling, and what is unknown is null."""

    name: str
    fingerprint: str
    table: pl.DataFrame
    # The file's columns outside the layout, such as an id, as text.
    others: pl.DataFrame
    rejects: pl.DataFrame
    counts: dict[str, int]
    is_demo: bool = False

    def describe(self) -> str:
        counts = self.counts
        source = "a generated demo, which describes no real shop" if self.is_demo else self.name
        remarks = {
            "rejected": "Bad rows set aside",
            "blank_cells": "Blank cells",
            "negative_numbers": "Negative numbers, taken as blank",
            "unknown_months": "Unknown months, taken as blank",
        }
        odd = [f"{remark}: {counts[key]:,}." for key, remark in remarks.items() if counts[key]]
        return " ".join([f"Read {counts['read']:,} visit{'s' * (counts['read'] != 1)} from {source}.", *odd])

    def summary(self) -> list[dict[str, Any]]:
        """Each column's type, blanks and range."""
        return [
            {
                "name": column.name,
                "type": "number" if column.name in NUMBERS else "label" if column.name == LABEL else "category",
                "blanks": column.null_count(),
                "distinct": column.drop_nulls().n_unique(),
                "range": (column.min(), column.max()) if column.name in NUMBERS else None,
            }
            for column in self.table
        ]


def read_visits(path: Path, wanted: Sequence[str] = (*COLUMNS, LABEL), max_bad_rows: int = 0) -> Visits:
    """The `wanted` columns are required, and the layout's others are ignored. The path `-` is standard input."""
    ignored = [Column(name, "text", required=False, blank_ok=True) for name in (*COLUMNS, LABEL) if name not in wanted]
    name = "standard input" if path == STANDARD_INPUT else str(path)
    with _on_disk(path) as file:
        try:
            # Once rows may be missing, their line numbers are what ties a result to its row.
            columns, numbered = [*map(_column, wanted), *ignored], max_bad_rows > 0
            reading = read_table(file, columns, keep_others=True, numbered=numbered, max_bad_rows=max_bad_rows)
        except InputError as error:
            raise InputError(error.in_full.replace(str(file), name)) from None
        fingerprint = file_digest(file)
    table, oddities = _tidy(reading.frame.select(wanted), name)
    others = reading.frame.drop(*COLUMNS, LABEL, strict=False)
    return Visits(name, fingerprint, table, others, reading.rejects, reading.counts | oddities)


def demo_visits(wanted: Sequence[str], seed: int) -> Visits:
    with tempfile.TemporaryDirectory() as folder:
        draw_visits(seed=seed).write_parquet(path := Path(folder, "demo.parquet"))
        return replace(read_visits(path, wanted), name="generated demo", is_demo=True)


def _column(name: str) -> Column:
    if name in NUMBERS:
        expected = f"a number below {LARGEST:g} with a clear decimal mark, such as 1234.5"
        return Column(name, "number", blank_ok=True, check=f'abs("{name}") < {LARGEST}', expected=expected)
    if name == "Month":
        # A month 0 means that all the others are one off, too.
        check, expected = "Month not in ('0', '0.0')", "a month's name, or its number from 1 to 12"
        return Column(name, "text", blank_ok=True, check=check, expected=expected)
    return Column(name, "flag" if name in ("Weekend", LABEL) else "text", blank_ok=name != LABEL)


def _tidy(table: pl.DataFrame, name: str) -> tuple[pl.DataFrame, dict[str, int]]:
    table = table.with_columns(_respelt(column) for column in table if column.name not in (*NUMBERS, LABEL))
    counts = {"blank_cells": _nulls(table)}
    # Some exports write -1 for "not measured".
    known = table.with_columns(pl.when(pl.col(c) >= 0).then(c) for c in table.columns if c in NUMBERS)
    counts["negative_numbers"] = _nulls(known) - _nulls(table)
    strange = pl.Series([])
    if "Month" in table.columns:
        strange = table["Month"].filter(~table["Month"].is_in(list(MONTH_SPELLINGS)))
        known = known.with_columns(pl.col("Month").replace_strict(MONTH_SPELLINGS, default=None))
    if len(strange) and LABEL in table.columns:
        raise InputError(f"{name} has the Month {strange[0][:60]!r}. Write months in English, or as 1 to 12.")
    return known, counts | {"unknown_months": len(strange)}


def _respelt(column: pl.Series) -> pl.Series:
    if column.dtype == pl.Boolean:
        return column.cast(pl.Int8).cast(pl.String)
    spellings = {each: plain(each) for each in column.drop_nulls().unique() if plain(each) not in ("", *BLANK)}
    return column.replace_strict(spellings, default=None, return_dtype=pl.String)


def _nulls(table: pl.DataFrame) -> int:
    return sum(column.null_count() for column in table)


@contextmanager
def _on_disk(path: Path) -> Iterator[Path]:
    """The reader goes through a file more than once, so what comes through a pipe is copied first."""
    if path != STANDARD_INPUT and not path.is_fifo():
        yield path
        return
    with tempfile.NamedTemporaryFile() as copy, sys.stdin.buffer if path == STANDARD_INPUT else path.open("rb") as pipe:
        start = pipe.read(4096)
        copy.write(_missing_header(start) + start)
        shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)


def _missing_header(start: bytes) -> bytes:
    """A lone row of numbers and words, as typed into a pipe, is taken to be in the layout's order."""
    fields = start.count(b",") + 1
    is_lone_row = len(start.strip().splitlines()) == 1 and start[:1].isdigit()
    names = (*COLUMNS, LABEL)[:fields]
    return f"{','.join(names)}\n".encode() if is_lone_row and fields == len(names) >= len(COLUMNS) else b""
