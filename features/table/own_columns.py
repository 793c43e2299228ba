"""A table's columns that are the user's own, and how a model reads them."""

import polars as pl

from features.catalog import ALL_FEATURES
from features.schema import TABLE_COLUMNS

_COMMAS_GROUP, _COMMA_IS_DECIMAL = r"^-?\d{1,3}(,\d{3})+(\.\d+)?$", r"^-?[\d.]*,\d+$"


def own_columns(columns: list[str]) -> list[str]:
    return [name for name in columns if name not in ALL_FEATURES and name not in TABLE_COLUMNS]


def is_category(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, pl.Categorical, pl.Enum)


def is_number(column: pl.Series) -> bool:
    """Text is, where nearly all that is filled reads as one. It is then a category too, since it may be a code."""
    if column.dtype == pl.String:
        return as_numbers(column).count() >= 0.95 * max(column.count(), 1)
    return column.dtype.is_numeric() or column.dtype == pl.Boolean


def as_numbers(column: pl.Series) -> pl.Series:
    """Text may be money as a shop writes it, or a date, which counts in days. What is no finite number is blank."""
    if is_category(column.dtype):
        text = pl.lit(column.cast(pl.String))
        bare = text.str.replace_all(r"[\p{Sc}\s%']", "")
        is_decimal = bare.str.contains(_COMMA_IS_DECIMAL) & ~bare.str.contains(_COMMAS_GROUP)
        point = pl.when(is_decimal).then(bare.str.replace_all(".", "", literal=True).str.replace(",", "."))
        number = point.otherwise(bare.str.replace_all(",", "")).cast(pl.Float64, strict=False)
        day = text.str.head(10).str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)
        column = pl.select(number.fill_null(day).alias(column.name)).to_series()
    numbers = column.cast(pl.Float32)
    return numbers.set(~numbers.is_finite().fill_null(False), None)
