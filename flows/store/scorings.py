"""The finished scorings of an output folder, which of them is live, and the names that lead to it."""

import os
from collections.abc import Iterable
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from features.cohorts.cohort import CohortSize
from features.engine.atomic import close_to_others, remove_unfinished, swap_symlink
from features.engine.cache import file_digest
from features.engine.overwriting import foreign_file
from features.engine.spreadsheet import write_csv
from features.errors import InputError
from features.settings.campaigns import UNNAMED, AudienceName
from features.settings.hints import command_here
from flows.store.models import StoredCandidate
from flows.store.runs import JobRecord

CURRENT = "current"
# Tables that each scoring carries on, since old ones are pruned.
REFUSALS, SPELLINGS, LISTINGS = "refusals", "spellings", "listings"
# What `explain` reads of each pair.
EXPLANATIONS = "explanations"
TABLES = ("scores", "customers", "forecast", "campaign_results")
PUBLISHED = (*(f"{name}.{kind}" for name in (*TABLES, UNNAMED) for kind in ("csv", "parquet")), "report.html")
# All that a scoring has in these is published too.
LISTS, SEND = "campaigns", "send"


def list_table(campaign: str) -> str:
    return campaign if campaign == UNNAMED else f"{LISTS}/{campaign}"


def decisions_table(campaign: str) -> str:
    return f"decisions/{campaign}"


def send_file(campaign: str) -> str:
    return f"{SEND}/{campaign}.csv"


def is_public(file: str) -> bool:
    """Whether this file of a scoring is also shown in the output folder."""
    return file in PUBLISHED or Path(file).parent.name in (LISTS, SEND)


def files_of(campaigns: Iterable[str]) -> list[str]:
    """The published files of these campaigns."""
    return [
        name for one in campaigns for name in (f"{list_table(one)}.csv", f"{list_table(one)}.parquet", send_file(one))
    ]


class ListFacts(BaseModel, frozen=True):
    audience: AudienceName
    control_share: float
    # Of the scoring that drew it. All three are None until one has.
    as_of: date | None = None
    # As `Campaign.day_of_list`.
    day: date | None = None
    # By the clock, whatever --as-of said. Format 1 did not record it.
    drawn_on: date | None = None


class Scoring(JobRecord, frozen=True):
    PARENT, FILE, REMEDY = "scorings", "scoring.json", command_here("score")

    cutoff: date
    # None where labels come from a file, since the log cannot tell what became of the list.
    horizon_days: int | None
    is_replay: bool
    is_lookup: bool = False
    is_preview: bool = False
    # By the file's name.
    do_not_contact_entries: dict[str, int] = Field(default_factory=dict)
    # The champion that scored.
    run: str
    candidate: StoredCandidate
    # None, once written as {}, where a file lists the pairs.
    cohort: Annotated[CohortSize | None, BeforeValidator(lambda size: size or None)]
    # By campaign.
    lists: dict[str, ListFacts]
    # Of the attributes, and of the champion's own features.
    own_meanings: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _name_the_list(cls, content: Any) -> Any:
        """Format 1 had one list, drawn each time."""
        if "lists" in content:
            return content
        facts = content.get("settings", {}).get("campaign", {}) | dict.fromkeys(("as_of", "day"), content.get("as_of"))
        return content | {"lists": {UNNAMED: facts}, "do_not_contact_entries": {}}

    @property
    def is_published(self) -> bool:
        return not (self.is_replay or self.is_lookup or self.is_preview)

    @property
    def drawn(self) -> list[str]:
        """The campaigns whose lists are of its own day."""
        return [name for name, facts in self.lists.items() if facts.as_of == self.as_of]

    @property
    def published_files(self) -> list[str]:
        return list(filter(is_public, self.files))

    def table(self, name: str, users: pl.Series | None = None) -> pl.DataFrame:
        """All its rows, or those of some users."""
        try:
            rows = pl.scan_parquet(self.folder / f"{name}.parquet", glob=False, hive_partitioning=False)
            return (rows if users is None else rows.filter(pl.col("user_id").is_in(users.implode()))).collect()
        except (OSError, pl.exceptions.PolarsError):
            raise InputError(f"{self.folder} has lost its {name}.parquet. Restore it, or delete the folder.") from None


def write_tables(folder: Path, **tables: pl.DataFrame) -> None:
    """Each as CSV for people, and as Parquet with the exact values."""
    for name, table in tables.items():
        (folder / name).parent.mkdir(exist_ok=True)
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


def require_publishable(out: Path, inputs: list[Path], names: Iterable[str]) -> None:
    """Refuses to put a link where an input stands, or a file that we did not write."""
    for name in (*names, CURRENT):
        if any(path.parent.resolve() / path.name == out.resolve() / name for path in inputs):
            raise InputError(f"{out / name} is among the input, and would be replaced. Use a copy, or another --out.")
        # A link in a folder that is itself a link would lead elsewhere.
        if (folder := (out / name).parent) != out and (folder.is_symlink() or folder.is_file()):
            raise foreign_file(folder)
        if not (Scoring.may_link(out / name) if name == CURRENT else _is_ours(out, name)):
            raise foreign_file(out / name)


def publish(out: Path, scoring: Scoring) -> None:
    """Every name leads through the link `current`, so one switch changes them all."""
    for name in scoring.published_files:
        swap_symlink(out / name, out / CURRENT / name)
    scoring.link_from(out / CURRENT)
    folders = [out / name for name in (LISTS, SEND) if (out / name).is_dir() and not (out / name).is_symlink()]
    for folder in folders:
        remove_unfinished(folder)
        close_to_others(folder)
    for name in (*PUBLISHED, *(str(path.relative_to(out)) for folder in folders for path in folder.iterdir())):
        if name not in scoring.files and _is_ours(out, name):
            (out / name).unlink(missing_ok=True)


def _is_ours(out: Path, name: str) -> bool:
    """Absent, our link, or a copy of what that led to."""
    if (path := out / name).is_symlink():
        return path.readlink() == Path(os.path.relpath(out / CURRENT / name, path.parent))
    return not path.exists() or (
        path.is_file() and file_digest(path) in {one.files.get(name) for one in Scoring.all_in(out)}
    )
