"""The one seam between T-mall's files and a shop's own log. `inputs.dataset_of` chooses the side."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import polars as pl

from features.engine.cache import digest
from features.engine.database import ResourceBudget, Rows, staging_version
from features.engine.workers import Workers
from features.reading import Table
from features.settings import Settings
from features.staging.buckets import BucketNotes, DayCount, Segment
from features.staging.forgotten import Forgotten

if TYPE_CHECKING:
    from features.staging.file_cache import StagedFile

Role = Literal["events", "users", "items", "labels", "pairs"]


@dataclass(frozen=True)
class InputFile:
    path: Path
    role: Role
    # T-mall's format 2, whose rows hold a pair, its user's profile and its events.
    packed: bool = False
    # Small files of the same shape that are read with it, as one batch.
    others: tuple[Path, ...] = ()
    # The one that the log's other files show, for a file that shows none.
    decimal_mark: str | None = None


class Span(NamedTuple):
    """Of all the lines of a file, events or not."""

    first_day: date
    last_day: date
    last_moment: datetime
    lines: int
    # Those that lack their day, user or merchant.
    incomplete: int
    # The positions of its first and last line among those of its batch, and a checksum of them all in a batch.
    top: int
    bottom: int
    checksum: int


@dataclass(frozen=True)
class FileNotes:
    """What staging remembers of one file or batch. Only T-mall's logs go straight into buckets."""

    # The rows `kept`, and what became of them.
    counts: dict[str, int]
    buckets: BucketNotes = field(default_factory=BucketNotes)
    # For each of a shop's files that has a dated line, by its place in the batch.
    spans: dict[int, Span] = field(default_factory=dict)
    # Those of its statuses that are no purchase, as it writes them.
    excluded_statuses: list[str] = field(default_factory=list)
    # Whether an order number may have several times on one day.
    may_reuse_numbers: bool = False


@dataclass(frozen=True)
class Arrangement:
    """The segments that together hold the events in user buckets."""

    buckets: int = 1
    segments: tuple[Segment, ...] = ()
    # As `Log.parts`, for the files of events.
    parts: Sequence[tuple[str, date]] = ()
    # A day may have several rows.
    daily: Sequence[DayCount] = ()
    # What became of each file's rows.
    counts: dict[Path, dict[str, int]] = field(default_factory=dict)
    left_out: dict[str, list[Rows]] = field(default_factory=dict)


# A parser's notes, and the rows that it rejected.
ParseResult = tuple[FileNotes, pl.DataFrame]


@dataclass(frozen=True)
class Dataset(ABC):
    settings: Settings

    name: ClassVar[str]
    labels_from_log: ClassVar[bool]
    reads_batches: ClassVar[bool] = False

    @property
    @abstractmethod
    def has(self) -> frozenset[str]:
        """As `Log.has`, for what the settings map."""

    @property
    def traits(self) -> frozenset[str]:
        """The rest of `Log.has`."""
        return frozenset()

    @property
    @abstractmethod
    def user_headers(self) -> tuple[str, ...]:
        """What the user is called in a file that the settings do not map, such as a list of pairs. Best first."""

    @cached_property
    def forgotten(self) -> Forgotten:
        return Forgotten.read(self.settings.out)

    @cached_property
    def reading_key(self) -> str:
        """Changes with the mapping, the code and who is forgotten."""
        sections = (self.settings.events, self.settings.users, self.settings.items)
        mappings = [section and section.model_dump_json(exclude={"path"}) for section in sections]
        return digest(mappings, staging_version(), self.forgotten.hashes)

    def fetch(self, budget: ResourceBudget) -> None:  # noqa: B027
        """Gives each of its queries a fresh copy on disk, which `find_files` then finds."""

    def with_headers_in(self, folder: Path) -> "Dataset":
        """The same, but that each query's copy is a file without rows."""
        return self

    def leave_out_forgotten(self, folder: Path) -> None:
        """From all that was just parsed into it."""
        for table in sorted(folder.rglob("*.parquet")):
            self.forgotten.leave_out_of(table, self.settings.events)

    @abstractmethod
    def find_files(self) -> list[InputFile]: ...

    @abstractmethod
    def open(self, file: InputFile) -> Table:
        """Reads the header, and refuses a file that lacks a column."""

    @abstractmethod
    def parse_events(self, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
        """Writes a file's rows into `folder`."""

    @abstractmethod
    def arrange(self, workers: Workers, logs: Sequence["StagedFile"], items: "StagedFile | None") -> Arrangement:
        """Brings the parsed files together."""

    @property
    def user_keys(self) -> tuple[str, ...]:
        """The headers of the log's user columns."""
        return self.user_headers[:1]

    def identified(self, table: Table, rows: str) -> tuple[str, dict[str, Any]]:
        """The SELECT `rows` of a table with its `user_id`, and the values that this needs."""
        return rows, {}

    @property
    def origin(self) -> object:
        """Where the log comes from. All of T-mall's files are one marketplace's, wherever they lie."""
        return None

    @property
    def meaning(self) -> dict[str, object]:
        """The settings that decide what an event is, whatever the files and their columns are called."""
        return {}

    @property
    def key_headers(self) -> object:
        """How an event's user and day are read."""
        return None

    @property
    def value_headers(self) -> dict[str, object]:
        """Where each of an event's other columns is read from."""
        return {}

    def normalise(self, role: Role, rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
        """A table beside the log with our ids and codes, and counts of what that changed."""
        return rows, {}

    def embedded_tables(self, logs: Sequence["StagedFile"]) -> dict[str, Path]:
        """By role, the tables that the files of events hold as well."""
        return {}
