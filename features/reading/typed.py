"""Fills sql/staging/typed.sql for one table."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from features.engine.database import render
from features.reading import words
from features.reading.opening import Table
from features.reading.spelling import (
    ISO,
    TIME_OF_DAY,
    TWO_WAY_NUMBER,
    UNIX,
    find_decimal_mark,
    find_time_format,
    has_year,
)


class TypedSelect:
    """The SELECT that types and checks a table's cells, and the `values` that it binds."""

    def __init__(self, table: Table) -> None:
        self.table, self.sample = table, table.cells.sample()
        self.values: dict[str, Any] = {
            "decimal_mark": find_decimal_mark(table, self.sample),
            "two_way_number": TWO_WAY_NUMBER,
            "time_of_day": TIME_OF_DAY,
        }
        self.time_styles = {}
        for number, column in enumerate(table.columns):
            if column.kind in ("time", "moment") and not table.cells.types[table.positions[column.name]].startswith(
                ("DATE", "TIME")
            ):
                time_format = find_time_format(table, column, self.sample)
                self.time_styles[column.name] = _style(time_format)
                yearless = not has_year(time_format)
                self.values[f"format_{number}"] = time_format + " %Y" * yearless
                self.values[f"year_{number}"] = f" {column.year}" * yearless
            self.values[f"zone_{number}"] = column.timezone

    def fastest_types(self) -> list[str]:
        """DuckDB parses a plain number in a CSV file much faster than it casts text. DOUBLE keeps 2.7 visible."""
        types = list(self.table.cells.types)
        if self.table.cells.delimiter is None:
            return types
        uses = [(self.table.positions[column.name], column.kind) for column in self.table.columns]
        numeric = ("integer", "number", "money") if self.values["decimal_mark"] == "." else ("integer",)
        for at in {at for at, _ in uses} - {at for at, kind in uses if kind not in numeric}:
            if self.sample.select(pl.col(f"c{at}").str.contains(r"^(-?\d{1,15}(\.\d+)?)?$").all()).item():
                types[at] = "DOUBLE"
        return types

    def sql(self, source: str, types: Sequence[str], *, strict: bool) -> str:
        columns = [
            vars(column) | {"at": at, "type": types[at], "style": self.time_styles.get(column.name)}
            for column in self.table.columns
            for at in [self.table.positions[column.name]]
        ]
        return render("staging/typed", source=source, columns=columns, strict=strict, words=words)


def _style(time_format: str) -> str:
    if time_format in (ISO, UNIX):
        return time_format
    if "%z" in time_format.lower():
        return "zoned"
    return "timed" if "%M" in time_format or "%H" in time_format else "dated"
