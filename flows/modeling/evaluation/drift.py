"""How far the scores and the leading features have moved since a champion's first night."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from features.catalog import FEATURES
from flows.store.nights import Bins

SCORE = "score"
WATCHED_FEATURES = 8
# With fewer rows a bin, chance alone would look like drift.
MOST_BINS, ROWS_PER_BIN = 10, 40
# How far a point mass may move and stay in its bin, as a share of its median distance from the other values.
LEEWAY = 0.25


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
        edges = _edges(values[np.isfinite(values)])
        baseline[column.name] = Bins(edges=edges, shares=_shares(values, edges).tolist(), rows=len(values))
    return baseline


def psi(bins: Bins, column: pl.Series) -> float:
    """The population stability index. Under 0.1 is commonly read as stable, and over 0.25 as a real shift."""
    # One floor for both, or a bin that is empty in two samples of different sizes would count as drift.
    floor = 0.5 / (min(len(column), bins.rows or len(column)) + len(bins.shares) / 2)
    then, now = np.maximum(bins.shares, floor), np.maximum(_shares(_numbers(column), bins.edges), floor)
    return float(np.sum((now - then) * np.log(now / then)))


def _edges(known: np.ndarray) -> list[float]:
    """Quantiles, and a bin of its own for each point mass: a value that fills one. No edge lies on a value."""
    if not len(known):
        return []
    values, counts = np.unique(known, return_counts=True)
    bins = int(np.clip(len(known) // ROWS_PER_BIN, 2, MOST_BINS))
    is_mass = counts >= len(known) / bins
    at = np.searchsorted(np.cumsum(counts), len(known) * np.arange(1, bins) / bins)
    at = at[~is_mass[at] & (at < len(values) - 1)]
    edges, masses = (values[at] + values[at + 1]) / 2, values[is_mass]
    halfway = np.r_[-np.inf, (masses[:-1] + masses[1:]) / 2, np.inf]
    for mass, lowest, highest in zip(masses, halfway, halfway[1:], strict=False):
        distances = np.abs(known[known != mass] - mass)
        # A constant column has no scale, so it may move by rounding only.
        leeway = LEEWAY * np.median(distances) if len(distances) else 1e-6 * max(abs(mass), 1)
        low, high = max(mass - leeway, lowest), min(mass + leeway, highest)
        edges = np.r_[edges[(edges < low) | (edges > high)], low, high]
    return np.unique(edges).tolist()


def _numbers(column: pl.Series) -> np.ndarray:
    return column.cast(pl.Float64).to_numpy()


def _shares(values: np.ndarray, edges: list[float]) -> np.ndarray:
    """Blanks have the last bin. Half a row in each keeps the logarithm finite."""
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))
    counts = np.bincount(bins, minlength=len(edges) + 2) + 0.5
    return counts / counts.sum()
