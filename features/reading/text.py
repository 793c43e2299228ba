"""Delimited text, plain or gzipped, in any of the usual encodings and line ends."""

import csv
import glob
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

import charset_normalizer
import polars as pl

from features.errors import InputError
from features.reading.cells import HEADER_LINES, cell_names, check_width, scratch_database, without_empty_rows
from features.reading.columns import Column, header_matches

MAX_LINE = 2_000_000
HEAD, BLOCK = 1 << 16, 1 << 23
GZIP_RATIO = 4
_SPLIT = pl.Schema({"line": pl.Int64(), "fault": pl.String(), "cells": pl.List(pl.String)})

csv.field_size_limit(MAX_LINE)


class TextFile:
    def __init__(
        self, path: Path, columns: Sequence[Column], *, gzipped: bool, encoding: str | None, footer: str | None
    ) -> None:
        self.path, self.gzipped, self.stated_encoding = path, gzipped, encoding
        self.encoding = encoding or self._find_encoding(blocks=1)
        with self._text(self.encoding, errors="replace") as text:
            lines = self._lines(text.read(HEAD) + text.readline(MAX_LINE + 1), 1).to_list()
        filled = [at for at, line in enumerate(lines[:HEADER_LINES]) if line.strip()]
        if not filled:
            raise InputError(f"{path} is empty. Export it again, or remove it.")
        if "\0" in lines[filled[0]]:
            raise InputError(f"{path} is not a table that we can read. Save it as CSV, gzip, Parquet or xlsx.")
        pieces = {at: re.split("[,;\t|]", lines[at]) for at in filled}
        check_width(path, len(pieces[filled[0]]))
        at = max(filled, key=lambda at: header_matches(pieces[at], columns))
        self.delimiter: str | None = _find_delimiter(lines[at])
        rows = csv.reader(lines[at:], delimiter=self.delimiter, skipinitialspace=True)
        self.header: Sequence[str] = [cell.strip() for cell in next(rows)]
        self.skip = at + rows.line_num
        self.end = 1 << 62
        if footer:
            with self._text(self.encoding, errors="replace") as text:
                self.end = next((n for n, line in list(enumerate(text, 1))[-10:] if footer in line), self.end)
        self.types: Sequence[str] = ["VARCHAR"] * len(self.header)
        size = path.stat().st_size * (GZIP_RATIO if gzipped else 1)
        self.estimated_rows = size * len(lines) // sum(len(line) + 1 for line in lines)

    def sample(self) -> pl.DataFrame:
        return next(self._batches(self.encoding, HEAD, errors="replace"))

    def batches(self) -> Iterator[pl.DataFrame]:
        yield from self._batches(self.stated_encoding or self._find_encoding(blocks=None), BLOCK)

    def all_rows(self) -> list[list[str]]:
        """Every line, the header and what is above it included. Each is split alone, so no quote hides another."""
        with self._text(self.stated_encoding or self._find_encoding(blocks=None), "strict") as text:
            lines = self._lines(text.read(), 1)
        return [next(csv.reader([line], delimiter=str(self.delimiter), skipinitialspace=True)) for line in lines]

    def direct(self, types: Sequence[str]) -> tuple[str, dict[str, Any]] | None:
        if self.encoding != "utf_8" or self.skip != 1 or self.end < 1 << 62:
            return None
        options = {
            "path": glob.escape(str(self.path)),
            "delimiter": self.delimiter,
            "compression": "gzip" if self.gzipped else "none",
            "cell_types": dict(zip(cell_names(len(types)), types, strict=True)),
        }
        clause = f"""read_csv($path, columns = $cell_types, delim = $delimiter, compression = $compression,
            auto_detect = false, header = true, quote = '"', escape = '"', hive_partitioning = false,
            max_line_size = {MAX_LINE})"""
        return clause, options

    def _batches(self, encoding: str, size: int, errors: str = "strict") -> Iterator[pl.DataFrame]:
        with self._text(encoding, errors) as text:
            more = iter(partial(text.readline, MAX_LINE + 1), "")
            line = 1 + len(list(islice(more, self.skip)))
            while True:
                block = text.read(size) + next(more, "")
                lines = self._lines(block, line)
                rows, used = self._split_quoted(lines, more, line) if '"' in block else self._split(lines, line)
                yield self._spread(rows.filter(pl.col("line") < self.end))
                if len(block) < size:
                    return
                line += used

    def _lines(self, block: str, first: int) -> pl.Series:
        lines = pl.Series("cells", [block.removesuffix("\n")]).str.split("\n")[0]
        if len(too_long := (lines.str.len_bytes() > MAX_LINE).arg_true()):
            raise InputError(
                f"{self.path}, line {first + too_long[0]}: the line is longer than the limit of {MAX_LINE:,} bytes. "
                "Check that the file is a table with one row a line."
            )
        return lines

    def _split(self, lines: pl.Series, first: int) -> tuple[pl.DataFrame, int]:
        cells = lines.str.split(str(self.delimiter))
        rows = pl.select(line=pl.int_range(first, first + len(lines)), fault=pl.lit(None, pl.String), cells=cells)
        return rows, len(lines)

    def _split_quoted(self, lines: pl.Series, more: Iterator[str], first: int) -> tuple[pl.DataFrame, int]:
        """A quoted cell may hold line breaks, so the block's last row may take some `more` lines."""
        reader = csv.reader(
            chain(lines + "\n", more), delimiter=str(self.delimiter), skipinitialspace=True, strict=True
        )
        rows: list[tuple[int, str | None, list[str]]] = []
        while (at := reader.line_num) < len(lines):
            try:
                rows.append((first + at, None, next(reader)))
            except csv.Error:
                if reader.line_num > at + 1:
                    # No telling how many rows it swallowed, so it cannot be set aside as one.
                    where = f"{self.path}, line {first + at}"
                    raise InputError(f"{where}: a quote opens and is never closed. Close or remove it.") from None
                rows.append((first + at, 'a quote is out of place; inside quotes, write "" for one', [lines[at]]))
        return pl.DataFrame(rows, _SPLIT, orient="row"), reader.line_num

    def _spread(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One column a cell. Empty cells past the last column are only trailing separators, as they are to DuckDB."""
        width, cells = len(self.header), pl.col("cells").list
        if (rows["cells"].list.len() == width).all():
            fault = pl.col("fault")
        else:
            misshapen = (cells.len() < width) | (cells.slice(width).list.join("") != "")
            message = pl.format(f"the row has {{}} fields, but the header has {width}", cells.len())
            filled = cells.join("").str.strip_chars() != ""
            fault = pl.coalesce("fault", pl.when(misshapen & filled).then(message))
        spread = {name: cells.get(at, null_on_oob=True) for at, name in enumerate(cell_names(width))}
        return without_empty_rows(rows.select("line", fault, **spread))

    def _find_encoding(self, blocks: int | None) -> str:
        """Judged by the first block that is not plain ASCII, since only such a block can tell."""
        with self._bytes() as file:
            pieces = islice(iter(lambda: file.read(HEAD) + file.readline(HEAD), b""), blocks)
            block = next((piece for piece in pieces if not piece.isascii() or b"\0" in piece[:4]), b"")
        return _encoding_of(block)

    @contextmanager
    def _bytes(self) -> Iterator[IO[bytes]]:
        try:
            with gzip.open(self.path) if self.gzipped else self.path.open("rb") as file:
                yield file  # type: ignore[misc]
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise InputError(f"{self.path} is a damaged or unfinished gzip file. Copy it again.") from None
        except UnicodeError:
            raise InputError(f"{self.path} is not in one encoding throughout. Save it again as UTF-8.") from None

    @contextmanager
    def _text(self, encoding: str, errors: str) -> Iterator[IO[str]]:
        with self._bytes() as file:
            yield io.TextIOWrapper(file, "utf_8_sig" if encoding == "utf_8" else encoding, errors)


def _encoding_of(block: bytes) -> str:
    if b"\0" in block[:100]:
        evidence, candidates = block[: len(block) // 2 * 2], ["utf_16", "utf_16_le", "utf_16_be"]
    else:
        evidence = b"\n".join(line for line in block.splitlines() if not line.isascii())
        # An accent and the letter after it also spell a rare Chinese character, so lone accents rule GBK out.
        runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", evidence)]
        candidates = ["utf_8", "cp1252"] + ["gb18030"] * (2 * runs.count(1) < len(runs))
    matches = charset_normalizer.from_bytes(evidence, cp_isolation=candidates, threshold=10)
    names = [name for match in matches for name in match.could_be_from_charset]
    return "utf_8" if not names or "utf_8" in names else names[0]


@lru_cache(maxsize=64)
def _find_delimiter(header: str) -> str:
    """The header alone decides: titles and bad rows cannot mislead it, and daily files share one answer."""
    with scratch_database() as (database, folder):
        (folder / "header.csv").write_text((re.sub('"[^"]*"?', "name", header) + "\n") * 2, encoding="utf-8")
        sniff = "select Delimiter from sniff_csv($path, quote = '', comment = '', ignore_errors = true)"
        return database.row(sniff, path=str(folder / "header.csv"))["Delimiter"]
