"""What the three file formats have in common: a header, and rows of cells that SQL can select from."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

import polars as pl

from features.engine.database import Database, ResourceBudget, connect, machine
from features.errors import InputError

MAX_COLUMNS = 2_000
SAMPLE_ROWS = 1_000
REJECTS = pl.Schema({"line": pl.Int64(), "column": pl.String(), "problem": pl.String(), "row": pl.String()})
Reject = tuple[int, str | None, str, str]


class Workspace(NamedTuple):
    """The database that is to read a file, and a folder for copies of it."""

    database: Database
    folder: Path


class Cells(Protocol):
    """A file's rows, not yet typed. SQL knows its columns by position, as c0, c1 and so on."""

    header: Sequence[str]
    delimiter: str | None

    @property
    def types(self) -> Sequence[str]:
        """The DuckDB type of each column."""

    @property
    def estimated_rows(self) -> int: ...

    def sample(self, count: int = SAMPLE_ROWS) -> pl.DataFrame:
        """The first well-shaped rows."""

    def direct(self, space: Workspace, types: Sequence[str]) -> str:
        """The fastest FROM clause. A query on it fails at any row that is out of the ordinary."""

    def numbered(self, space: Workspace, max_rejects: int) -> tuple[str, list[Reject]]:
        """A FROM clause of the well-shaped rows with their `line`, and the first of the others."""

    def joined(self, space: Workspace, paths: Sequence[Path]) -> str:
        """A FROM clause of several files that are shaped like this one, with `file`, the position in `paths`."""


def cell_names(count: int) -> list[str]:
    return [f"c{position}" for position in range(count)]


def check_width(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"{path} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Export only those you need.")


def unlike(paths: Sequence[Path]) -> InputError:
    return InputError(f"{paths[0]} and the {len(paths) - 1:,} files with it cannot be read as one table.")


@contextmanager
def scratch_database() -> Iterator[Workspace]:
    """For work that must leave nothing behind."""
    with tempfile.TemporaryDirectory() as folder, connect(ResourceBudget(*machine(), Path(folder))) as database:
        database.keep_row_order()
        yield Workspace(database, Path(folder))
