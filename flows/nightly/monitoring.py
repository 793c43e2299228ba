"""Tonight's drift, and the realised results of the nights whose horizon has closed."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from features.cohorts import today
from features.log import Log
from features.outcomes import repeat_purchases
from flows.modeling.champion import Run
from flows.modeling.drift import SCORE, Baseline, baseline_of, psi, watched
from flows.modeling.model import Model
from flows.modeling.outcomes import realised
from flows.nightly.nights import DRIFT, OUTCOMES, Night, awaiting_outcome, is_intact
from flows.runtime.workspace import Workspace
from flows.score.run import Scored


@dataclass(frozen=True)
class Drift:
    run: str
    baseline: Baseline
    psi: dict[str, float]


def measure_drift(champion: Run, scored: Scored, before: Night) -> Drift:
    """Against the champion's first night, which is tonight if another scored the night before."""
    rows, names = scored.table.scan().filter("is_scored"), watched(Model.load(champion.model_folder).leading)
    columns = [scored.scores["prob"].alias(SCORE), *rows.select(names).collect()]
    baseline = before.notes["baseline"] if before.notes.get("run") == champion.id else {}
    baseline = baseline_of(column for column in columns if column.name not in baseline) | baseline
    return Drift(champion.id, baseline, {column.name: psi(baseline, column) for column in columns})


def drift_history(before: Night, as_of: date, drifts: list[Drift]) -> pl.DataFrame:
    """A second run for one day replaces that day's rows."""
    rows = [(as_of, drift.run, feature, value) for drift in drifts for feature, value in drift.psi.items()]
    history = pl.concat([before.drift, pl.DataFrame(rows, DRIFT, orient="row")])
    history = history.unique(["as_of", "run", "feature"], keep="last", maintain_order=True)
    return history.sort("as_of", maintain_order=True)


def new_outcomes(space: Workspace, log: Log, before: Night) -> pl.DataFrame:
    """A horizon has closed once the log reaches its last day. A night whose files are damaged gets a blank row."""
    reached, rows = min(today(space.settings, log), log.last_day), []
    for scoring in awaiting_outcome(space.settings.out, before.outcomes):
        label_until = scoring.as_of + timedelta(scoring.record["horizon_days"])
        if label_until > reached:
            continue
        figures = {}
        if is_intact(scoring, "scores.parquet", "campaign.parquet"):
            bought = repeat_purchases(log, scoring.as_of, label_until, space.workers)
            figures = realised(scoring.table("scores"), scoring.table("campaign"), bought)
        rows.append({"as_of": scoring.as_of, **figures})
    return pl.DataFrame(rows, OUTCOMES)
