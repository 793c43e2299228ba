"""The visits themselves in charts and tables: how their columns relate to each other and to a purchase."""

from itertools import combinations_with_replacement

import numpy as np
import polars as pl

from flows.intent.layout import LABEL, MONTHS, NUMBERS
from flows.reporting.charts import SMALL, Axis, Chart, chart
from flows.reporting.marks import BLUE, RED, Bars, Cloud

CLASSES = {False: ("no purchase", BLUE), True: ("purchase", RED)}
LEADING, BINS, CELLS, COMMONEST = 4, 20, 45, 12
Correlations = dict[str, dict[str, float | None]]


def correlations(visits: pl.DataFrame) -> Correlations:
    """Pearson's r among the numbers and the label. It is None for a column that never varies."""
    numbers = visits.select(name for name in (*NUMBERS, LABEL) if name in visits.columns).cast(pl.Float64)
    pairs = list(combinations_with_replacement(numbers.columns, 2))
    values = numbers.select(pl.corr(a, b).fill_nan(None).alias(f"{a} {b}") for a, b in pairs).row(0)
    matrix: Correlations = {name: {} for name in numbers.columns}
    for (a, b), r in zip(pairs, values, strict=True):
        matrix[a][b] = matrix[b][a] = r
    return matrix


def leading_columns(matrix: Correlations) -> list[str]:
    strengths = {name: abs(r) for name, r in matrix[LABEL].items() if name != LABEL and r is not None}
    return sorted(strengths, key=lambda name: -strengths[name])[:LEADING]


def distributions(visits: pl.DataFrame, columns: list[str]) -> list[Chart]:
    charts = []
    for column in columns:
        axis, values = _scaled(visits[column])
        edges, marks = np.linspace(0, np.nanmax(values), BINS + 1), []
        for label, (name, color) in CLASSES.items():
            counts, _ = np.histogram(values[visits[LABEL].to_numpy() == label], BINS, (0, edges[-1]))
            marks.append(Bars(edges, counts / max(counts.sum(), 1), name=name, color=color))
        charts.append(chart(f"{column} by class", axis, Axis("share of the class", "share"), marks, size=SMALL))
    return charts


def pair_grid(visits: pl.DataFrame, columns: list[str]) -> list[list[Chart]]:
    """The rows of a lower triangle."""
    scaled, labels = [_scaled(visits[column]) for column in columns], visits[LABEL].to_numpy()

    def pair(x_axis: Axis, x: np.ndarray, y_axis: Axis, y: np.ndarray) -> Chart:
        marks, known = [], ~np.isnan(x + y)
        for label, (name, color) in CLASSES.items():
            rows = known & (labels == label)
            marks.append(Cloud(x[rows], y[rows], CELLS, 2.2, name=name, color=color))
        return chart(f"{y_axis.label} against {x_axis.label}", x_axis, y_axis, marks, size=SMALL)

    return [[pair(*across, *scaled[row]) for across in scaled[:row]] for row in range(1, len(scaled))]


def purchase_rates(visits: pl.DataFrame, column: str) -> list[tuple[str, int, float]]:
    """The commonest values, each with its visits and the share of them that ended in a purchase."""
    rates = visits.group_by(pl.col(column).fill_null("blank")).agg(pl.len(), pl.mean(LABEL))
    rows = rates.sort("len", column, descending=[True, False]).head(COMMONEST + (column == "Month")).rows()
    return sorted(rows, key=lambda row: (*MONTHS, "blank").index(row[0])) if column == "Month" else rows


def _scaled(column: pl.Series) -> tuple[Axis, np.ndarray]:
    """Counts and durations have long tails, and rates do not. A blank is NaN."""
    values = column.to_numpy()
    if np.nanmax(values) > 10:
        return Axis(column.name, "log"), np.log1p(values)
    return Axis(column.name), values
