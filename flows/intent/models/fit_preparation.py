"""Fits the four preparations. Each sees the rows that it is given and no others."""

import numpy as np
import polars as pl

from flows.intent.layout import CATEGORIES, DURATIONS, LEAKY_COLUMN, MONTHS, NUMBERS
from flows.intent.models.preparation import Preparation, Term, as_number
from flows.intent.settings import Selected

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
