"""Opening a file: its format, its header, and where the wanted columns are."""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
import polars.selectors as cs

from features.errors import InputError
from features.reading.cells import Cells
from features.reading.columns import Column, Kind, locate
from features.reading.decoding import GZIP, HEAD, open_bytes
from features.reading.parquet import ParquetFile
from features.reading.text import TextFile, split_every_line
from features.reading.workbook import Workbook, load_sheets

_PARQUET, _ZIP, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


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

    @property
    def has_money(self) -> bool:
        return any(column.kind == "money" for column in self.columns)

    def text_cells(self, *kinds: Kind) -> list[str]:
        """The SQL names of the columns of these kinds that the file holds as text."""
        positions = sorted({self.positions[column.name] for column in self.columns if column.kind in kinds})
        return [f"c{at}" for at in positions if self.cells.types[at] == "VARCHAR"]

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
    with suppress(InputError):
        magic = _magic(path)
        if magic == _PARQUET:
            return ParquetFile(path).schema.remove_metadata().serialize().to_pybytes()
        if magic not in (_ZIP, _OLD_EXCEL):
            with open_bytes(path) as file:
                return magic.startswith(GZIP), re.split(b"[\r\n]", file.readline(HEAD), maxsplit=1)[0]
    return None


def first_rows(table: Table, count: int) -> pl.DataFrame:
    """Up to `count` well-shaped rows as text, in columns c0, c1 and so on."""
    return _as_text(table.cells.sample(count))


def open_cells(path: Path, columns: Sequence[Column], encoding: str | None = None, footer: str | None = None) -> Cells:
    """The format is told by the first bytes, since names mislead. `columns` tell the header from titles above it."""
    magic = _magic(path)
    if magic == _PARQUET:
        return ParquetFile(path)
    if magic == _ZIP:
        return Workbook(path, columns, footer)
    if magic == _OLD_EXCEL:
        raise InputError(
            f"{path} is an old binary .xls workbook, or one with a password, which we do not read. "
            "Save it as xlsx or CSV."
        )
    return TextFile(path, columns, gzipped=magic.startswith(GZIP), encoding=encoding, footer=footer)


def read_every_row(path: Path, columns: Sequence[Column]) -> list[pl.Series]:
    """For each sheet, each row as a list of text. Nothing is taken for a title or a header."""
    magic = _magic(path)
    if magic == _ZIP:
        sheets = list(load_sheets(path, path.stat().st_ctime_ns).values())
    elif magic in (_PARQUET, _OLD_EXCEL):
        cells = open_cells(path, columns)
        rows = _as_text(cells.sample(cells.estimated_rows))
        sheets = [pl.concat([pl.DataFrame([cells.header], rows.schema, orient="row"), rows])]
    else:
        return [split_every_line(path, columns)]
    return [sheet.select(pl.concat_list(pl.all())).to_series() for sheet in sheets]


def _as_text(rows: pl.DataFrame) -> pl.DataFrame:
    unprintable = rows.select(cs.nested() | cs.binary() | cs.duration()).columns
    return rows.with_columns(**dict.fromkeys(unprintable, pl.lit(None))).cast(pl.String)


def _magic(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
