"""Which of a shop's files speak of each day, so that two deliveries show the earliest day that differs."""

from collections import defaultdict
from datetime import date, timedelta
from itertools import zip_longest
from typing import Any

import polars as pl

from features.engine.cache import digest

# A key for each day on which a file begins, or that follows a file's last. It holds until the next.
Timeline = list[tuple[str, date]]


def timeline_of(files: pl.DataFrame, context: str) -> Timeline:
    """A day's events depend on earlier days, on the files that span it, and on how those stand to each other."""
    beginning, ending = defaultdict(list), defaultdict(list)
    for file in files.iter_rows(named=True):
        beginning[file["first_day"]].append(file)
        ending[file["last_day"] + timedelta(1)].append(file["age"])
    spanning: dict[int, dict[str, Any]] = {}
    timeline = []
    for day in sorted({*beginning, *ending}):
        spanning |= {file["age"]: file for file in beginning[day]}
        spanning = {age: spanning[age] for age in sorted(spanning) if age not in ending[day]}
        oldest = next(iter(spanning.values()), {})
        standing = [
            (file["identity"], *((file[rank] or 0) - (oldest[rank] or 0) for rank in ("age", "recency", "part")))
            for file in spanning.values()
        ]
        timeline.append((digest(context, day, standing), day))
    return timeline


def first_change(before: Timeline, now: Timeline) -> date:
    """`date.max` if there is none."""
    pairs = zip_longest(before, now, fillvalue=("", date.max))
    return next((min(old[1], new[1]) for old, new in pairs if old != new), date.max)
