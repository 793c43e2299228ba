"""Delimited text, plain or gzipped. DuckDB parses it: in place if it is clean UTF-8, and otherwise from a copy."""

import csv
import glob
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

import polars as pl

from features.errors import InputError
from features.reading import layout
from features.reading.cells import MAX_COLUMNS, SAMPLE_ROWS, Reject, Workspace, cell_names, check_width, unlike
from features.reading.columns import Column, header_matches
from features.reading.decoding import HEAD, find_encoding, is_utf_8, open_text
from features.reading.records import MAX_LINE, Dialect, too_long, unclosed

BLOCK = 1 << 22
GZIP_RATIO = 4
# Of separators that a header has equally often, the first is the least likely to be part of a name.
DELIMITERS = "\t;|,"


class TextFile:
    def __init__(
        self, path: Path, columns: Sequence[Column], *, gzipped: bool, encoding: str | None, footer: str | None
    ) -> None:
        self.path, self.gzipped, self.stated_encoding, self.footer = path, gzipped, encoding, footer
        lines = _top_lines(path, encoding or find_encoding(path, top_only=True))
        layout.refuse_markup(path, "".join(lines))
        at, delimiter = _find_header(path, lines, columns)
        reader = csv.reader(lines[at:], delimiter=delimiter, skipinitialspace=True)
        self.header: Sequence[str] = [cell.strip() for cell in next(reader)]
        check_width(path, len(self.header))
        self.top = lines[: at + reader.line_num]
        self.dialect = Dialect(delimiter, len(self.header))
        if reader.line_num > 1 and self.dialect.cells("".join(self.top[at:])) is None:
            raise unclosed(path, at + 1)
        rows = [_split(line, delimiter) for line in lines]
        layout.refuse_joined_cells(path, self.header, rows[len(self.top) :], columns)
        layout.refuse_rows_above(path, rows, at)
        self.delimiter: str | None = delimiter
        self.types = ["VARCHAR"] * len(self.header)
        size = path.stat().st_size * (GZIP_RATIO if gzipped else 1)
        self.estimated_rows = size * len(lines) // sum(map(len, lines))

    @cached_property
    def encoding(self) -> str:
        """Looking through a gzip file costs as much as reading it, so its top must do until a read fails."""
        return self.stated_encoding or find_encoding(self.path, top_only=self.gzipped)

    def sample(self, count: int = SAMPLE_ROWS) -> pl.DataFrame:
        width, rows = len(self.header), []
        lines = (
            line for block in self._blocks(self.path, self.encoding, HEAD, "replace") for line in io.StringIO(block)
        )
        with suppress(csv.Error):
            reader = csv.reader(lines, delimiter=self.dialect.delimiter, skipinitialspace=True)
            for row in islice((row for row in reader if "".join(row).strip()), 2 * count):
                if len(row) >= width and not any(row[width:]):
                    rows.append(row[:width])
                if len(rows) == count:
                    break
        return pl.DataFrame(rows, dict.fromkeys(cell_names(width), pl.String), orient="row")

    def direct(self, space: Workspace, types: Sequence[str]) -> str:
        if is_utf_8(self.encoding) and len(self.top) == 1 and not self.footer:
            return self._read_csv(space, self.path, types)
        if not (copy := space.folder / "decoded.csv").exists():
            with copy.open("w", encoding="utf-8", newline="") as file:
                file.writelines(self._blocks(self.path, self.encoding, HEAD))
        return self._read_csv(space, copy, types)

    def numbered(self, space: Workspace, max_rejects: int) -> tuple[str, list[Reject]]:
        (space.folder / "decoded.csv").unlink(missing_ok=True)
        rejects: list[Reject] = []

        def good_rows() -> Iterator[pl.DataFrame]:
            for rows in self.dialect.numbered(self.path, self._whole(self.path), len(self.top) + 1):
                bad = rows.filter(~pl.col("is_good")).head(max_rejects - len(rejects))
                rejects.extend(self.dialect.explain(self.path, line, record) for line, record, _ in bad.iter_rows())
                yield rows.filter("is_good")

        return self._labelled(space, good_rows(), "line"), rejects

    def joined(self, space: Workspace, paths: Sequence[Path]) -> str:
        records = self.dialect.split(pl.Series("record", ["".join(self._whole(path)) for path in paths]))
        rows = self.dialect.judge(records.to_frame().with_row_index("file").explode("record"))
        if not rows["is_good"].all():
            raise unlike(paths)
        return self._labelled(space, [rows], "file")

    def _whole(self, path: Path) -> Iterator[str]:
        return self._blocks(path, self.stated_encoding or find_encoding(path), BLOCK)

    def _blocks(self, path: Path, encoding: str, size: int, errors: str = "strict") -> Iterator[str]:
        """The text between the header and the footer, in whole lines."""
        with open_text(path, encoding, errors) as text:
            if list(islice(text, len(self.top))) != self.top:
                raise InputError(f"{path} does not start as {self.path} did when its header was read.")
            block = ""
            # The last block is never short, so that the footer is all in it.
            while len(following := text.read(size) + text.readline(MAX_LINE + 1)) >= size:
                if block:
                    yield block
                block = following
            block += following
        if self.footer:
            lines = block.rstrip().rsplit("\n", layout.FOOTER_LINES)
            block = "\n".join(lines[: layout.count_above_footer(lines, self.footer)])
        yield block

    def _labelled(self, space: Workspace, batches: Iterable[pl.DataFrame], label: str) -> str:
        """Copies the records, each with its `label` as one more cell in front."""
        copy, has_breaks = space.folder / "labelled.csv", False
        with copy.open("wb") as file:
            for rows in batches:
                has_breaks |= rows["record"].str.contains("\n", literal=True).any()
                rows = rows.select(label, "record")
                rows.write_csv(file, include_header=False, separator=self.dialect.delimiter, quote_style="never")
        # Each thread has to guess where its first row starts, which line breaks in cells can defeat.
        return self._read_csv(space, copy, self.types, {label: "BIGINT"}, parallel=not has_breaks)

    def _read_csv(
        self,
        space: Workspace,
        path: Path,
        types: Sequence[str],
        label: dict[str, str] | None = None,
        *,
        parallel: bool = True,
    ) -> str:
        space.database.values |= {
            "path": glob.escape(str(path)),
            "delimiter": self.delimiter,
            "compression": "gzip" if self.gzipped and path == self.path else "none",
            "cell_types": (label or {}) | dict(zip(cell_names(len(types)), types, strict=True)),
        }
        return f"""read_csv($path, columns = $cell_types, delim = $delimiter, compression = $compression,
            auto_detect = false, header = {path == self.path}, quote = '"', escape = '"', hive_partitioning = false,
            max_line_size = {MAX_LINE + 20 * bool(label)}, parallel = {parallel})"""


