"""The four ways to turn visits into the numbers that a model sees.

Each is fitted on the rows that it is given and no others. Fitted, it is plain data, so C can repeat it.
"""

from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel

from flows.intent.layout import CATEGORIES, COLUMNS, DURATIONS, LEAKY_COLUMN, MONTHS, NUMBERS, PAGE_COUNTS, RETURNING
from flows.intent.settings import Selected

ROWS_AT_ONCE = 50_000


class Term(BaseModel, frozen=True):
    """One numeric input: `(shape(weighted sum of columns * (pages seen + 1) ** page_power) - mean) / spread`."""

    name: str
    weights: dict[str, float]
    page_power: Literal[-1, 0, 1] = 0
    # "log" is asinh: a logarithm for large values that is also defined at zero and below.
    shape: Literal["plain", "log", "is_positive"] = "plain"
    mean: float = 0
    spread: float = 1

    @property
    def columns(self) -> set[str]:
        return {*self.weights, *(PAGE_COUNTS if self.page_power else ())}

    def expression(self) -> pl.Expr:
        value = pl.sum_horizontal(pl.col(column) * weight for column, weight in self.weights.items())
        if self.page_power:
            value *= (pl.sum_horizontal(PAGE_COUNTS) + 1.0) ** self.page_power
        shaped = {"plain": value, "log": value.arcsinh(), "is_positive": (value > 0).cast(pl.Float64)}[self.shape]
        return ((shaped - self.mean) / self.spread).alias(self.name)


class Preparation(BaseModel, frozen=True):
    """The inputs are the terms, then one 0/1 column for each level. A blank or unknown category has no level."""

    name: str
    # What stands in for a blank, in each column that is used as a number.
    medians: dict[str, float]
    terms: list[Term]
    levels: dict[str, list[str]] = {}
    # If set, all inputs appear once more, as zeros wherever this column is zero.
    crossed_with: str | None = None

    @property
    def columns(self) -> list[str]:
        return [column for column in COLUMNS if column in self.medians or column in self.levels]

    def filled(self, visits: pl.DataFrame) -> pl.DataFrame:
        return visits.with_columns(as_number(column).fill_null(median) for column, median in self.medians.items())

    def unseen(self, visits: pl.DataFrame) -> dict[str, int]:
        """For each column that has any, the cells whose category was too rare in training to have a level."""
        counts = {column: int((~visits[column].is_in(levels)).sum()) for column, levels in self.levels.items()}
        return {column: count for column, count in counts.items() if count}

    def __call__(self, visits: pl.DataFrame) -> np.ndarray:
        inputs = [term.expression() for term in self.terms]
        inputs += [pl.col(column).eq_missing(level) for column, levels in self.levels.items() for level in levels]
        if self.crossed_with:
            inputs += [each.cast(pl.Float32) * (pl.col(self.crossed_with) > 0) for each in inputs]
        named = {str(position): each.cast(pl.Float32) for position, each in enumerate(inputs)}
        matrix = np.empty((len(visits), len(inputs)), np.float32)
        for start in range(0, len(visits), ROWS_AT_ONCE):
            part = self.filled(visits.slice(start, ROWS_AT_ONCE))
            matrix[start : start + ROWS_AT_ONCE] = part.select(**named).to_numpy()
        return matrix


def as_number(column: str) -> pl.Expr:
    """Month as 0-11, VisitorType 1 for returning and otherwise 0, Weekend 0 or 1, and other codes as they are."""
    value = pl.col(column)
    if column == "Month":
        value = value.replace_strict(MONTHS, range(12), default=None)
    elif column == "VisitorType":
        value = value == RETURNING
    return value.cast(pl.Float64, strict=False)


# Rates lie between 0 and 0.2, where a logarithm only bends them once they are percentages.
PERCENT = {"BounceRates": 100.0, "ExitRates": 100.0}
LOG_TERMS = (
    *(Term(name=column, weights={column: PERCENT.get(column, 1)}, shape="log") for column in NUMBERS),
    Term(name="seconds_per_page", weights=dict.fromkeys(DURATIONS, 1), page_power=-1, shape="log"),
    Term(name="administrative_percent", weights={"Administrative": 100}, page_power=-1, shape="log"),
    Term(name="total_page_value", weights={"PageValues": 1}, page_power=1, shape="log"),
    Term(name="total_exit_rate", weights={"ExitRates": 10}, page_power=1, shape="log"),
    Term(name="total_bounce_rate", weights={"BounceRates": 10}, page_power=1, shape="log"),
    Term(name="exits_beyond_bounces", weights={"ExitRates": 100, "BounceRates": -100}, shape="log"),
    Term(name="has_page_value", weights={"PageValues": 1}, shape="is_positive"),
)
# A rarer category is treated as unknown.
FEWEST_VISITS_A_LEVEL = 20
MOST_LEVELS = 40
WEAKEST_CORRELATION = 0.1
COLLINEAR = 0.8


