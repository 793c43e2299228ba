"""How far the scores and the leading features have moved since a champion's first night."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from features.catalog import FEATURES
from flows.store.nights import Bins

SCORE = "score"
WATCHED_FEATURES = 8
# With fewer rows a bin, chance alone would look like drift.
MOST_BINS, ROWS_PER_BIN = 10, 100


def watched(leading: Iterable[str]) -> list[str]:
    """The leading features in which a shift means something.

    Those that grow with the log's age always shift. A merchant's have few distinct values, which change bins together.
    """
    steady = (name for name in leading if name in FEATURES and FEATURES[name].is_steady)
    return [name for name in steady if not name.startswith("merchant_")][:WATCHED_FEATURES]


def baseline_of(columns: Iterable[pl.Series]) -> dict[str, Bins]:
    baseline = {}
    for column in columns:
        values = _numbers(column)
        known = values[~np.isnan(values)]
        bins = int(np.clip(len(known) // ROWS_PER_BIN, 2, MOST_BINS))
        edges = np.unique(np.quantile(known, np.arange(1, bins) / bins)).tolist() if len(known) else []
        baseline[column.name] = Bins(edges=edges, shares=_shares(values, edges).tolist())
    return baseline


def psi(bins: Bins, column: pl.Series) -> float:
    """The population stability index. Under 0.1 is commonly read as stable, and over 0.25 as a real shift."""
    then, now = np.array(bins.shares), _shares(_numbers(column), bins.edges)
    return float(np.sum((now - then) * np.log(now / then)))


def _numbers(column: pl.Series) -> np.ndarray:
    return column.cast(pl.Float64).to_numpy()


def _shares(values: np.ndarray, edges: list[float]) -> np.ndarray:
    """Blanks have the last bin. Half a row in each keeps the logarithm finite."""
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    counts = np.bincount(bins, minlength=len(edges) + 2) + 0.5
    return counts / counts.sum()
