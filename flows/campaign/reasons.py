"""Why each listed pair is there, in words."""

from pathlib import Path

import numpy as np
import polars as pl

from features.catalog import ALL_FEATURES
from features.engine.database import ResourceBudget
from features.engine.workers import Workers
from features.schema import PAIR
from features.table.build import FeatureTable
from flows.modeling.model import Model
from flows.modeling.prediction import Part
from flows.modeling.rows import Rows

REASONS = ("reason_1", "reason_2", "reason_3")


def add_reasons(
    listed: pl.DataFrame, model: Path, table: FeatureTable, direction: int, workers: Workers
) -> pl.DataFrame:
    parts = listed.partition_by("part")
    jobs = [(Part(model, table.parts[rows["part"][0]], rows.select(PAIR)), direction) for rows in parts]
    none = listed.select(*PAIR, **dict.fromkeys(REASONS, pl.lit(None, pl.String))).clear()
    return listed.join(pl.concat([none, *workers.map("Explaining", _explain, jobs)]), on=PAIR, maintain_order="left")


def reasons(model: Model, table: pl.DataFrame, direction: int) -> pl.DataFrame:
    """For each row, the features that push its score furthest up (1) or down (-1), in words, one a family."""
    features = [ALL_FEATURES[name] for name in model.ranker.explained]
    values, contributions = model.ranker.explain(Rows.of(table))
    push = np.where(np.isnan(values), 0, direction * contributions)

    families = np.array([feature.family for feature in features])
    columns = [np.flatnonzero(families == family) for family in np.unique(families)]
    leaders = np.column_stack([members[push[:, members].argmax(axis=1)] for members in columns])
    strongest = np.argsort(-np.take_along_axis(push, leaders, axis=1), axis=1, kind="stable")[:, : len(REASONS)]
    words = [
        [features[column].say(float(values[row, column])) for column in chosen if push[row, column] > 0]
        for row, chosen in enumerate(np.take_along_axis(leaders, strongest, axis=1).tolist())
    ]
    lists = pl.Series(words, dtype=pl.List(pl.String)).list
    return pl.DataFrame({name: lists.get(place, null_on_oob=True) for place, name in enumerate(REASONS)})


def _explain(job: tuple[Part, int], budget: ResourceBudget) -> pl.DataFrame:
    part, direction = job
    model, table = part.open(budget)
    return table.select(PAIR).hstack(reasons(model, table, direction))
