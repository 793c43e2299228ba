"""Whom to contact: the top of the scored list, its control group, and each row's reasons."""

import hashlib
from datetime import date, timedelta

import numpy as np
import polars as pl

from features.catalog import ALL_FEATURES
from features.settings import Campaign
from flows.modeling.model import Model
from flows.modeling.rows import Rows

REASONS = ("reason_1", "reason_2", "reason_3")


def choose(scored: pl.DataFrame, campaign: Campaign, as_of: date, barred: pl.Series) -> pl.DataFrame:
    """The rows to list, best first, with their `rank` and `group`. `barred` holds the users to leave out."""
    bought_lately = (pl.col("last_purchase") > as_of - timedelta(campaign.skip_bought_days)).fill_null(False)
    eligible = scored.filter(~bought_lately, ~pl.col("user_id").is_in(barred.implode()))
    past_value = pl.coalesce("spend", "purchases")
    priority = pl.col("prob") if campaign.audience == "likely" else past_value * (1 - pl.col("prob"))

    rank = pl.int_range(1, pl.len() + 1)
    size = pl.lit(campaign.top) if campaign.top else (pl.len() * campaign.share).round(9).ceil()
    if campaign.per_merchant:
        rank, size = rank.over("merchant_id"), size if campaign.top else size.over("merchant_id")
    ordered = eligible.sort(-priority, "user_id", "merchant_id")
    listed = ordered.with_columns(rank=rank).filter(pl.col("rank") <= size)
    groups = ["control" if is_control(user, campaign.control_share) else "target" for user in listed["user_id"]]
    return listed.with_columns(group=pl.Series(groups, dtype=pl.String))


def is_control(user: object, share: float) -> bool:
    """SHA-256 of the id's text: the same at every merchant, on every night and with every library version."""
    return int.from_bytes(hashlib.sha256(str(user).encode()).digest()[:8], "big") < share * 2**64


def reasons(model: Model, table: pl.DataFrame, direction: int) -> pl.DataFrame:
    """For each row, the features that push its score furthest up (1) or down (-1), in words, one a family."""
    features = [ALL_FEATURES[name] for name in model.ranker.explained]
    values, contributions = model.ranker.explain(Rows.of(table))
    push = np.where(np.isnan(values), 0, direction * contributions)

    families = np.array([feature.family for feature in features])
    columns = [np.flatnonzero(families == family) for family in np.unique(families)]
    leaders = np.column_stack([members[push[:, members].argmax(axis=1)] for members in columns])
    strongest = np.argsort(-np.take_along_axis(push, leaders, axis=1), axis=1, kind="stable")[:, : len(REASONS)]
    words = [
        [features[column].say(float(values[row, column])) for column in chosen if push[row, column] > 0]
        for row, chosen in enumerate(np.take_along_axis(leaders, strongest, axis=1).tolist())
    ]
    lists = pl.Series(words, dtype=pl.List(pl.String)).list
    return pl.DataFrame({name: lists.get(place, null_on_oob=True) for place, name in enumerate(REASONS)})
