"""A campaign's `where`: SQL over the columns of customers.csv, the attributes and the carried columns."""

import re
from collections.abc import Iterable
from datetime import date

import polars as pl

from features.engine.conditions import holds_for
from features.errors import InputError
from features.settings import Settings
from features.settings.campaigns import table_of

# The columns of customers.csv. A log or a model may lack some of the forecasts.
CUSTOMERS = pl.Schema(
    dict.fromkeys(("user_id", "merchant_id"), pl.String())
    | dict.fromkeys(("prob", "expected_orders", "expected_spend"), pl.Float64())
    | {"next_order_date": pl.Date(), "segment": pl.String(), "last_purchase": pl.Date(), "purchase_days": pl.Int32()}
    | dict.fromkeys(("usual_gap_days", "spend"), pl.Float64())
)
# Of a carried column whose name is taken.
SUFFIX = "_profile"


def reads_carried(condition: str, settings: Settings) -> bool:
    """Whether it may. Those columns are then looked up for every customer, and not only for the listed."""
    return any(name.lower() in condition.lower() for name in settings.carried_columns)


def matches(name: str, condition: str, customers: pl.DataFrame, theirs: Iterable[pl.Series], as_of: date) -> pl.Series:
    """For each of `customers`. `theirs` are the attributes and the carried columns of the same rows, by header."""
    setting, ours = f"`where` under {table_of(name)}", customers.with_columns(as_of=as_of)
    added: dict[str, pl.Series] = {}
    for column in theirs:
        # SQL knows no case, and would take our column for theirs.
        header, is_taken = column.name, column.name.lower() in ours.columns
        if is_taken and header not in ours.columns and re.search(rf"\b{header}\b", condition):
            raise InputError(f"{setting} is ambiguous. Write {header.lower()} for ours, or {header}{SUFFIX} for yours.")
        added.setdefault(header.lower(), column.rename(header + SUFFIX * is_taken))
    return holds_for(condition, ours.hstack(list(added.values())), "customers", setting)
