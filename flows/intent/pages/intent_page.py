"""The page of a visit-intent comparison."""

from pathlib import Path

import polars as pl

from flows.intent.layout import LABEL
from flows.intent.models.comparison import ComparisonResult
from flows.intent.pages import intent_tables, visit_charts
from flows.intent.visits import Visits
from flows.reporting.charts import Axis, Chart, chart
from flows.reporting.curves import curves
from flows.reporting.marks import BLUE, GREY, RED, Guide, Line
from flows.reporting.page import write_page

CATEGORIES_SHOWN = ("Month", "VisitorType")


def write_intent_page(path: Path, visits: Visits, outcome: ComparisonResult) -> None:
    table, metrics = visits.table, outcome.metrics
    correlations = visit_charts.correlations(table)
    leading = visit_charts.leading_columns(correlations)
    predictions = {name: rows for (name,), rows in outcome.predictions.partition_by("model", as_dict=True).items()}
    write_page(
        path,
        Path(__file__).with_name("intent.html"),
        is_demo=visits.is_demo,
        source=visits.describe(),
        champion=metrics.row(by_predicate=pl.col("model") == outcome.champion, named=True),
        findings=intent_tables.findings(outcome),
        remarks=intent_tables.method(outcome),
        metrics=metrics,
        figures=metrics.select("model", "preparation", "sampler", *intent_tables.FIGURES),
        curves=curves(predictions, outcome.champion, "purchases"),
        learning=_learning(outcome.epochs),
        columns=_columns(visits),
        classes=[("no purchase", (~table[LABEL]).sum()), ("purchase", table[LABEL].sum())],
        rates={name: visit_charts.purchase_rates(table, name) for name in CATEGORIES_SHOWN if name in table.columns},
        correlations=correlations,
        distributions=visit_charts.distributions(table, leading),
        pair_grid=visit_charts.pair_grid(table, leading),
    )


def _columns(visits: Visits) -> pl.DataFrame:
    rows = []
    for column in visits.summary():
        ends = [f"{end:,.3f}".rstrip("0").rstrip(".") for end in column["range"] or () if end is not None]
        rows.append(column | {"range": " to ".join(ends) or None})
    return pl.DataFrame(rows, schema_overrides={"range": pl.String})


def _learning(epochs: list[dict[str, float]]) -> list[Chart]:
    if not epochs:
        return []
    history, best = pl.DataFrame(epochs), min(epochs, key=lambda epoch: epoch["validation_loss"])["epoch"]
    charts = []
    for figure, axis in (("loss", Axis("log loss")), ("accuracy", Axis("accuracy", "share"))):
        lines = [
            Line(history["epoch"].to_numpy(), history[f"{part}_{figure}"].to_numpy(), name=part, color=color)
            for part, color in (("train", BLUE), ("validation", RED))
        ]
        kept = Guide("x", best, name=f"weights kept (epoch {best:.0f})", color=GREY)
        charts.append(chart(figure.capitalize(), Axis("epoch", "whole"), axis, [*lines, kept]))
    return charts
