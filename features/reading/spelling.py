"""How one file writes its dates. Only evidence decides: what could be read two ways is refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from features.errors import InputError
from features.reading.cells import scratch_database
from features.reading.columns import Column
from features.reading.opening import Table
from features.reading.source import Source

ISO, UNIX = "iso", "unix"
_AFTER_CLOCK = r"(?:\.\d+)?(?:\pZ?[AaPp]\.?[Mm]\.?)?"
_ZONE = r"(?:UTC|GMT)?[-+]\d\d?(?::?\d\d)?|[A-Z]{3,5}|[PMCE]T|Z|[A-Z]\w+/[\w/]+"
TIME_OF_DAY = rf"(?:,? at |[ T,]+)\d{{1,2}}:\d\d(?::\d\d)?{_AFTER_CLOCK}(?:\pZ?(?:{_ZONE}))?$"
# The end of a clock, the zone after it, and what follows that.
ZONED = rf"((?::\d\d|\d{{6}}){_AFTER_CLOCK})\pZ?({_ZONE})( |$)"

_PATTERNS = {ISO: r"\d{4}[-/]\d\d?[-/]\d\d?([ T].*)?", UNIX: r"(\d{9}|\d{10}(\d{3}){0,3})(\.\d+)?"}
_NUMERIC = ("%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%y %m %d", "%m %d", "%d %m")
_ORDERS = (*_NUMERIC, "%d %b %Y", "%d %b %y", "%b %d %Y", "%b %d %y")
_SPELLED = ("%d %b %Y", "%d %b, %Y", "%b %d, %Y", "%b %d %Y")
_FORMATS = (
    *_PATTERNS,
    *(order.replace(" ", separator) for order in _ORDERS for separator in "/-."),
    *("%Y.%m.%d", "%Y%m%d", "%m%d", "%Y年%m月%d日"),
    *(order.replace("%b", month) for order in _SPELLED for month in ("%b", "%B")),
)
_MAX_DATES = 50_000


class UnclearDates(InputError):
    """The dates fit each of several `formats`, or lack a year."""

    def __init__(self, message: str, formats: list[str]) -> None:
        super().__init__(message)
        self.formats = formats

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return InputError, (str(self),)


@dataclass(frozen=True)
class TimeStyle:
    format: str
    # Whether ISO dates among the others are known not to be a spreadsheet's work.
    trusts_iso: bool

    @property
    def parser(self) -> str:
        """Its name in parsers.sql."""
        if self.format in _PATTERNS:
            return self.format
        if "%z" in self.format.lower():
            return "zoned"
        return "timed" if re.search("%-?[HIMXc]", self.format) else "dated"


def has_year(time_format: str) -> bool:
    return time_format in _PATTERNS or bool(re.search("%-?[YyGcx]", time_format))


def find_time_format(table: Table, column: Column, sample: pl.DataFrame) -> str:
    with scratch_database() as space:
        return find_time_style(Source(table, space), column, sample).format


def find_time_style(source: Source, column: Column, sample: pl.DataFrame) -> TimeStyle:
    """The stated format, or else the only one that fits. The whole file is asked if the first rows leave a doubt."""
    at = source.table.positions[column.name]
    where = f"{source.table.path}, column {source.table.cells.header[at]!r}"
    dates = _dates(sample[f"c{at}"])
    formats = [column.time_format] if column.time_format else _fitting(dates)
    is_unsettled = not dates or len(formats) > 1
    is_mixed = formats != [ISO] and any(_parse(text, ISO) for text in dates)
    if asks_all := is_unsettled or is_mixed or bool(source.checked):
        source.space.database.values["time_of_day"] = TIME_OF_DAY
        dates += _dates(source.distinct(f"regexp_replace(c{at}::varchar, $time_of_day, '')", _MAX_DATES).sort())
        _refuse_half_swapped(where, set(dates))
    if is_unsettled and not column.time_format:
        # Formats that agree on every date, as %b and %B do in May, are one choice.
        formats = list({tuple(_parse(text, name) for text in dates): name for name in _fitting(dates)}.values())
    if len(formats) > 1:
        choices = " or ".join(f'time_format = "{time_format}"' for time_format in formats)
        raise UnclearDates(f"{where}: the order of day and month is ambiguous. Under [events], set {choices}.", formats)
    if not has_year(formats[0]) and column.year is None:
        raise UnclearDates(f"{where}: the dates have no year. Under [events], set one, as in year = 2024.", formats)
    return TimeStyle(formats[0], trusts_iso=asks_all)


def _dates(cells: pl.Series) -> list[str]:
    texts = cells.cast(pl.String).str.strip_chars().str.replace(TIME_OF_DAY, "").drop_nulls()
    return texts.filter(texts != "").unique(maintain_order=True).to_list()


def _fitting(dates: list[str]) -> list[str]:
    """The formats that fit the most dates. A few of the dates rule out nearly all formats."""
    formats: Sequence[str] = _FORMATS
    for some in (dates[:100], dates):
        if 2 * sum(bool(_parse(text, ISO)) for text in some) >= len(some):
            return [ISO]
        fits = {name: sum(bool(_parse(text, name)) for text in some) for name in formats}
        if not (most := max(fits.values())):
            return [ISO]
        formats = [name for name in formats if fits[name] == most]
    return list(formats)


def _refuse_half_swapped(where: str, dates: set[str]) -> None:
    """A spreadsheet that expects 31/1 turns 1/5 into the first of May, and leaves 1/18 as text.

    Dates that can be swapped then have one spelling, and those that cannot have another.
    """
    swappable, fixed = [], set()
    for text in dates:
        if parts := re.fullmatch(r"\d{4}([-/.])(\d\d?)\1(\d\d?)|(\d\d?)([-/.])(\d\d?)\5(\d\d|\d{4})", text):
            spelling = ISO if parts[1] else f"{parts[5]}{len(parts[7])}"
            first, second = map(int, parts.group(2, 3) if parts[1] else parts.group(4, 6))
            if max(first, second) > 12:
                fixed.add(spelling)
            elif first != second:
                swappable.append(spelling)
    if fixed - {ISO} and 2 * sum(spelling not in fixed for spelling in swappable) > len(swappable):
        raise InputError(
            f"{where}: a spreadsheet has turned some of the dates into date cells and left those with a day above 12 "
            "as text, so day and month may be swapped. Export the file again, and use it without saving it from one."
        )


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
