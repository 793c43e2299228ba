"""The finished scorings of an output folder, and which of them is live."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from features.engine.atomic import swap_symlink
from features.errors import InputError
from flows.store.documents import ID_PATTERN, read_document, readable

PUBLISHED = ("scores.csv", "scores.parquet", "campaign.csv", "campaign.parquet", "report.html")


@dataclass(frozen=True)
class Scoring:
    folder: Path
    # The content of scoring.json.
    record: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Scoring":
        return cls(folder, read_document(folder / "scoring.json", "python -m flows.score"))

    @property
    def as_of(self) -> date:
        return date.fromisoformat(self.record["as_of"])

    @property
    def is_replay(self) -> bool:
        return self.record["is_replay"]

    def table(self, name: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(self.folder / f"{name}.parquet", glob=False)
        except (OSError, pl.exceptions.PolarsError):
            raise InputError(f"{self.folder} has lost its {name}.parquet. Restore it, or delete the folder.") from None


def list_scorings(out: Path, *, replays: bool = False) -> list[Scoring]:
    """Oldest first."""
    scorings = readable(Scoring.read, sorted(out.glob(f"scorings/{ID_PATTERN}")))
    return [scoring for scoring in scorings if replays or not scoring.is_replay]


def live_scoring(out: Path) -> Scoring | None:
    return next(iter(readable(Scoring.read, [(out / "current").resolve()])), None)


def publish(out: Path, scoring: Scoring) -> None:
    """Every name leads through the link `current`, so one switch changes them all."""
    for name in PUBLISHED:
        if (scoring.folder / name).exists():
            swap_symlink(out / name, out / "current" / name)
        elif (out / name).is_symlink():
            (out / name).unlink()
    swap_symlink(out / "current", scoring.folder)
