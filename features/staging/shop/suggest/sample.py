"""The first rows of a shop's files, and what can be told from a column's values."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from pathlib import Path

import polars as pl

from features.errors import InputError
from features.reading import Column, Table, first_rows, header_key, open_table, optional, words
from features.reading.columns import header_matches, refuse_headerless
from features.staging.discovery import files_at
from features.staging.shop.ids import ROUNDED
from features.staging.shop.layouts import LAYOUTS, Layout, keys_of, recognise

FILES, ROWS, CELLS = 12, 60_000, 3_000_000
USUAL = {
    kind: names.split()
    for kind, names in tomllib.loads(Path(__file__).with_name("headers.toml").read_text(encoding="utf-8")).items()
}
_UNIT = re.compile(r"\s*(\(.*\)|\[.*\]|[ _](in[ _])?(usd|eur|gbp|inr|brl|cad|aud))\s*$", re.IGNORECASE)
_WITH_TAX = re.compile(r"\binc|\binkl|brutto|gross|ttc", re.IGNORECASE)
_NUMBER = (
    r"^[-\u2212+('\s]*(\p{Lu}{0,3}\p{Sc}|\p{L}{2,3}\.?)?[-\s]*"
    r"[.,]?\d[\d\s.,']*([eE][-+]?\d+)?(\p{Sc}|%|\p{L}{1,3})?[-)]?$"
)


def _landmark(key: str, *kinds: str) -> Column:
    theirs = [name for layout in LAYOUTS.values() for name in layout.columns.get(key, ())]
    return Column(key, "text", (key, *(name for kind in kinds for name in USUAL[kind]), *theirs))


# These tell a table from other files, and its header from titles.
_LANDMARKS = [_landmark("user", "customer_id", "user_id", "email", "customer_name"), _landmark("time", "time")]


@dataclass(frozen=True)
class Sample:
    layout: Layout | None
    tables: list[Table]
    # As text under their headers, with null for blank.
    rows: pl.DataFrame
    # For each row, its position in `tables`.
    files: pl.Series
    # The headers that only some of the files have.
    uneven: list[str]

    def present(self, names: Iterable[str]) -> list[str]:
        """The headers that go by these names, best first."""
        spellings = self._spellings
        found: list[str] = []
        for key in map(_unaccented, map(header_key, names)):
            matches = [header for header, keys in spellings.items() if key in keys]
            matches.sort(key=lambda header: (spellings[header].index(key), bool(_WITH_TAX.search(header))))
            found += matches[:1]
        return list(dict.fromkeys(found))

    def filled(self, names: Iterable[str]) -> list[str]:
        return [header for header in self.present(names) if self.rows[header].count()]

    def usual(self, *kinds: str) -> list[str]:
        """The columns that have values and a header of these kinds in headers.toml."""
        return self.filled(name for kind in kinds for name in USUAL[kind])

    def values(self, header: str) -> list[str]:
        return sorted(self.rows[header].drop_nulls().unique())

    def share(self, header: str, pattern: str) -> float:
        """Of the filled cells, those that match."""
        cells = self.rows[header].drop_nulls()
        return int(cells.str.contains(pattern).sum()) / max(len(cells), 1)

    def is_rounded(self, header: str) -> bool:
        return self.share(header, ROUNDED) > 0

    def is_numeric(self, header: str) -> bool:
        """A few other cells do not count: `check` names them, where leaving the column out would hide them."""
        return self.share(header, _NUMBER) > 0.5

    def numbers(self, header: str) -> pl.Series:
        """Read roughly, and without a sign: good enough to compare columns, which is all that they are for."""
        digits = self.rows[header].str.replace_all(r"[^\d.,]", "").str.strip_chars_end(".,")
        mark = "," if digits.str.contains(r",\d\d?$").any() else "."
        return digits.str.replace_all(rf"[^\d{mark}]", "").str.replace(",", ".").cast(pl.Float64, strict=False)

    def is_negative(self, header: str) -> pl.Series:
        return self.rows[header].str.contains("[-\u2212(]").fill_null(False)

    def groups(self, *headers: str | None) -> pl.Series:
        """Equal for the rows of one file that agree in these columns."""
        cells = [self.rows[header].alias(f"c{at}") for at, header in enumerate(headers) if header]
        return pl.DataFrame([self.files, *cells]).hash_rows().alias("group")

    def fitting(self, choices: Iterable[dict[str, list[str]]]) -> pl.Series:
        """Whether each row fits one of these choices of `keep_rows`."""

        def fits(name: str, kept: list[str]) -> pl.Series:
            cells = self.rows[self.present([name])[0]]
            return cells.fill_null("").str.to_lowercase().is_in([*map(str.lower, kept)]) | (
                cells.is_not_null() & ("*" in kept)
            )

        return pl.select(
            pl.any_horizontal(pl.all_horizontal(starmap(fits, one.items())) for one in choices)
        ).to_series()

    def only(self, rows: pl.Series) -> "Sample":
        return replace(self, rows=self.rows.filter(rows), files=self.files.filter(rows))

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        # A platform's "Quantity (- Refund)" is not its "Quantity".
        bare = {header: header if self.layout else _UNIT.sub("", header) for header in self.rows.columns}
        return {header: [*map(_unaccented, (*keys_of(header), header_key(bare[header])))] for header in bare}


def read_sample(path: Path) -> Sample:
    """Of a folder or glob, files from first to last, and the columns that they share."""
    if not (files := files_at(path, _LANDMARKS)):
        raise InputError(f"No file is at {path}. Check the path.")
    chosen = dict.fromkeys(files[step * (len(files) - 1) // (FILES - 1)] for step in range(FILES))
    tables = [_opened(file) for file in chosen]
    frames = [_cells(table, min(ROWS, CELLS // len(table.cells.header)) // len(tables)) for table in tables]
    # A list of customers or products may lie among the exports.
    typical = max(frames, key=lambda frame: sum(_is_like(frame, other) for other in frames))
    alike = [(table, frame) for table, frame in zip(tables, frames, strict=True) if _is_like(typical, frame)]
    shared = {key: column.name for key, column in typical.items() if all(key in frame for _, frame in alike)}
    parts = [pl.DataFrame({header: frame[key] for key, header in shared.items()}) for _, frame in alike]
    if not sum(part.height for part in parts):
        raise InputError(f"{path} has a header and no rows. Give an export with orders in it: their values matter too.")
    numbers = pl.Series("file", [at for at, part in enumerate(parts) for _ in range(part.height)], pl.Int32)
    uneven = sorted({column.name for _, frame in alike for key, column in frame.items() if key not in shared})
    return Sample(recognise(tuple(shared.values())), [table for table, _ in alike], pl.concat(parts), numbers, uneven)


def _opened(file: Path) -> Table:
    table = open_table(file, optional(*_LANDMARKS))
    if layout := recognise(tuple(table.cells.header)):
        return open_table(file, optional(*_LANDMARKS), footer=layout.footer) if layout.footer else table
    if not header_matches(table.cells.header, _LANDMARKS):
        refuse_headerless(file, table.cells.header, _LANDMARKS)
    return table


def _cells(table: Table, count: int) -> dict[tuple[str, int], pl.Series]:
    """Each column by its header's key, which the files share even if their spelling differs."""
    rows, cells = first_rows(table, count), {}
    keys = [header_key(header) for header in table.cells.header]
    for at, header in enumerate(table.cells.header):
        # Polars would take * and ^...$ for patterns.
        if not re.fullmatch(r"|\*|\^.*\$", header) and header not in table.cells.header[:at]:
            text = rows[f"c{at}"].str.strip_chars().alias(header)
            is_blank = text.str.to_lowercase().is_in(["", *words.BLANK])
            cells[keys[at], keys[:at].count(keys[at])] = text.set(is_blank.fill_null(False), None)
    return cells


def _is_like(one: dict[tuple[str, int], pl.Series], other: dict[tuple[str, int], pl.Series]) -> bool:
    return 2 * len(one.keys() & other.keys()) > len(one)


def _unaccented(key: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", key))
