"""Scores a feature table file by file, so that memory stays bounded and a cluster can share the work."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from features.engine.database import ResourceBudget
from features.engine.workers import Workers
from features.schema import PAIR
from features.table.build import FeatureTable, scan_part
from flows.modeling.model import Model
from flows.modeling.rows import Rows


@dataclass(frozen=True)
class Part:
    model: Path
    features: Path
    pairs: pl.DataFrame | None = None

    def open(self, budget: ResourceBudget) -> tuple[Model, pl.DataFrame]:
        model = Model.load(self.model)
        model.limit_threads(budget.threads)
        table = scan_part(self.features)
        wanted = table.filter("is_scored") if self.pairs is None else table.join(self.pairs.lazy(), on=PAIR, how="semi")
        return model, wanted.collect()


def score_table(model: Path, table: FeatureTable, workers: Workers) -> pl.DataFrame:
    """Each pair to score once, with its forecasts, its context for the campaign, and the `part` that holds it."""
    scored = workers.map("Scoring", _score, [Part(model, path) for path in table.parts])
    return pl.concat([frame.with_columns(part=number) for number, frame in enumerate(scored)])


def forecast_totals(model: Path, table: FeatureTable, scored: pl.DataFrame) -> pl.DataFrame | None:
    """What some pairs from `score_table` add up to, if the model has forecasts."""
    forecaster, row = Model.load(model).forecaster, Rows.of(table.scan().head(1).collect())
    return forecaster.totals(scored, row) if forecaster and len(scored) else None


def _score(part: Part, budget: ResourceBudget) -> pl.DataFrame:
    model, table = part.open(budget)
    return table.select(
        *PAIR,
        *model.forecast(table),
        last_purchase=pl.col("cutoff") - pl.duration(days="pair_recency_days"),
        purchase_days="pair_buy_days",
        usual_gap_days=pl.col("pair_gap_median") if "pair_gap_median" in table.columns else pl.lit(None, pl.Float32),
        purchases="buys",
        spend=pl.col("pair_spend") if "pair_spend" in table.columns else pl.lit(None, pl.Float64),
    )
