"""Fills sql/staging/typed.sql for one table."""

import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from features.engine.database import render
from features.reading import words
from features.reading.columns import Column
from features.reading.numbers import find_number_style
from features.reading.source import Source
from features.reading.spelling import TIME_OF_DAY, ZONED, find_time_style, has_year


class TypedSelect:
    """The SELECT that types and checks a table's cells. Its values are bound in the source's database."""

    def __init__(self, source: Source) -> None:
        self.source, self.table, self.values = source, source.table, source.space.database.values
        self.sample = self.table.cells.sample()
        self.values |= {"time_of_day": TIME_OF_DAY, "zoned": ZONED}
        self.numbers = find_number_style(source, self.sample)
        self.times: dict[str, dict[str, Any]] = {}
        # Columns that read one cell in one way, as a time and its moment do, share the first one's parsing.
        shared: dict[object, dict[str, Any]] = {}
        for number, column in enumerate(self.table.columns):
            self.values |= column.values
            if column.kind in ("time", "moment"):
                key = self.table.positions[column.name], column.time_format, column.year
                self.times[column.name] = shared[key] = shared.get(key) or self._parsing(column, number)
                shared[key]["needs_clock"] |= column.kind == "moment" or bool(column.timezone)
                self.values[f"zone_{number}"] = column.timezone

    def strict(self) -> str:
        """The typed columns, and `file` if there are several. The query fails at the first doubtful row."""
        return self._sql(self._fastest_types(), strict=True, label="file" * bool(self.table.more_paths))

    def judged(self) -> str:
        """The typed columns, `line`, and `bad`: the number of the first column that cannot be read, or null."""
        return self._sql(self.table.cells.types, strict=False, label="line")

    def _parsing(self, column: Column, number: int) -> dict[str, Any]:
        parsing = {"first": number, "needs_clock": False, "style": None}
        if self.table.cells.types[self.table.positions[column.name]].startswith(("DATE", "TIME")):
            return parsing
        style = find_time_style(self.source, column, self.sample)
        yearless = not has_year(style.format)
        self.values[f"format_{number}"] = re.sub(" ?%[zZ]", "", style.format) + " %Y" * yearless
        self.values[f"year_{number}"] = f" {column.year}" * yearless
        return parsing | {"style": style.parser, "trusts_iso": style.trusts_iso}

    def _fastest_types(self) -> list[str]:
        """DuckDB parses a plain number in a CSV file much faster than it casts text. DOUBLE keeps 2.7 visible."""
        types = list(self.table.cells.types)
        # As a double, 15.000 could no longer be told from 15.
        may_be_thousands = self.table.has_money and self.numbers.mark != "."
        if self.table.cells.delimiter is None or self.source.checked or may_be_thousands:
            return types
        uses = [(self.table.positions[column.name], column.kind) for column in self.table.columns]
        numeric = ("integer", "number", "money") if self.numbers.mark == "." else ("integer",)
        for at in {at for at, _ in uses} - {at for at, kind in uses if kind not in numeric}:
            if self.sample.select(pl.col(f"c{at}").str.contains(r"^(-?\d{1,15}(\.\d+)?)?$").all()).item():
                types[at] = "DOUBLE"
        return types

    def _sql(self, types: Sequence[str], *, strict: bool, label: str) -> str:
        self.values |= self.numbers.patterns(strict=strict)
        columns = [
            vars(column) | {"at": at, "type": types[at]} | self.times.get(column.name, {})
            for column in self.table.columns
            for at in [self.table.positions[column.name]]
        ]
        shape = {"columns": columns, "strict": strict, "label": label, "has_money": self.table.has_money}
        return render("staging/typed", source=self.source.rows(types), words=words, **shape)
