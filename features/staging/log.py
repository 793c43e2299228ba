"""The staged log: all that the rest of the pipeline knows of the input."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from features.engine.cache import digest
from features.engine.database import Rows
from features.errors import InputError
from features.staging.buckets import Bucket, DayCount


@dataclass(frozen=True)
class FileReport:
    """One input file. `counts` accounts for its rows: `read` = `kept` + `rejected`, and why some are no purchase."""

    path: Path
    role: str
    fingerprint: str
    counts: dict[str, int]
    parsed: bool
    duplicate_of: Path | None = None
    # The CSV of the rejected rows with their line numbers, if there are any.
    rejects: Path | None = None


@dataclass(frozen=True)
class Log:
    """Staged Parquet files, and what they hold.

    An event is `user_id, merchant_id, item_id, category_id, brand_id, day, action`, and in a shop's own log
    `quantity, amount, order_key`, its attributes and some notes for `check`. Ids are integers; sql/staging/names.sql
    gives back their text. A return has a positive quantity and amount. Columns that the input lacks are NULL.
    """

    # The cache key of each staged part, with the first day that it can affect.
    parts: tuple[tuple[str, date], ...]
    buckets: tuple[Bucket, ...]
    # What the settings map, out of: click, cart, favorite, merchant, item, category, brand, quantity, amount, profile.
    # Also `orders` for a shop's own log, and `names` where the ids are text in the input.
    has: frozenset[str]
    # True for a shop's own log, whose labels are its later purchases. T-mall's come from a file.
    labels_from_log: bool
    # In day order.
    daily: tuple[DayCount, ...]
    # The customers who bought on each day, in day order.
    buyers: dict[date, int]
    # A shop's lines that are no events, in the same columns, by the reason.
    left_out: dict[str, list[Rows]]
    # The tables below keep their ids as the input has them.
    # One row a user: `user_id, age_range, gender` in T-mall's codes, NULL where blank.
    users: Path | None
    # `user_id, merchant_id, label, position`, in the file's order. None where labels come from the log.
    labelled: Path | None
    # `user_id, merchant_id, position`: every row of --pairs, or else of the test file.
    to_score: Path | None
    sources: tuple[FileReport, ...]
    is_demo: bool
    # The cache folders in use, which housekeeping must spare.
    folders: tuple[Path, ...]

    @property
    def fingerprint(self) -> str:
        """Changes whenever anything staged does."""
        return self.fingerprint_until(date.max)

    def fingerprint_until(self, day: date) -> str:
        """Stays the same when files with only later days arrive, and so do the features at that cutoff."""
        return digest(sorted({key for key, first_day in self.parts if first_day <= day}))

    @property
    def first_day(self) -> date:
        return self.daily[0].day

    @property
    def last_day(self) -> date:
        return self.daily[-1].day

    def last_day_until(self, as_of: date | None) -> date:
        """The last day with events up to `as_of`, which is the same whether or not later events exist."""
        days = [day for day, _, _ in self.daily if day <= (as_of or date.max)]
        if not days:
            raise InputError(f"--as-of {as_of} is before the log's first day, {self.first_day}. Choose a later day.")
        return days[-1]
