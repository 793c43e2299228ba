"""A campaign's `where`: SQL over the columns of customers.csv and the carried ones."""

import re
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


def matches(
    name: str, condition: str, customers: pl.DataFrame, contacts: pl.DataFrame | None, as_of: date
) -> pl.Series:
    """For each of `customers`. `contacts` has the carried columns."""
    setting, rows = f"`where` under {table_of(name)}", customers.with_columns(as_of=as_of)
    if contacts is not None:
        # SQL knows no case, and would take our column for theirs.
        clashes = [header for header in contacts.columns[1:] if header.lower() in rows.columns]
        for header in clashes:
            if header not in rows.columns and re.search(rf"\b{header}\b", condition):
                raise InputError(
                    f"{setting} is ambiguous. Write {header.lower()} for ours, or {header}{SUFFIX} for yours."
                )
        contacts = contacts.rename({header: header + SUFFIX for header in clashes})
        rows = rows.join(contacts, on="user_id", how="left", maintain_order="left")
    return holds_for(condition, rows, "customers", setting)
