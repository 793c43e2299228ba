"""The rows and columns of a feature table that a model learns from."""

from collections.abc import Sequence

import polars as pl
import polars.selectors as cs

from features.catalog import ALL_FEATURES, CLASSIC, FEATURES, TRADE, full_recipe, with_dependencies
from features.catalog.encoded import CATEGORY_MIX
from features.errors import InputError
from features.schema import ACTIONS, KEYS, TABLE_COLUMNS
from features.table.build import BASKETS, CONTEXT, HABITS, SPEND

# What training reads of every table, beside its features.
FRAME_COLUMNS = (*KEYS, "label", "label_until", "position", "is_outlier", "has_blank_profile")
_OF_ALL, _OF_SHOPS = (*CLASSIC, *CONTEXT), (*TRADE, *HABITS, *BASKETS, SPEND)


def require_columns(table: pl.DataFrame, names: Sequence[str]) -> None:
    if missing := [name for name in names if name not in table.columns]:
        raise InputError(f"The table has no column {missing[0]}. Pass a table from features.build.")


def full_features_in(columns: Sequence[str]) -> tuple[str, ...]:
    """The full recipe's features among a table's columns, without those that are only there as context."""
    context = {*_OF_ALL, *_OF_SHOPS}
    full_only = [name for name in columns if name in FEATURES and name not in context]
    has = {need for feature in with_dependencies(full_only) for need in feature.needs.split()}
    # The context has every action and profile column. Those that the log lacks are constant, and so unused.
    recipe = full_recipe(frozenset({*has, "profile", *ACTIONS})) if full_only else []
    return tuple(name for name in recipe if name in columns)


def misnamed(columns: Sequence[str], *, is_shop: bool) -> list[str]:
    """Those that no build gave this table, but that have a name of ours, and so are not taken for the user's own."""
    labels = [name for name in TABLE_COLUMNS if name.startswith("label_") and name != "label_until"]
    built = {*full_features_in(columns), *_OF_ALL, CATEGORY_MIX.name, *([*_OF_SHOPS, *labels] if is_shop else [])}
    return [name for name in columns if name in (*ALL_FEATURES, *labels) and name not in built]


def within_limit(rows: pl.LazyFrame, limit: int | None) -> pl.LazyFrame:
    """Leaves out the labelled pairs after the first `limit` of each cutoff."""
    if not limit:
        return rows
    ordered = rows.filter(pl.col("label").is_not_null()).select(*KEYS, "position").sort("position", *KEYS)
    return rows.join(
        ordered.filter(pl.int_range(pl.len()).over("cutoff") >= limit), on=KEYS, how="anti", maintain_order="left"
    )


def labelled(rows: pl.LazyFrame, limit: int | None) -> pl.DataFrame:
    mix = cs.by_name(CATEGORY_MIX.name, require_all=False).cast(pl.Categorical)
    return within_limit(rows.filter(pl.col("label").is_not_null()), limit).with_columns(mix).collect()
