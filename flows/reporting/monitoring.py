"""Drift and realised results over the nights, as the charts and tables of a page."""

from dataclasses import dataclass
from typing import Any

import polars as pl
import polars.selectors as cs

from features.catalog import ALL_FEATURES
from flows.reporting.charts import Axis, Chart, chart
from flows.reporting.forecasts import in_whole_units
from flows.reporting.marks import GREY, INK, RED, RIVALS, Guide, Intervals, Line, Mark
from flows.reporting.page import in_words
from flows.store.nights import RANKING, History, Night
from flows.store.scorings import Scoring

SCORE = "score"
DRAWN_FEATURES, LISTED_NIGHTS, LISTED_FORECASTS = 4, 14, 5


@dataclass(frozen=True)
class Panel:
    charts: list[Chart]
    table: pl.DataFrame


@dataclass(frozen=True)
class Monitoring:
    """A panel is None until there is something to show."""

    night: Night | None
    drift: Panel | None
    outcomes: Panel | None
    forecasts: Panel | None

    @classmethod
    def of(cls, history: History, scoring: Scoring, limit: float) -> "Monitoring":
        """`limit` is that of drift."""
        drift, outcomes, totals = history.drift, history.outcomes, history.forecast_outcomes
        return cls(
            history.night,
            _drift(drift, scoring, limit) if len(drift) else None,
            _outcomes(outcomes) if len(outcomes) else None,
            _forecasts(totals) if len(totals) else None,
        )


def _drift(drift: pl.DataFrame, scoring: Scoring, limit: float) -> Panel:
    # Within a night, the order of the rows says which champion came last.
    drift = drift.sort("as_of", maintain_order=True)
    latest = latest_drift(drift)
    meanings = pl.Series("meaning", [_in_words(name, scoring) for name in latest["feature"]])
    charts = _drift_charts(drift, [name for name in latest["feature"] if name != SCORE], limit)
    return Panel(charts, latest.insert_column(1, meanings))


def _outcomes(outcomes: pl.DataFrame) -> Panel:
    outcomes = outcomes.sort("as_of").select(RANKING).with_columns(cs.float().fill_nan(None))
    return Panel(_outcome_charts(outcomes), outcomes.tail(LISTED_NIGHTS).reverse())


def _forecasts(totals: pl.DataFrame) -> Panel:
    latest = totals.filter(pl.col("as_of").rank("dense", descending=True) <= LISTED_FORECASTS)
    return Panel(_forecast_charts(totals), in_whole_units(latest).sort("as_of", descending=True, maintain_order=True))


def latest_drift(drift: pl.DataFrame) -> pl.DataFrame:
    """Each feature of the latest night once, the most drifted first.

    `psi` is that of the champion that scored. If it replaced another that night, the other's is `outgoing_champion`.
    """
    night = drift.filter(pl.col("as_of") == pl.max("as_of"))
    champion, *replaced = night["run"].reverse().unique(maintain_order=True)
    table = night.filter(run=champion).select("feature", "psi")
    if replaced:
        outgoing = night.filter(run=replaced[0]).select("feature", outgoing_champion="psi")
        table = table.join(outgoing, on="feature", how="full", coalesce=True)
    return table.sort(-pl.max_horizontal(cs.float()), "feature", nulls_last=True)


def _champion_changes(drift: pl.DataFrame) -> dict[str, pl.Series]:
    """The nights that ended with another champion than they began with. Run ids sort by time."""
    nights = drift.group_by("as_of", maintain_order=True).agg(pl.last("run"))
    before = nights["run"].shift(fill_value=drift["run"][0])
    return {
        "new champion": nights["as_of"].filter(nights["run"] > before),
        "rollback": nights["as_of"].filter(nights["run"] < before),
    }


def _in_words(feature: str, scoring: Scoring) -> str:
    return in_words(feature, scoring) if feature in ALL_FEATURES else "the predicted probability" * (feature == SCORE)


def _nights(history: pl.DataFrame) -> Axis:
    return Axis.of_days(history["as_of"][0], history["as_of"][-1])


def _drift_charts(drift: pl.DataFrame, features: list[str], limit: float) -> list[Chart]:
    def line(feature: str, **look: Any) -> Line:
        # Blank, and so not drawn, under a champion that did not watch it.
        psi = pl.col("psi").filter(pl.col("feature") == feature).first()
        history = drift.group_by("as_of", "run", maintain_order=True).agg(psi)
        return Line(history["as_of"].to_numpy(), history["psi"].to_numpy(), has_dots=len(history) < 30, **look)

    guides: list[Mark] = [Guide("y", limit, name="drift limit", color=RED)]
    for (name, days), color in zip(_champion_changes(drift).items(), (GREY, INK), strict=True):
        guides += [Guide("x", day, name="" if n else name, color=color) for n, day in enumerate(days)]
    lines = {
        "Drift of the scores": [line(SCORE)] if SCORE in drift["feature"] else [],
        "Features that drifted most": [
            line(name, name=name, color=color) for name, color in zip(features[:DRAWN_FEATURES], RIVALS, strict=False)
        ],
    }
    psi = Axis("PSI", low=0)
    return [chart(title, _nights(drift), psi, [*drawn, *guides]) for title, drawn in lines.items() if drawn]


def _outcome_charts(outcomes: pl.DataFrame) -> list[Chart]:
    charts = []
    for figure, title, axis, nothing in (
        ("auc", "Realised AUC", Axis("ROC AUC"), Guide("y", 0.5, name="chance", color=GREY)),
        ("lift_top10", "Realised lift of the top 10%", Axis("lift"), Guide("y", 1, name="chance", color=GREY)),
    ):
        known = outcomes.drop_nulls(figure)
        if len(known):
            days = known["as_of"].to_numpy()
            marks = [Line(days, known[figure].to_numpy(), has_dots=len(known) < 30), nothing]
            if f"{figure}_low" in known.columns:
                low, high = (known[f"{figure}_{end}"].to_numpy() for end in ("low", "high"))
                marks.append(Intervals(days, low, high, name="95% interval"))
            charts.append(chart(title, _nights(outcomes), axis, marks))
    return charts


def _forecast_charts(totals: pl.DataFrame) -> list[Chart]:
    charts = []
    for (total,), rows in totals.group_by("total", maintain_order=True):
        days, expected, low, high, actual = (
            rows[name].to_numpy() for name in ("as_of", "expected", "low", "high", "actual")
        )
        marks: list[Mark] = [
            Intervals(days, low, high, name="80% range"),
            Line(days, expected, has_dots=len(rows) < 30, name="forecast"),
            Line(days, actual, has_dots=len(rows) < 30, name="what happened", color=RED),
        ]
        words = total.replace("_", " ")
        charts.append(chart(words.capitalize(), _nights(totals), Axis(f"{words} in the horizon", low=0), marks))
    return charts
