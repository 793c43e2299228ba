"""Opening a file: its format, its header, and where the wanted columns are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
import polars.selectors as cs

from features.errors import InputError
from features.reading.cells import Cells
from features.reading.columns import Column, locate
from features.reading.parquet import ParquetFile
from features.reading.text import TextFile
from features.reading.workbook import Workbook, load_sheets

_PARQUET, _ZIP = b"PAR1", b"PK\x03\x04"


@dataclass(frozen=True)
class Table:
    """A file whose header has been read, and the wanted columns that it has."""

    path: Path
    cells: Cells
    columns: tuple[Column, ...]
    positions: dict[str, int]

    def __contains__(self, name: str) -> bool:
        return name in self.positions

    def having(self, columns: Sequence[Column]) -> "Table":
        """The same file, read for other columns."""
        positions = locate(self.path, self.cells.header, columns)
        return replace(self, columns=tuple(c for c in columns if c.name in positions), positions=positions)


def open_table(path: Path, columns: Sequence[Column], encoding: str | None = None) -> Table:
    """Reads no more than the top of the file, and refuses one that lacks a required column."""
    return Table(path, open_cells(path, columns, encoding), (), {}).having(columns)


def open_cells(path: Path, columns: Sequence[Column], encoding: str | None = None) -> Cells:
    """The format is told by the first bytes, since names mislead. `columns` tell the header from titles above it."""
    magic = _magic(path)
    if magic == _PARQUET:
        return ParquetFile(path)
    if magic == _ZIP:
        return Workbook(path, columns)
    return TextFile(path, columns, gzipped=magic.startswith(b"\x1f\x8b"), encoding=encoding)


def read_every_row(path: Path, columns: Sequence[Column]) -> list[pl.Series]:
    """For each sheet, each row as a list of text. Nothing is taken for a title or a header."""
    as_lists = pl.concat_list(pl.all().cast(pl.String))
    if _magic(path) == _ZIP:
        return [sheet.select(as_lists).to_series() for sheet in load_sheets(path, path.stat().st_ctime_ns).values()]
    cells = open_cells(path, columns)
    if isinstance(cells, TextFile):
        return [pl.Series(cells.all_rows(), dtype=pl.List(pl.String))]
    rows = pl.concat(cells.batches()).drop("line", "fault")
    rows = rows.with_columns(**dict.fromkeys(rows.select(cs.nested()).columns, pl.lit("")))
    return [pl.concat([pl.Series([list(cells.header)]), rows.select(as_lists).to_series()])]


def _magic(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
