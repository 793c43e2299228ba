"""Why each listed pair is there, in words."""

from pathlib import Path

import numpy as np
import polars as pl

from features.catalog import ALL_FEATURES, ORDER_COUNTS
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
    parts = listed.select(*PAIR, "part").partition_by("part", as_dict=True)
    jobs = [(Part(model, table.parts[part], rows.select(PAIR)), direction) for (part,), rows in parts.items()]
    none = listed.select(*PAIR, **dict.fromkeys(REASONS, pl.lit(None, pl.String))).clear()
    return listed.join(pl.concat([none, *workers.map("Explaining", _explain, jobs)]), on=PAIR, maintain_order="left")


def reasons(model: Model, table: pl.DataFrame, direction: int) -> pl.DataFrame:
    """For each row, the features that push its score furthest up (1) or down (-1), in words, one a family.

    A shop's table has the `ORDER_COUNTS`, which are told in place of their lines.
    """
    features = [ALL_FEATURES[name] for name in model.ranker.explained]
    values, contributions = model.ranker.explain(Rows.of(table))
    push = np.where(np.isnan(values), 0, direction * contributions)
    if orders := {lines: table[name] for lines, name in ORDER_COUNTS.items() if name in table.columns}:
        features = [one.counting("orders" if one.name in orders else "order lines") for one in features]
        values = np.column_stack(
            [orders[one.name] if one.name in orders else values[:, at] for at, one in enumerate(features)]
        )

    families = np.array([feature.family for feature in features])
    columns = [np.flatnonzero(families == family) for family in np.unique(families)]
    leaders = np.column_stack([members[push[:, members].argmax(axis=1)] for members in columns])
    strongest = np.argsort(-np.take_along_axis(push, leaders, axis=1), axis=1, kind="stable")[:, : len(REASONS)]
    chosen = np.take_along_axis(leaders, strongest, axis=1)
    values, push = (np.take_along_axis(matrix, chosen, axis=1) for matrix in (values, push))
    cells = (matrix.ravel().tolist() for matrix in (chosen, values, push))
    words = [features[column].say(value) if size > 0 else None for column, value, size in zip(*cells, strict=True)]
    lists = pl.Series(words, dtype=pl.String).reshape(chosen.shape).arr
    return pl.DataFrame({name: lists.get(place, null_on_oob=True) for place, name in enumerate(REASONS)})


def _explain(job: tuple[Part, int], budget: ResourceBudget) -> pl.DataFrame:
    part, direction = job
    model, table = part.open(budget)
    return table.select(PAIR).hstack(reasons(model, table, direction))
