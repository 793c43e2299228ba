"""The finished scorings of an output folder, and which of them is live."""

from datetime import date
from pathlib import Path
from typing import Annotated

import polars as pl
from pydantic import BeforeValidator

from features.cohorts.cohort import CohortSize
from features.engine.atomic import swap_symlink
from features.engine.spreadsheet import write_csv
from features.errors import InputError
from flows.store.models import StoredCandidate
from flows.store.runs import JobRecord

PUBLISHED = ("scores.csv", "scores.parquet", "campaign.csv", "campaign.parquet", "report.html")


class Scoring(JobRecord, frozen=True):
    PARENT, FILE, REMEDY = "scorings", "scoring.json", "python -m flows.score"

    cutoff: date
    # None where labels come from a file, since the log cannot tell what became of the list.
    horizon_days: int | None
    is_replay: bool
    # The champion that scored.
    run: str
    candidate: StoredCandidate
    # None, once written as {}, where a file lists the pairs.
    cohort: Annotated[CohortSize | None, BeforeValidator(lambda size: size or None)]

    def table(self, name: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(self.folder / f"{name}.parquet", glob=False)
        except (OSError, pl.exceptions.PolarsError):
            raise InputError(f"{self.folder} has lost its {name}.parquet. Restore it, or delete the folder.") from None


def write_tables(folder: Path, **tables: pl.DataFrame) -> None:
    """Each as CSV for people, and as Parquet with the exact values."""
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
        table.write_parquet(folder / f"{name}.parquet")


def list_scorings(out: Path) -> list[Scoring]:
    """Those that were published, oldest first."""
    return [scoring for scoring in Scoring.all_in(out) if not scoring.is_replay]


def live_scoring(out: Path) -> Scoring | None:
    return Scoring.find((out / "current").resolve())


def publish(out: Path, scoring: Scoring) -> None:
    """Every name leads through the link `current`, so one switch changes them all."""
    for name in PUBLISHED:
        if (scoring.folder / name).exists():
            swap_symlink(out / name, out / "current" / name)
        elif (out / name).is_symlink():
            (out / name).unlink()
    swap_symlink(out / "current", scoring.folder)
