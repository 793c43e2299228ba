"""Excel workbooks, read whole as text."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import fastexcel
import polars as pl

from features.errors import InputError
from features.reading.cells import HEADER_LINES, cell_names, check_width, without_empty_rows
from features.reading.columns import Column, header_matches

MAX_UNPACKED = 500_000_000
MAX_CELLS = 20_000_000


class Workbook:
    delimiter: str | None = None

    def __init__(self, path: Path, columns: Sequence[Column]) -> None:
        sheets = load_sheets(path, path.stat().st_ctime_ns)
        if not sheets:
            raise InputError(f"{path} is empty. Export it again, or remove it.")
        scores = {
            (name, at): header_matches(row, columns)
            for name, sheet in sheets.items()
            for at, row in enumerate(sheet.head(HEADER_LINES).iter_rows())
            if any(row)
        }
        (name, at), best = max(scores.items(), key=lambda scored: scored[1])
        if best and len(rivals := {sheet for (sheet, _), score in scores.items() if score == best}) > 1:
            names = ", ".join(sorted(rivals))
            raise InputError(f"{path} has the table on several sheets ({names}). Save each as a file of its own.")
        self.header: Sequence[str] = [(cell or "").strip() for cell in sheets[name].row(at)]
        self.types: Sequence[str] = ["VARCHAR"] * len(self.header)
        rows = sheets[name].select(pl.int_range(1, pl.len() + 1).alias("line"), pl.all())
        self.rows = without_empty_rows(rows[at + 1 :].with_columns(fault=pl.lit(None, pl.String)))
        self.estimated_rows = self.rows.height

    def sample(self) -> pl.DataFrame:
        return self.rows.head(1_000)

    def batches(self) -> Iterator[pl.DataFrame]:
        yield self.rows

    def direct(self, types: Sequence[str]) -> None:
        return None


@lru_cache(maxsize=1)
def load_sheets(path: Path, changed: int) -> dict[str, pl.DataFrame]:
    """The sheets that hold anything. Remembered, because a header cannot be checked without reading them whole."""
    try:
        _check_size(path)
        book = fastexcel.read_excel(path)
        sheets = [book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names]
        frames = {sheet.name: sheet.to_polars() for sheet in sheets if sheet.height}
    except (zipfile.BadZipFile, fastexcel.FastExcelError):
        raise InputError(f"{path} is a zip archive or a damaged workbook. Unpack it, or save it as CSV.") from None
    return {name: pl.DataFrame(frame.get_columns(), cell_names(frame.width)) for name, frame in frames.items()}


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
