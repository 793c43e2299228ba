"""A table's cells as one database reads them: the fast way for as long as that works, and then with line numbers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import duckdb
import polars as pl

from features.reading.cells import Reject, Workspace, unlike
from features.reading.opening import Table
from features.reading.workbook import Workbook


class Source:
    def __init__(self, table: Table, space: Workspace, max_rejects: int = 0) -> None:
        if isinstance(table.cells, Workbook) and table.has_money:
            table = replace(table, cells=table.cells.with_exact_numbers(table.text_cells("number", "money")))
        self.table, self.space, self.max_rejects = table, space, max_rejects
        self.misshapen: list[Reject] = []
        # The FROM clause of rows whose shape is known to be right, once there is one.
        self.checked = table.cells.joined(space, table.paths) if table.more_paths else ""

    def rows(self, types: Sequence[str] = ()) -> str:
        """The FROM clause. Until the rows are checked, a text file's columns may be parsed as other `types`."""
        return self.checked or self.table.cells.direct(self.space, types or self.table.cells.types)

    def number(self) -> None:
        """From here on the rows have their `line`, and the `misshapen` ones are left out."""
        if self.table.more_paths:
            raise unlike(self.table.paths)
        if not self.checked:
            self.checked, self.misshapen = self.table.cells.numbered(self.space, self.max_rejects)

    @contextmanager
    def numbering_on_doubt(self) -> Iterator[None]:
        """Goes on after the block if a query in it stops at a row."""
        try:
            yield
            return
        except duckdb.Error as error:
            if isinstance(error, duckdb.OutOfMemoryException | duckdb.InterruptException) or "No space" in str(error):
                raise
        self.number()

    def distinct(self, text: str, limit: int = 1 << 40) -> pl.Series:
        """The values that an expression takes anywhere in the table."""

        def values() -> pl.Series:
            select = f"select distinct {text} as text from {self.rows()} limit {limit}"
            return self.space.database.frame(select).to_series().drop_nulls()

        with self.numbering_on_doubt():
            return values()
        return values()
