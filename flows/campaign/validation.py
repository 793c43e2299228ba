"""Campaigns that cannot be drawn from this input, refused before any work."""

from datetime import date

import polars as pl

from features.errors import InputError
from features.settings import Settings
from features.settings.campaigns import FORECAST_COLUMNS, table_of
from features.staging import dataset_of
from flows.campaign.where import CUSTOMERS, matches


def check_campaigns(settings: Settings) -> None:
    dataset = dataset_of(settings)
    lacking = (
        FORECAST_COLUMNS if not dataset.labels_from_log else () if "amount" in dataset.has else ("expected_spend",)
    )
    customers = CUSTOMERS.to_frame().drop(lacking)
    if "names" not in dataset.traits:
        ids = ("user_id", "merchant_id") if "merchant" in dataset.has else ("user_id",)
        customers = customers.cast(dict.fromkeys(ids, pl.Int64))
    theirs = [pl.Series(header, [], pl.String) for header in (*settings.attributes.values(), *settings.carried_columns)]
    for name, campaign in settings.all_campaigns.items():
        if campaign.where:
            matches(name, campaign.where, customers, theirs, date.min)
        if campaign.needs_forecasts and not dataset.labels_from_log:
            raise InputError(
                f"{table_of(name)} needs a shop's forecasts, and T-mall's files give only prob. Choose the audience "
                "likely, at_risk or one_time, without cost_per_contact."
            )
        if campaign.break_even_spend is not None and lacking:
            raise InputError(
                f"cost_per_contact under {table_of(name)} needs the log's money. Map amount, unit_price or "
                "order_total under [events], or leave it out."
            )
