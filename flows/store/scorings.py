"""The finished scorings of an output folder, which of them is live, and the names that lead to it."""

from datetime import date
from pathlib import Path
from typing import Annotated

import polars as pl
from pydantic import BeforeValidator

from features.cohorts.cohort import CohortSize
from features.engine.atomic import swap_symlink
from features.engine.cache import file_digest
from features.engine.overwriting import foreign_file
from features.engine.spreadsheet import write_csv
from features.errors import InputError
from flows.store.models import StoredCandidate
from flows.store.runs import JobRecord

CURRENT = "current"
# Ids that each scoring carries on, since old ones are pruned.
REFUSALS, SPELLINGS = "refusals", "spellings"
TABLES = ("scores", "customers", "forecast", "campaign")
PUBLISHED = (*(f"{name}.{kind}" for name in TABLES for kind in ("csv", "parquet")), "report.html")


class Scoring(JobRecord, frozen=True):
    PARENT, FILE, REMEDY = "scorings", "scoring.json", "python -m flows.score"

    cutoff: date
    # None where labels come from a file, since the log cannot tell what became of the list.
    horizon_days: int | None
    is_replay: bool
    is_lookup: bool = False
    do_not_contact_entries: int = 0
    # The champion that scored.
    run: str
    candidate: StoredCandidate
    # None, once written as {}, where a file lists the pairs.
    cohort: Annotated[CohortSize | None, BeforeValidator(lambda size: size or None)]

    @property
    def is_published(self) -> bool:
        return not (self.is_replay or self.is_lookup)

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
    return [scoring for scoring in Scoring.all_in(out) if scoring.is_published]


def daily_lists(out: Path) -> list[Scoring]:
    """Each day's last scoring, since a list that was replaced on its day was only a trial."""
    # A scoring of the whole cohort counts before one of a few pairs.
    scorings = sorted(list_scorings(out), key=lambda scoring: not scoring.settings.pairs)
    return list({scoring.as_of: scoring for scoring in scorings}.values())


def carried_ids(out: Path, name: str) -> pl.Series:
    """From the latest scoring that has them."""
    carrier = next((one for one in reversed(list_scorings(out)) if one.is_intact(f"{name}.parquet")), None)
    return carrier.table(name)["user_id"] if carrier else pl.Series("user_id", [], pl.String)


def live_scoring(out: Path) -> Scoring | None:
    return Scoring.behind(out / CURRENT)


def require_publishable(out: Path, inputs: list[Path], names: tuple[str, ...] = PUBLISHED) -> None:
    """Refuses to put a link where an input stands, or a file that we did not write."""
    for name in (*names, CURRENT):
        if any(path.parent.resolve() / path.name == out.resolve() / name for path in inputs):
            raise InputError(f"{out / name} is among the input, and would be replaced. Use a copy, or another --out.")
        if not (Scoring.may_link(out / name) if name == CURRENT else _is_ours(out, name)):
            raise foreign_file(out / name)


def publish(out: Path, scoring: Scoring) -> None:
    """Every name leads through the link `current`, so one switch changes them all."""
    for name in PUBLISHED:
        if name in scoring.files:
            swap_symlink(out / name, out / CURRENT / name)
        elif (out / name).is_symlink() and _is_ours(out, name):
            (out / name).unlink()
    scoring.link_from(out / CURRENT)


def _is_ours(out: Path, name: str) -> bool:
    """Absent, our link, or a copy of what that led to."""
    if (path := out / name).is_symlink():
        return path.readlink() == Path(CURRENT, name)
    return not path.exists() or (
        path.is_file() and file_digest(path) in {one.files.get(name) for one in Scoring.all_in(out)}
    )
