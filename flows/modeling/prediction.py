"""Scores a feature table file by file, so that memory stays bounded and a cluster can share the work."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import polars as pl

from features.engine.database import ResourceBudget
from features.engine.workers import Workers
from features.schema import PAIR
from features.table.build import FeatureTable, scan_part
from flows.modeling.model import Model
from flows.modeling.rows import Rows


@dataclass(frozen=True)
class Explaining:
    """What to keep of each score, to say later why it is so."""

    theme_of: Callable[[str], str]
    # Columns of the table, where it has them.
    facts: tuple[str, ...]


def score_table(
    model: Path, table: FeatureTable, workers: Workers, explaining: Explaining | None = None
) -> pl.DataFrame:
    """Each pair to score once and in order, with its forecasts and its history.

    With `explaining` it has two structs more: `pushes`, the log-odds that each theme adds, and `facts`.
    """
    columns = pl.concat(workers.map("Scoring", partial(_score, model, explaining), table.parts)).to_dict()
    order = pl.DataFrame(columns).select(pl.arg_sort_by(PAIR)).to_series()
    # A column at a time, since sorting the frame would hold it twice.
    return pl.DataFrame([columns.pop(name).rechunk().gather(order) for name in list(columns)])


def forecast_totals(model: Path, table: FeatureTable, scored: pl.DataFrame) -> pl.DataFrame | None:
    """What some pairs from `score_table` add up to, if the model has forecasts."""
    forecaster, row = Model.load(model).forecaster, Rows.of(table.scan().head(1).collect())
    return forecaster.totals(scored, row) if forecaster and len(scored) else None


def _score(folder: Path, explaining: Explaining | None, part: Path, budget: ResourceBudget) -> pl.DataFrame:
    model, table = Model.load(folder), scan_part(part).filter("is_scored").collect()
    model.limit_threads(budget.threads)
    if explaining:
        themes: dict[str, list[str]] = {}
        for name in model.recipe.explained:
            themes.setdefault(explaining.theme_of(name), []).append(name)
        forecasts, pushes = model.explain(table, themes)
        facts = table.select(name for name in explaining.facts if name in table.columns)
        forecasts = forecasts.with_columns(pushes=pushes.to_struct(), facts=facts.to_struct())
    else:
        forecasts = model.forecast(table)
    return table.select(
        *PAIR,
        *forecasts,
        silent_days="pair_recency_days",
        last_purchase=pl.col("cutoff") - pl.duration(days="pair_recency_days"),
        purchase_days="pair_buy_days",
        usual_gap_days=pl.col("pair_gap_median") if "pair_gap_median" in table.columns else pl.lit(None, pl.Float32),
        purchases="buys",
        spend=pl.col("pair_spend") if "pair_spend" in table.columns else pl.lit(None, pl.Float64),
    )
