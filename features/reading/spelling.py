"""How one file writes its dates and decimals. Only evidence decides: what could be read two ways is refused."""

import re
from collections.abc import Iterable
from datetime import datetime
from itertools import chain

import polars as pl

from features.errors import InputError
from features.reading.columns import Column
from features.reading.opening import Table

ISO, UNIX = "iso", "unix"
TIME_OF_DAY = r"[ T,]+\d{1,2}:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?$"
# 1.234 and 1,234 are a thousand or so in one country and one or so in the next.
TWO_WAY_NUMBER = r"^\D?\D?[1-9]\d{0,2}[.,]\d{3}(\s?[$€£¥])?$"

_PATTERNS = {ISO: r"\d{4}[-/]\d\d?[-/]\d\d?([ T].*)?", UNIX: r"\d{9,10}(\d{3})?(\.\d+)?"}
_ORDERS = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%m %d", "%d %m", "%d %b %Y", "%d %b %y")
_FORMATS = (
    *_PATTERNS,
    *(order.replace(" ", separator) for order in _ORDERS for separator in "/-."),
    *("%Y.%m.%d", "%Y%m%d", "%m%d", "%Y年%m月%d日"),
    *(order.replace("%b", month) for order in ("%d %b %Y", "%b %d, %Y", "%b %d %Y") for month in ("%b", "%B")),
)


class UnclearDates(InputError):
    """The dates fit each of several `formats`, or lack a year."""

    def __init__(self, message: str, formats: list[str]) -> None:
        super().__init__(message)
        self.formats = formats

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return InputError, (str(self),)


class UnclearNumbers(InputError):
    """A number such as 1.200 can be read two ways, and nothing tells which."""


def shown_decimal_mark(table: Table) -> str:
    """The decimal mark that the file's own numbers show, or ""."""
    names = [f"c{table.positions[c.name]}" for c in table.columns if c.kind in ("integer", "number", "money")]
    rows = pl.concat(table.cells.batches())
    texts = pl.concat([pl.Series([], dtype=pl.String), *(rows[n] for n in names if rows[n].dtype == pl.String)])
    clear = texts.filter(~texts.str.strip_chars().str.contains(TWO_WAY_NUMBER))
    marks = set(clear.str.extract(r"([.,])\d+\D*$").drop_nulls())
    return marks.pop() if len(marks) == 1 else ""


def has_year(time_format: str) -> bool:
    return time_format in _PATTERNS or bool(re.search("%-?[YyGcx]", time_format))


def find_time_format(table: Table, column: Column, sample: pl.DataFrame) -> str:
    """The stated format, or else the only one that fits, reading as far into the file as it takes to tell."""
    at = table.positions[column.name]
    where = f"{table.path}, column {table.cells.header[at]!r}"
    formats = [column.time_format] if column.time_format else _fitting(table, f"c{at}", sample)
    if len(formats) > 1:
        choices = " or ".join(f'time_format = "{time_format}"' for time_format in formats)
        raise UnclearDates(f"{where}: the order of day and month is ambiguous. Under [events], set {choices}.", formats)
    if not has_year(formats[0]) and column.year is None:
        raise UnclearDates(f"{where}: the dates have no year. Under [events], set one, as in year = 2024.", formats)
    return formats[0]


def find_decimal_mark(table: Table, sample: pl.DataFrame) -> str:
    """The mark that is decimal in a number such as 1.234, or "" where the file's other numbers do not tell."""
    names = [f"c{table.positions[c.name]}" for c in table.columns if c.kind in ("integer", "number", "money")]
    texts = pl.concat([pl.Series([], dtype=pl.String), *(sample[n] for n in names if sample[n].dtype == pl.String)])
    clear = texts.filter(~texts.str.strip_chars().str.contains(TWO_WAY_NUMBER))
    marks = set(clear.str.extract(r"([.,])\d+\D*$").drop_nulls())
    if marks:
        return marks.pop() if len(marks) == 1 else ""
    has_money = any(column.kind == "money" for column in table.columns)
    return table.decimal_mark or ("" if has_money or table.cells.delimiter == ";" else ".")


def _fitting(table: Table, cell: str, sample: pl.DataFrame) -> list[str]:
    formats: Iterable[str] = _FORMATS
    readings: dict[str, tuple[object, ...]] = {}
    seen: dict[str, None] = {}
    for batch in chain([sample], table.cells.batches()):
        texts = batch[cell].cast(pl.String).str.strip_chars().str.replace(TIME_OF_DAY, "").drop_nulls()
        seen |= dict.fromkeys(texts.filter(texts != "").unique(maintain_order=True).head(2_000))
        if not seen:
            continue
        if 2 * sum(bool(_parse(text, ISO)) for text in seen) >= len(seen):
            return [ISO]
        readings = {name: tuple(_parse(text, name) for text in seen) for name in formats}
        most = max(sum(map(bool, days)) for days in readings.values())
        if not most:
            return [ISO]
        formats = [name for name, days in readings.items() if sum(map(bool, days)) == most]
        if len(formats) == 1:
            break
    # Formats that agree on every date, as %b and %B do in May, are one choice.
    return list({readings[name]: name for name in formats}.values()) if readings else [ISO]


def _parse(text: str, time_format: str) -> object:
    if time_format in _PATTERNS:
        return bool(re.fullmatch(_PATTERNS[time_format], text))
    if time_format == "%Y%m%d" and len(text) != 8:
        return None
    try:
        return datetime.strptime(
            *(text, time_format) if has_year(time_format) else (f"{text} 2000", f"{time_format} %Y")
        )
    except ValueError:
        return None
