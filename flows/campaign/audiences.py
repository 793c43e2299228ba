"""Whom to contact: the top of the scored list."""

from datetime import date, timedelta

import polars as pl

from features.settings import Campaign


def choose(scored: pl.DataFrame, campaign: Campaign, as_of: date, excluded: pl.Series) -> pl.DataFrame:
    """The rows to list, best first, with their `rank`. `excluded` holds the users to leave out."""
    bought_lately = (pl.col("last_purchase") > as_of - timedelta(campaign.skip_bought_days)).fill_null(False)
    eligible = scored.filter(~bought_lately, ~pl.col("user_id").is_in(excluded.implode()))
    past_value = pl.coalesce("spend", "purchases")
    priority = pl.col("prob") if campaign.audience == "likely" else past_value * (1 - pl.col("prob"))

    rank = pl.int_range(1, pl.len() + 1)
    size = pl.lit(campaign.top) if campaign.top else (pl.len() * campaign.share).round(9).ceil()
    if campaign.per_merchant:
        rank, size = rank.over("merchant_id"), size if campaign.top else size.over("merchant_id")
    ordered = eligible.sort(-priority, "user_id", "merchant_id")
    return ordered.with_columns(rank=rank).filter(pl.col("rank") <= size)
