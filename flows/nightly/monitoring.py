"""Tonight's drift, and the realised results of the nights whose horizon has closed."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl
from scipy.special import expit, logit

from features.cohorts import today
from features.cohorts.labels import repeat_purchases
from features.schema import PAIR
from features.settings.campaigns import UNNAMED
from features.staging.log import Log
from flows.campaign.results import realised, realised_totals
from flows.modeling.evaluation.drift import SCORE, baseline_of, psi, watched
from flows.modeling.model import Model
from flows.modeling.rows import Rows
from flows.runtime.workspace import Workspace
from flows.score.job import Scored
from flows.store.nights import DRIFT, FORECAST_OUTCOMES, OUTCOMES, Bins, History, awaiting_outcome
from flows.store.runs import Run
from flows.store.signature import is_same_shop


@dataclass(frozen=True)
class Drift:
    run: str
    baseline: dict[str, Bins]
    psi: dict[str, float]


def measure_drift(champion: Run, scored: Scored, before: History) -> Drift:
    """Against the champion's first night, which is tonight if another scored the night before."""
    model, rows = Model.load(champion.model_folder), scored.table.scan().filter("is_scored")
    prob = scored.scores["prob"].to_numpy()
    if model.forecaster:
        # The level is meant to move with the season, so that is no drift.
        prob = expit(logit(prob) - model.forecaster.level(Rows.of(rows.head(1).collect())))
    columns = [pl.Series(SCORE, prob), *rows.select(watched(model.leading)).collect()]
    baseline = before.night.baseline if before.night and before.night.run == champion.id else {}
    baseline = baseline_of(column for column in columns if column.name not in baseline) | baseline
    return Drift(champion.id, baseline, {column.name: psi(baseline[column.name], column) for column in columns})


def drift_history(before: History, as_of: date, drifts: list[Drift]) -> pl.DataFrame:
    """A second run for one day replaces that day's rows."""
    rows = [(as_of, drift.run, feature, value) for drift in drifts for feature, value in drift.psi.items()]
    history = pl.concat([before.drift, pl.DataFrame(rows, DRIFT, orient="row")])
    history = history.unique(["as_of", "run", "feature"], keep="last", maintain_order=True)
    return history.sort("as_of", maintain_order=True)


def new_outcomes(workspace: Workspace, log: Log, before: History) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Of the lists, and of the forecasts. A horizon has closed once the log reaches its last day. A night whose files
    are damaged, or that was another shop's, gets a blank row of the first."""
    reached, rows, totals = min(today(workspace.settings, log), log.last_day), [], []
    for scoring in awaiting_outcome(workspace.settings.out, before.outcomes):
        label_until = scoring.as_of + timedelta(scoring.horizon_days or 0)
        if label_until > reached:
            continue
        figures = {}
        if scoring.is_intact("scores.parquet") and is_same_shop(scoring, workspace.settings, log, workspace.workers):
            bought = repeat_purchases(log, scoring.as_of, label_until, workspace.workers)
            has_list = UNNAMED in scoring.drawn and scoring.is_intact(f"{UNNAMED}.parquet")
            figures = realised(
                scoring.table("scores"), scoring.table(UNNAMED) if has_list else None, bought.select(PAIR)
            )
            if scoring.is_intact("forecast.parquet", "customers.parquet"):
                actual = realised_totals(scoring.table("customers"), bought)
                totals += [
                    row | {"as_of": scoring.as_of, "actual": actual[row["total"]]}
                    for row in scoring.table("forecast").to_dicts()
                ]
        rows.append({"as_of": scoring.as_of, **figures})
    return pl.DataFrame(rows, OUTCOMES), pl.DataFrame(totals, FORECAST_OUTCOMES)