def split_every_line(path: Path, columns: Sequence[Column]) -> pl.Series:
    """Every line as a list of cells, titles and header included. Each is split alone, so no quote hides another."""
    encoding = find_encoding(path)
    _, mark = _find_header(path, _top_lines(path, encoding), columns)
    with open_text(path, encoding) as text:
        lines = pl.Series([text.read().removesuffix("\n")]).str.split("\n")[0]
    start = f'[{mark}] *(?:"((?:[^"]|"")*)"?)?'
    cells = (mark + lines).str.extract_all(f"{start}[^{mark}]*")
    return cells.list.eval(pl.element().str.replace(f"^{start}", "${1}").str.replace_all('""', '"', literal=True))


def _top_lines(path: Path, encoding: str) -> list[str]:
    lines: list[str] = []
    with open_text(path, encoding, errors="replace") as text:
        while len(lines) < layout.HEADER_LINES and (line := text.readline(MAX_LINE + 1)):
            lines.append(line)
            if len(line) > MAX_LINE:
                break
    return lines


def _find_header(path: Path, lines: Sequence[str], columns: Sequence[Column]) -> tuple[int, str]:
    """Its position and its separator. The header alone decides that, so titles and bad rows cannot mislead."""
    if lines and len(lines[-1]) > MAX_LINE:
        raise too_long(path, len(lines))
    rows = [re.split(f"[{DELIMITERS}]", line, maxsplit=2 * MAX_COLUMNS) for line in lines]
    if not layout.has_cells(rows):
        raise InputError(f"{path} is empty. Export it again, or remove it.")
    at, _ = layout.find_header(rows, columns)
    if "\0" in "".join(lines[: at + 1]):
        raise InputError(f"{path} is not a table that we can read. Save it as CSV, gzip, Parquet or xlsx.")
    unquoted = re.sub('"[^"]*"', "", lines[at])
    splits = {mark: _split(lines[at], mark) for mark in DELIMITERS if mark in unquoted}
    return at, max(splits, key=lambda mark: (header_matches(splits[mark], columns), len(splits[mark])), default=",")


def _split(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
