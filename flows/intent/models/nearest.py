"""One nearest neighbour on the raw values, as three plain functions."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import recall_score
from sklearn.neighbors import KNeighborsClassifier

from flows.intent.layout import CATEGORIES, COLUMNS, LABEL, PAGE_COUNTS
from flows.intent.models.preparation import fit_raw
from flows.intent.models.scorers import Neighbours
from flows.intent.visits import read_visits


def load_data(path: str | Path) -> tuple[list[list[int | float]], list[int]]:
    """Returns `(evidence, labels)`: each visit's 17 values in the layout's order, and 1 for a purchase or else 0.

    Month is 0-11, VisitorType 1 for returning and otherwise 0, and Weekend 0 or 1. Counts and codes are integers,
    and the rest floats. A blank is its column's median.
    """
    table = read_visits(Path(path)).table
    visits = table.select(COLUMNS)
    evidence = fit_raw(visits).filled(visits).with_columns(pl.col(*PAGE_COUNTS, *CATEGORIES).cast(pl.Int64))
    return [list(row) for row in evidence.iter_rows()], table[LABEL].cast(pl.Int8).to_list()


def train_model(evidence: Sequence[Sequence[float]], labels: Sequence[int]) -> KNeighborsClassifier:
    """A fitted scikit-learn classifier with k = 1. Call its `predict` on more evidence."""
    return Neighbours(np.asarray(evidence), np.asarray(labels)).classifier


def evaluate(labels: Sequence[int], predictions: Sequence[int]) -> tuple[float, float]:
    """Returns `(sensitivity, specificity)`: the shares of purchases, and of other visits, that were predicted right.

    A share of no visits is NaN.
    """
    sensitivity, specificity = recall_score(labels, predictions, labels=[1, 0], average=None, zero_division=np.nan)
    return float(sensitivity), float(specificity)
