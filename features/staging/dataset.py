"""The one seam between T-mall's files and a shop's own log. `inputs.dataset_of` chooses the side."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal

import polars as pl

from features.engine.database import ResourceBudget
from features.reading import Column, Table
from features.settings import Settings
from features.staging.buckets import BucketNotes

if TYPE_CHECKING:
    from features.staging.file_cache import StagedFile

Role = Literal["events", "users", "items", "labels", "pairs"]


@dataclass(frozen=True)
class InputFile:
    path: Path
    role: Role
    # T-mall's format 2, whose rows hold a pair, its user's profile and its events.
    packed: bool = False


@dataclass(frozen=True)
class FileNotes:
    """What staging remembers of one file. A file that holds no events has no buckets."""

    # The rows `kept`, and what became of them.
    counts: dict[str, int]
    buckets: BucketNotes = field(default_factory=BucketNotes)
    # Of all its lines, events or not. Known only where files are merged.
    last_day: date | None = None


# A parser's notes, and the rows that it rejected.
ParseResult = tuple[FileNotes, pl.DataFrame]


@dataclass(frozen=True)
class Dataset(ABC):
    settings: Settings

    name: ClassVar[str]
    labels_from_log: ClassVar[bool]
    # What an event has beyond its ids, day and action.
    extra_columns: ClassVar[tuple[str, ...]] = ()

    @property
    @abstractmethod
    def has(self) -> frozenset[str]:
        """As `Log.has`."""

    @property
    @abstractmethod
    def user_column(self) -> Column:
        """The user in a file that the settings do not map, such as a list of pairs."""

    @abstractmethod
    def find_files(self) -> list[InputFile]: ...

    @abstractmethod
    def open(self, file: InputFile) -> Table:
        """Reads the header, and refuses a file that lacks a column."""

    @abstractmethod
    def parse_events(self, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
        """Writes a file's events into `folder`, in user buckets."""

    @property
    def has_orders(self) -> bool:
        """Whether a newer file's version of an order replaces an older one's."""
        return False

    @property
    def needs_merge(self) -> bool:
        """Whether events are staged with notes (their order, what was changed) that only the merge takes off."""
        return False

    @property
    def origin(self) -> Path | None:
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
