"""What a night leaves in its scoring's folder. Each carries the whole history forward, so old ones can be pruned."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from features.settings.hints import command_here
from features.staging.checks import Check
from flows.store.records import Record
from flows.store.runs import Auc
from flows.store.scorings import Scoring, daily_lists, list_scorings, write_tables

NIGHTLY = command_here("nightly")
DRIFT = pl.Schema({"as_of": pl.Date(), "run": pl.String(), "feature": pl.String(), "psi": pl.Float64()})
OUTCOMES = pl.Schema(
    {"as_of": pl.Date()}
    | dict.fromkeys(("pairs", "positives"), pl.Int64())
    | dict.fromkeys(("auc", "auc_low", "auc_high", "lift_top10"), pl.Float64())
    | dict.fromkeys(("target_users", "control_users"), pl.Int64())
    | dict.fromkeys(("target_rate", "control_rate"), pl.Float64())
    | dict.fromkeys(("effect", "effect_low", "effect_high", "smallest_effect"), pl.Float64())
)
# Its columns that judge the scores. The others judge the unnamed list of that night alone.
RANKING = OUTCOMES.names()[:7]
FORECAST_OUTCOMES = pl.Schema(
    {"as_of": pl.Date(), "total": pl.String()} | dict.fromkeys(("expected", "low", "high", "actual"), pl.Float64())
)


class Bins(BaseModel, frozen=True):
    """A column's histogram. The last share is that of its blanks."""

    edges: list[float]
    shares: list[float]
    # Release 0.1.0 did not store it.
    rows: int | None = None


class Night(Record, frozen=True):
    FILE, REMEDY = "night.json", NIGHTLY

    decision: str
    challenger: str | None
    promoted: bool
    # Of the challenger and each rival, on held-out rows.
    figures: dict[str, Auc]
    warnings: list[str]
    checks: list[Check]
    # The champion that scored, and the columns of its first night, against which drift is measured.
    run: str
    baseline: dict[str, Bins]
    cooling_since: date
    # Of all that the lists depend on, but for the champion.
    fingerprint: str


class Freshness(Record, frozen=True):
    """The log's last day when it last passed the checks, and the night on which that day was first seen."""

    FILE, REMEDY = "freshness.json", NIGHTLY

    last_day: date
    seen_on: date


@dataclass(frozen=True)
class History:
    """The latest night, if there was one, and the tables of all nights up to it."""

    night: Night | None
    drift: pl.DataFrame
    outcomes: pl.DataFrame
    # Each night's forecast totals beside the real ones.
    forecast_outcomes: pl.DataFrame = field(default_factory=FORECAST_OUTCOMES.to_frame)

    def write(self, folder: Path, *, with_night: bool) -> None:
        if self.night and with_night:
            self.night.write(folder)
        write_tables(folder, drift=self.drift, outcomes=self.outcomes)
        if len(self.forecast_outcomes):
            write_tables(folder, forecast_outcomes=self.forecast_outcomes)


def read_history(out: Path) -> History:
    """The latest that is undamaged, or an empty one. `flows.score` may have run since."""
    for scoring in reversed(list_scorings(out)):
        tables = ["drift", "outcomes", *(["forecast_outcomes"] if "forecast_outcomes.parquet" in scoring.files else [])]
        if scoring.is_intact(Night.FILE, *(f"{name}.parquet" for name in tables)):
            return History(Night.read(scoring.folder), *map(scoring.table, tables))
    return History(None, DRIFT.to_frame(), OUTCOMES.to_frame())


def awaiting_outcome(out: Path, outcomes: pl.DataFrame) -> list[Scoring]:
    """The lists of the days that have no realised result yet."""
    known = set(outcomes["as_of"])
    return [scoring for scoring in daily_lists(out) if scoring.horizon_days and scoring.as_of not in known]
