"""The forecasts' totals and their backtest in words."""

import polars as pl

from flows.modeling.forecasts.backtest import MODEL
from flows.modeling.forecasts.forecaster import RANGE
from flows.modeling.forecasts.targets import TARGETS


def with_coverage(totals: pl.DataFrame, pairs: int, *, has_merchants: bool) -> pl.DataFrame:
    """For forecast.csv. Whoever reads it beside the shop's sales must know whom it leaves out."""
    counted = "pairs of a customer and a merchant" if has_merchants else "customers"
    words = (
        f"Existing customers only: the {pairs:,} {counted} that have bought. New customers, and any who are not in "
        f"the cohort, come on top. Low and high are an {RANGE:.0%} range. Orders count a customer's purchase days."
    )
    return totals.with_columns(pl.col("expected", "low", "high").round(2), covers=pl.lit(words))


def in_whole_units(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(pl.col("expected", "low", "high", "actual").round().cast(pl.Int64, strict=False))


def totals_in_words(totals: pl.DataFrame) -> str:
    figures = [
        f"{row['total'].replace('_', ' ')} {row['expected']:,.0f} ({row['low']:,.0f} to {row['high']:,.0f})"
        for row in totals.to_dicts()
    ]
    first_day, last_day = totals.select("first_day", "last_day").row(0)
    horizon = f"the {(last_day - first_day).days + 1} days to {last_day}"
    return f"Forecast for {horizon}, of existing customers only: {', '.join(figures)}."


def forecast_findings(figures: pl.DataFrame) -> list[str]:
    """A sentence for each forecast of a backtest: the model beside its strongest baseline, and its total."""
    sentences = []
    for target in TARGETS:
        name, measure = next(iter(target.measures.items()))
        rows = figures.filter(forecast=target.name, measure=name).drop_nulls("value")
        if MODEL not in rows["by"] or len(rows) < 2:
            continue
        ours = rows.filter(by=MODEL).row(0, named=True)
        best = rows.filter(pl.col("by") != MODEL).sort("value", descending=measure.is_gain).row(0, named=True)
        sentence = f"{target.name}: {name} {ours['value']:.3f}, against {best['value']:.3f} for {best['by']}"
        if target.total:
            total = target.total.replace("_", " ")
            sentence += f"; {total} forecast at {ours['expected']:,.0f}, and really {ours['actual']:,.0f}"
        sentences.append(f"{sentence}.")
    return sentences
