"""Opening a file: its format, its header, and where the wanted columns are."""

import gzip
from collections.abc import Hashable, Sequence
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
    # "." or ",", for a file that shows none itself.
    decimal_mark: str | None = None
    # The files after the first, where several are read as one.
    more_paths: tuple[Path, ...] = ()

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.path, *self.more_paths

    def __contains__(self, name: str) -> bool:
        return name in self.positions

    def having(self, columns: Sequence[Column]) -> "Table":
        """The same file, read for other columns."""
        positions = locate(self.path, self.cells.header, columns)
        return replace(self, columns=tuple(c for c in columns if c.name in positions), positions=positions)


def open_table(
    path: Path,
    columns: Sequence[Column],
    encoding: str | None = None,
    *,
    footer: str | None = None,
    decimal_mark: str | None = None,
) -> Table:
    """Reads no more than the top of the file, and refuses one that lacks a required column.

    If one of the last few lines contains `footer`, it and all after it are no rows.
    """
    return open_tables([path], columns, encoding, footer=footer, decimal_mark=decimal_mark)


def open_tables(
    paths: Sequence[Path],
    columns: Sequence[Column],
    encoding: str | None = None,
    *,
    footer: str | None = None,
    decimal_mark: str | None = None,
) -> Table:
    """Files of one `shape_of` as one table. A scan of several adds `file`, the position in `paths`.

    Anything doubtful in several files is an InputError that names no line: read them one by one then.
    """
    cells = open_cells(paths[0], columns, encoding, footer)
    return Table(paths[0], cells, (), {}, decimal_mark, tuple(paths[1:])).having(columns)


def shape_of(path: Path) -> Hashable | None:
    """Equal for files that can be read as one table. None for a file that must be read alone."""
    magic = _magic(path)
    if magic in (_PARQUET, _ZIP):
        return None
    gzipped = magic.startswith(b"\x1f\x8b")
    with gzip.open(path) if gzipped else path.open("rb") as file:
        return gzipped, file.readline(1 << 16)


def first_rows(table: Table, count: int) -> pl.DataFrame:
    """Up to `count` well-shaped rows as text, in columns c0, c1 and so on."""
    batches = []
    for batch in table.cells.batches():
        batches.append(batch.filter(pl.col("fault").is_null()).drop("line", "fault"))
        if sum(map(len, batches)) >= count:
            break
    rows = pl.concat(batches).head(count)
    return rows.with_columns(**dict.fromkeys(rows.select(cs.nested()).columns, pl.lit(None))).cast(pl.String)


def open_cells(path: Path, columns: Sequence[Column], encoding: str | None = None, footer: str | None = None) -> Cells:
    """The format is told by the first bytes, since names mislead. `columns` tell the header from titles above it."""
    magic = _magic(path)
    if magic == _PARQUET:
        return ParquetFile(path)
    if magic == _ZIP:
        return Workbook(path, columns)
    return TextFile(path, columns, gzipped=magic.startswith(b"\x1f\x8b"), encoding=encoding, footer=footer)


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
