"""Turns visits into the numbers that a model sees. A fitted preparation is plain data, so C can repeat it."""

from typing import Literal

import numpy as np
import polars as pl
from pydantic import BaseModel

from flows.intent.layout import COLUMNS, MONTHS, PAGE_COUNTS, RETURNING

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
