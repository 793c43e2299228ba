"""Which of two exports is the newer."""

import os
import re
from calendar import monthrange
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

import polars as pl

from features.staging.file_cache import StagedFile

# 2024-01-31, 20240131 or 2024_01, and any time after it. Not the year of 31-01-2024_10-30.
_YEAR_LAST = re.compile(r"(?<!\d)\d\d?[-_. ]\d\d?[-_. ](19|20)\d\d(?!\d)")
_YEAR_FIRST = re.compile(
    r"(?<!\d)((?:19|20)\d\d)(?:[-_./ ](\d\d?)[-_./ ](\d\d?)(?!\d)|(\d\d)(\d\d)|[-_./](\d\d)(?!\d))"
)


def by_age(files: Sequence[StagedFile]) -> tuple[list[StagedFile], pl.DataFrame]:
    """The files, oldest first, and a row for each with its span, its identity and the name of its folder.

    `recency` is the same for files that only their numbers or their times of saving tell apart. `part` is a file's
    place among files whose names differ in their numbers alone.
    """
    root = os.path.commonpath([file.version.file.path.parent for file in files])
    names = {file.version: str(file.version.file.path)[len(root) :].lower() for file in files}
    numbers = {version: _numbers(name) for version, name in names.items()}
    is_series = len({re.sub(r"[\W\d_]", "", name) for name in names.values()}) == 1
    recency = {file.version: _recency(file, names[file.version]) for file in files}

    def age(file: StagedFile) -> tuple[object, ...]:
        # Several numbers may be a date with the day first.
        counter = numbers[file.version] if is_series and len(numbers[file.version]) <= 1 else ()
        return recency[file.version], counter, file.version.modified, names[file.version]

    ordered = sorted(files, key=age)
    parts = {version: place for place, version in enumerate(sorted(numbers, key=numbers.__getitem__)) if is_series}
    ranks = {value: rank for rank, value in enumerate(sorted(set(recency.values())))}
    rows = [(n, one.index, ranks[recency[one.version]], parts.get(one.version)) for n, one in enumerate(ordered)]
    table = pl.DataFrame(rows, dict.fromkeys(("age", "file", "recency", "part"), pl.Int32), orient="row")
    spans = pl.DataFrame([one.span for one in ordered])
    keys = pl.DataFrame([(one.identity, one.folder.name) for one in ordered], ["identity", "folder"], orient="row")
    return ordered, table.hstack(spans).hstack(keys)


def _recency(file: StagedFile, name: str) -> tuple[date, tuple[int, ...], datetime]:
    day, clock = _day_in(name) or (file.span.last_day, ())
    return day, clock, file.span.last_moment


def _day_in(name: str) -> tuple[date, tuple[int, ...]] | None:
    """The last date in a name that has the year first, and the numbers after it. A month counts as its end."""
    name, days = _YEAR_LAST.sub("", name), []
    for match in _YEAR_FIRST.finditer(name):
        year, month, *day = map(int, filter(None, match.groups()))
        with suppress(ValueError):
            first = date(year, month, day[0] if day else 1)
            last = first if day else first.replace(day=monthrange(year, month)[1])
            days.append((last, _numbers(name[match.end() :])))
    return max(days, default=None)


def _numbers(name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", name)))
