"""Tells the good records of delimited text from the others, so that DuckDB is given only rows that it can parse.

DuckDB's own `store_rejects` will not do. It passes over the rows after an unclosed quote without a word, counts
records where a message needs lines, and holds a kilobyte for every field that a short row lacks.
"""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from features.errors import InputError
from features.reading.cells import Reject

MAX_LINE = 2_000_000
_INSIDE_QUOTES = '(?:[^"]|"")*'
_RECORD = pl.col("record")

csv.field_size_limit(2 * MAX_LINE)


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    width: int

    def split(self, texts: pl.Series) -> pl.Series:
        """Each text as a list of records: its lines, except that a quoted cell may hold line breaks."""
        texts = texts.str.strip_suffix("\n")
        if not texts.str.contains('"', literal=True).any():
            return texts.str.split("\n")
        rest = f"[^{self.delimiter}\n]*"
        field = f'(?: ?"{_INSIDE_QUOTES}(?:"{rest}|$)|{rest})'
        records = (texts + "\n").str.extract_all(f"{field}(?:[{self.delimiter}]{field})*\n?")
        return records.list.eval(pl.element().str.strip_suffix("\n"))

    def judge(self, records: pl.DataFrame) -> pl.DataFrame:
        """Drops the empty rows and adds `is_good`. Empty cells past the last column are only trailing separators."""
        mark = self.delimiter
        field = f'(?: ?"{_INSIDE_QUOTES}" *|(?:[^{mark}" ]| [^{mark}"])[^{mark}]*| ?)'
        row = f'^{field}(?:[{mark}]{field}){{{self.width - 1}}}(?:[{mark}](?:"")?)*$'
        filled = records.filter(~_RECORD.str.contains(rf'^(?:[\s{mark}]|" *")*$'))
        if mark == "\t":
            # Many tab-separated files know no quoting, so a quote that is out of place there is only text.
            plain = rf"^[^\t\n]*(?:\t[^\t\n]*){{{self.width - 1}}}$"
            quoted = '"' + _RECORD.str.replace_all('"', '""').str.replace_all("\t", '"\t"') + '"'
            is_unquoted = ~_RECORD.str.contains(row) & _RECORD.str.contains(plain)
            filled = filled.with_columns(record=pl.when(is_unquoted).then(quoted).otherwise(_RECORD))
        return filled.with_columns(is_good=_RECORD.str.contains(row))

    def numbered(self, path: Path, blocks: Iterable[str], line: int) -> Iterator[pl.DataFrame]:
        """`line, record, is_good` for text that starts on `line`."""
        unfinished = ""
        for block in blocks:
            records = self.split(pl.Series("record", [unfinished + block]))[0]
            spans = records.str.count_matches("\n", literal=True).cast(pl.Int64) + 1
            rows = pl.DataFrame({"line": line + spans.cum_sum() - spans, "record": records})
            for at, record in rows.filter(_RECORD.str.len_bytes() > MAX_LINE).iter_rows():
                raise unclosed(path, at) if "\n" in record else too_long(path, at)
            # The block may end inside a quoted cell.
            line, unfinished = rows["line"][-1], records[-1] + "\n"
            yield self.judge(rows[:-1])
        yield self.judge(pl.DataFrame({"line": [line], "record": [unfinished[:-1]]}))

    def cells(self, record: str) -> list[str] | None:
        """None if a quote is out of place."""
        try:
            return next(csv.reader([record], delimiter=self.delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return None

    def explain(self, path: Path, line: int, record: str) -> Reject:
        cells = self.cells(record)
        if cells is None and "\n" in record:
            # No telling how many rows it swallowed, so it cannot be set aside as one.
            raise unclosed(path, line)
        if cells is None or len(cells) == self.width:
            return line, None, 'a quote is out of place; inside quotes, write "" for one', record
        if len(cells) == 1 and self.delimiter in cells[0]:
            return line, None, "the line is quoted whole, as one cell", record
        return line, None, f"the row has {len(cells)} fields, but the header has {self.width}", record


def too_long(path: Path, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: the line is longer than the limit of {MAX_LINE:,} bytes. "
        "Check that the file is a table with one row a line."
    )


def unclosed(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: a quote opens and is never closed. Close or remove it.")
