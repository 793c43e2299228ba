"""Excel workbooks, read whole as text."""

import re
import zipfile
from collections.abc import Sequence
from copy import copy
from functools import lru_cache
from pathlib import Path
from typing import Literal

import fastexcel
import polars as pl

from features.errors import InputError
from features.reading import layout
from features.reading.cells import SAMPLE_ROWS, Reject, Workspace, cell_names, check_width, unlike
from features.reading.columns import Column

MAX_UNPACKED = 500_000_000
MAX_CELLS = 20_000_000
_FRACTION = r"^-?\d+\.\d+$"


class Workbook:
    delimiter: str | None = None

    def __init__(self, path: Path, columns: Sequence[Column], footer: str | None) -> None:
        sheets = load_sheets(path, path.stat().st_ctime_ns)
        tops = {name: sheet.head(layout.HEADER_LINES).fill_null("").rows() for name, sheet in sheets.items()}
        found = {name: layout.find_header(rows, columns) for name, rows in tops.items() if layout.has_cells(rows)}
        if not found:
            raise InputError(f"{path} is empty. Export it again, or remove it.")
        self.path, self.sheet = path, max(found, key=lambda name: found[name][1])
        (at, best), top = found[self.sheet], tops[self.sheet]
        if best and len(rivals := [name for name, (_, score) in found.items() if score == best]) > 1:
            names = ", ".join(sorted(rivals))
            raise InputError(f"{path} has the table on several sheets ({names}). Save each as a file of its own.")
        layout.refuse_joined_cells(path, top[at], top[at + 1 :], columns)
        layout.refuse_rows_above(path, top, at)
        self.header: Sequence[str] = [cell.strip() for cell in top[at]]
        self.types = ["VARCHAR"] * len(self.header)
        rows = sheets[self.sheet].with_row_index("line", 1).cast({"line": pl.Int64})[at + 1 :]
        self.rows = rows.filter(pl.any_horizontal(pl.exclude("line").str.strip_chars() != ""))
        if footer:
            last = self.rows.tail(layout.FOOTER_LINES).drop("line").fill_null("").rows()
            kept = layout.count_above_footer([",".join(row) for row in last], footer)
            self.rows = self.rows.head(self.rows.height - len(last) + kept)
        self.estimated_rows = self.rows.height

    def sample(self, count: int = SAMPLE_ROWS) -> pl.DataFrame:
        return self.rows.head(count).drop("line")

    def direct(self, space: Workspace, types: Sequence[str]) -> str:
        return self.numbered(space, 0)[0]

    def numbered(self, space: Workspace, max_rejects: int) -> tuple[str, list[Reject]]:
        space.database.connection.register("sheet_rows", self.rows.to_arrow())
        return "sheet_rows", []

    def joined(self, space: Workspace, paths: Sequence[Path]) -> str:
        raise unlike(paths)

    def with_exact_numbers(self, names: Sequence[str]) -> "Workbook":
        """A numeric cell 4.125 becomes 4.125e0, which has one reading and says nothing of how text cells are meant."""
        exact = copy(self)
        if names := [name for name in names if self.rows[name].str.contains(_FRACTION).any()]:
            # Text has no truth value, so this tells the numeric cells from it.
            truths = _load(fastexcel.read_excel(self.path), self.sheet, "boolean")[self.rows["line"] - 1]
            exact.rows = self.rows.with_columns(
                pl.when(truths[name].is_null()).then(name).otherwise(pl.col(name).str.replace(_FRACTION, "${0}e0"))
                for name in names
            )
        return exact


@lru_cache(maxsize=1)
def load_sheets(path: Path, changed: int) -> dict[str, pl.DataFrame]:
    """The sheets that hold anything. Remembered, because a header cannot be checked without reading them whole."""
    try:
        _check_size(path)
        book = fastexcel.read_excel(path)
        sheets = {name: _load(book, name, "string") for name in book.sheet_names}
    except (zipfile.BadZipFile, fastexcel.FastExcelError):
        raise InputError(f"{path} is a zip archive or a damaged workbook. Unpack it, or save it as CSV.") from None
    return {name: sheet for name, sheet in sheets.items() if sheet.height}


def _load(book: fastexcel.ExcelReader, name: str, kind: Literal["string", "boolean"]) -> pl.DataFrame:
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)
    return pl.DataFrame(sheet.to_polars().get_columns(), cell_names(sheet.width)) if sheet.height else pl.DataFrame()


def _check_size(path: Path) -> None:
    """A sheet is held as a full rectangle, so one stray cell far away costs as much as a filled sheet."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"{path} unpacks to more than the limit of {MAX_UNPACKED // 10**6} MB. Save it as CSV.")
        for name in filter(re.compile(r"xl/worksheets/[^/]*\.xml").fullmatch, archive.namelist()):
            width = height = 0
            with archive.open(name) as sheet:
                while block := sheet.read(1 << 22):
                    letters = set(re.findall(rb' r="([A-Z]{1,3})\d', block))
                    width = max([width, *map(_column_number, letters)])
                    height = max([height, *map(int, re.findall(rb' r="(\d{1,9})"', block))])
            check_width(path, width)
            if width * height > MAX_CELLS:
                raise InputError(f"{path} spans more than the limit of {MAX_CELLS:,} cells. Save it as CSV.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
