"""The page of one night: what was decided, and drift and realised results over time."""

from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from features.catalog import ALL_FEATURES
from flows.reporting.charts import Axis, Chart, chart
from flows.reporting.marks import GREY, RED, RIVALS, Guide, Intervals, Line, Mark
from flows.reporting.page import TEMPLATES, files_read, write_page
from flows.store.nights import History
from flows.store.scorings import Scoring

SCORE = "score"
DRAWN_FEATURES, LISTED_NIGHTS = 4, 14


def write_nightly_page(path: Path, scoring: Scoring, history: History, limit: float) -> None:
    """`limit` is that of drift."""
    drift, outcomes = history.drift, history.outcomes
    content: dict[str, Any] = {"night": history.night, "drift": None, "outcomes": None}
    if len(drift):
        drift = drift.sort("as_of", "feature")
        latest = drift.filter(pl.col("as_of") == pl.max("as_of")).sort("psi", descending=True, nulls_last=True)
        content["drift"] = {
            "score": next(iter(latest.filter(feature=SCORE)["psi"]), None),
            "charts": _drift_charts(drift, [name for name in latest["feature"] if name != SCORE], limit),
            "table": latest.select("feature", meaning=pl.Series(map(_in_words, latest["feature"])), psi="psi"),
        }
    if len(outcomes):
        outcomes = outcomes.sort("as_of").with_columns(cs.float().fill_nan(None))
        content["outcomes"] = {"charts": _outcome_charts(outcomes), "latest": outcomes.tail(LISTED_NIGHTS).reverse()}
    files = files_read(scoring.inputs)
    write_page(
        path, TEMPLATES / "nightly.html", is_demo=scoring.is_demo, record=scoring, limit=limit, files=files, **content
    )


def _in_words(feature: str) -> str:
    return (
        ALL_FEATURES[feature].in_words if feature in ALL_FEATURES else "the predicted probability" * (feature == SCORE)
    )


def _nights(history: pl.DataFrame) -> Axis:
    return Axis.of_days(history["as_of"][0], history["as_of"][-1])


def _drift_charts(drift: pl.DataFrame, features: list[str], limit: float) -> list[Chart]:
    def line(feature: str, **look: Any) -> Line:
        history = drift.filter(feature=feature)
        return Line(history["as_of"].to_numpy(), history["psi"].to_numpy(), has_dots=len(history) < 30, **look)

    changes = drift.filter(pl.col("run") != pl.col("run").shift())["as_of"].unique().sort()
    guides: list[Mark] = [Guide("y", limit, name="drift limit", color=RED)]
    guides += [Guide("x", day, name="" if n else "new champion", color=GREY) for n, day in enumerate(changes)]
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
        (
            "effect",
            "Effect of the campaign",
            Axis("target minus control", "share"),
            Guide("y", name="no effect", color=GREY),
        ),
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