def fit_raw(visits: pl.DataFrame) -> Preparation:
    """Every column as one unscaled number."""
    return _over("raw", [Term(name=column, weights={column: 1}) for column in visits.columns], visits)


def fit_logs(visits: pl.DataFrame) -> Preparation:
    """Standardised logarithms of the numbers and of some ratios between them, and one-hot categories."""
    return _standardised("logs", [term for term in LOG_TERMS if term.columns <= set(visits.columns)], visits)


def fit_crossed(visits: pl.DataFrame) -> Preparation:
    """Long visits buy more without a page value and less with one. This lets a linear model say both."""
    crossing = {"name": "crossed", "crossed_with": LEAKY_COLUMN} if LEAKY_COLUMN in visits.columns else {}
    return fit_logs(visits).model_copy(update=crossing)


def fit_selected(visits: pl.DataFrame, labels: np.ndarray, settings: Selected) -> tuple[Preparation, np.ndarray]:
    """The published preparation, and which of the rows are not outliers."""
    terms = [Term(name=c, weights={c: 1}) for c in NUMBERS if c in visits.columns and c not in DURATIONS]
    weights = {c: weight for c, weight in zip(DURATIONS, settings.duration_weights, strict=True) if c in visits.columns}
    terms += [Term(name="total_duration", weights=weights)] if weights else []
    values = _over("selected", terms, visits)(visits)
    chosen = _informative(values, labels)
    kept = (labels == 1) | _within_fences(values[:, chosen], values[labels == 0][:, chosen], settings.iqr_factor)
    return _standardised("selected", [terms[position] for position in chosen], visits.filter(kept)), kept


def _informative(values: np.ndarray, labels: np.ndarray) -> list[int]:
    """The columns that correlate with the label, the stronger of each collinear pair, and never none at all."""
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = np.nan_to_num(np.abs(np.corrcoef(values, labels, rowvar=False)))
    strength = correlation[-1, :-1]
    strongest, *others = np.argsort(-strength, kind="stable").tolist()
    chosen = [strongest]
    for column in others:
        if strength[column] >= WEAKEST_CORRELATION and (correlation[column, chosen] < COLLINEAR).all():
            chosen.append(column)
    return sorted(chosen)


def _within_fences(values: np.ndarray, negatives: np.ndarray, factor: float) -> np.ndarray:
    low, high = np.percentile(negatives, [25, 75], axis=0)
    reach = factor * (high - low)
    # A mostly-zero column has no range between its quartiles: every other value would count as an outlier.
    return ((reach == 0) | ((values >= low - reach) & (values <= high + reach))).all(axis=1)


def _over(name: str, terms: list[Term], visits: pl.DataFrame) -> Preparation:
    columns = [column for column in visits.columns if any(column in term.columns for term in terms)]
    medians = visits.select(as_number(column).median().fill_null(0) for column in columns).row(0, named=True)
    return Preparation(name=name, medians=medians, terms=terms)


def _standardised(name: str, terms: list[Term], visits: pl.DataFrame) -> Preparation:
    unscaled = _over(name, terms, visits)
    values = unscaled(visits)
    means, spreads = values.mean(axis=0, dtype=float).tolist(), values.std(axis=0, dtype=float).tolist()
    scaled = [
        term.model_copy(update={"mean": mean, "spread": spread if spread > 1e-9 else 1.0})
        for term, mean, spread in zip(terms, means, spreads, strict=True)
    ]
    levels = {column: _levels(visits[column]) for column in CATEGORIES if column in visits.columns}
    return unscaled.model_copy(update={"terms": scaled, "levels": levels})


def _levels(values: pl.Series) -> list[str]:
    if values.name == "Month":
        return list(MONTHS)
    common = values.drop_nulls().value_counts().filter(pl.col("count") >= FEWEST_VISITS_A_LEVEL)
    return sorted(common.top_k(MOST_LEVELS, by=["count", values.name])[values.name])
