"""What the three file formats have in common: a header, and rows of cells in batches."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from features.engine.database import Database, ResourceBudget, connect, machine
from features.errors import InputError

MAX_COLUMNS = 2_000
# How far down a header is looked for, below titles and notes.
HEADER_LINES = 100


class Cells(Protocol):
    """A file's rows, not yet typed. SQL knows its columns by position, as c0, c1 and so on."""

    header: Sequence[str]
    # The DuckDB type of each column in `batches`.
    types: Sequence[str]
    delimiter: str | None
    estimated_rows: int

    def sample(self) -> pl.DataFrame:
        """The first rows, as one batch."""

    def batches(self) -> Iterator[pl.DataFrame]:
        """Every row but the empty ones: `line`, `fault` (what is wrong with its shape, or null), c0, c1..."""

    def direct(self, types: Sequence[str]) -> tuple[str, dict[str, Any]] | None:
        """A FROM clause that reads the file in place, with its values. None if DuckDB cannot."""


def cell_names(count: int) -> list[str]:
    return [f"c{position}" for position in range(count)]


def check_width(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{path} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Export only those you need.")


def without_empty_rows(batch: pl.DataFrame) -> pl.DataFrame:
    return batch.filter(pl.any_horizontal(pl.exclude("line").str.strip_chars() != ""))


@contextmanager
def scratch_database() -> Iterator[tuple[Database, Path]]:
    """A database and a folder for work that must leave nothing behind."""
    with tempfile.TemporaryDirectory() as folder, connect(ResourceBudget(*machine(), Path(folder))) as database:
        yield database, Path(folder)
