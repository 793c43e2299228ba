"""How every record is stored: as JSON with a format version. Models are data, never pickles."""

import json
import uuid
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any, ClassVar, Self

from pydantic import BaseModel, Field

from features.engine.atomic import atomic_write, remove, swap_symlink
from features.engine.cache import checksums, unchanged
from features.engine.overwriting import require_replaceable
from features.errors import InputError

# Version 2 gave a shop's model its forecasts. It only adds, so version 1 is read as it is.
FORMAT_VERSION, READ_VERSIONS = 2, (1, 2)
# Matches `new_id`, and not a copy that someone made beside it.
ID_PATTERN = "[0-9]*Z-" + "[0-9a-f]" * 6
LIBRARIES = {
    "repeat-buyers",
    "duckdb",
    "polars",
    "numpy",
    "scikit-learn",
    "imbalanced-learn",
    "prefect",
    "xgboost",
    "xgboost-cpu",
}


class Record(BaseModel, frozen=True, extra="allow"):
    """One JSON file, `FILE` in some folder. `REMEDY` is the command that writes a new one."""

    FILE: ClassVar[str]
    REMEDY: ClassVar[str]

    format_version: int = FORMAT_VERSION

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / cls.FILE
        try:
            if not isinstance(found := _parse(cls, path.read_bytes()), cls):
                raise InputError(
                    f"{path} has format version {found}, and this release reads up to version {FORMAT_VERSION}. "
                    f"Upgrade repeat-buyers, or run `{cls.REMEDY}` again."
                )
            return found
        except FileNotFoundError:
            raise InputError(f"{path} does not exist. Run `{cls.REMEDY}` first.") from None
        except (ValueError, TypeError, AttributeError):
            raise InputError(f"{path} is damaged. Restore it, or run `{cls.REMEDY}` again.") from None

    @classmethod
    def find(cls, folder: Path) -> Self | None:
        """None if it is absent or damaged, so that one bad old record stops no later run."""
        try:
            return cls.read(folder)
        except InputError:
            return None

    def write(self, folder: Path) -> None:
        require_replaceable(folder / self.FILE, [], _is_record)
        with atomic_write(folder / self.FILE) as temporary:
            temporary.write_text(json.dumps(self.model_dump(mode="json"), indent=2) + "\n", encoding="utf-8")


class FolderRecord(Record, frozen=True):
    """A finished folder under OUT/`PARENT`. It appears whole or not at all, and only an erasure changes it."""

    PARENT: ClassVar[str]

    folder: Path = Field(Path(), exclude=True)
    is_demo: bool
    # What each step took.
    seconds: dict[str, float] = {}
    # The checksum of every other file that we wrote there.
    files: dict[str, str] = {}

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def finished(self) -> datetime:
        """About when. A copy of the live folder has the time of the copying."""
        with suppress(ValueError):
            return datetime.fromisoformat(self.id.partition("-")[0])
        return datetime.fromtimestamp((self.folder / self.FILE).stat().st_mtime, UTC)

    @classmethod
    def read(cls, folder: Path) -> Self:
        return super().read(folder).model_copy(update={"folder": folder})

    @classmethod
    def all_in(cls, out: Path) -> list[Self]:
        """Oldest first."""
        return list(filter(None, map(cls.find, sorted(out.glob(f"{cls.PARENT}/{ID_PATTERN}")))))

    def save(self, out: Path, fill: Callable[[Path], None], seconds: dict[str, float]) -> Self:
        """`fill` writes the other files into the folder that it is given."""
        with atomic_write(folder := out / self.PARENT / new_id()) as temporary:
            temporary.mkdir()
            fill(temporary)
            self.model_copy(update={"seconds": seconds, "files": checksums(temporary)}).write(temporary)
        return self.read(folder)

    @property
    def is_published(self) -> bool:
        """Whether it was meant to be the live one."""
        return True

    @classmethod
    def behind(cls, link: Path) -> Self | None:
        """The one that a link leads to. Copying or zipping may have made the link a folder, full or empty."""
        found = cls.find(link.resolve())
        if link.is_symlink() or not link.is_dir():
            return found
        records = cls.all_in(link.parent)[::-1]
        if found:
            return next((one for one in records if one.model_dump() == found.model_dump()), found)
        return None if any(link.iterdir()) else next(filter(lambda one: one.is_published, records), None)

    @classmethod
    def may_link(cls, link: Path) -> bool:
        """Whether nothing stands at `link` but our own link, or what a copy has made of it."""
        if link.is_symlink():
            return link.readlink().parent.name == cls.PARENT
        return not link.exists() or (link.is_dir() and (not any(link.iterdir()) or cls.find(link) is not None))

    def link_from(self, link: Path) -> None:
        if link.is_dir() and not link.is_symlink():
            # Moved aside in one step, so that a kill leaves either the whole copy or nothing.
            copy = link.rename(link.with_name(f"{link.name}-{new_id()}"))
            if ours := self.find(copy):
                ours.discard()
            else:
                copy.rmdir()
        swap_symlink(link, self.folder)

    def discard(self) -> None:
        """A file that someone added or edited stays, and so does the folder around it."""
        # The record goes first: without it, the rest is no run.
        ours = [self.folder / self.FILE, *unchanged(self.folder, self.files)]
        if set(ours) == {path for path in self.folder.rglob("*") if path.is_symlink() or not path.is_dir()}:
            remove(self.folder)
        else:
            for path in ours:
                path.unlink()

    def is_intact(self, *names: str) -> bool:
        """Whether these files, or else all, are as they were written."""
        files = {name: self.files.get(name, "") for name in names or self.files}
        return len(unchanged(self.folder, files)) == len(files)


def _is_record(path: Path) -> bool:
    """Or what is left of one. Only whole JSON with other content is someone else's file of the same name."""
    try:
        return "format_version" in (json.loads(path.read_bytes()) or ["format_version"])
    except (ValueError, TypeError):
        return True


@lru_cache(maxsize=256)
def _parse(kind: Any, text: bytes) -> Any:
    """Remembered, since a night lists the scorings several times. Another version's record gives that version."""
    content = json.loads(text)
    version = content.get("format_version")
    return kind.model_validate(content) if version in READ_VERSIONS else version


def library_versions() -> dict[str, str]:
    """Of those that shape a run's results. XGBoost goes by either name."""
    return {found.name: found.version for name in sorted(LIBRARIES) for found in distributions(name=name)}


def new_id() -> str:
    """A name that sorts by time, such as 20140511T020000.123Z-9f3a1c."""
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"[:-3] + f"Z-{uuid.uuid4().hex[:6]}"
