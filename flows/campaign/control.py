"""The control group: a fixed share of users, chosen by a hash of their id."""

import hashlib
from pathlib import Path

import polars as pl

from flows.store.scorings import SPELLINGS, carried_ids, list_scorings


def with_groups(listed: pl.DataFrame, share: float, spellings: pl.Series) -> pl.DataFrame:
    """An address that was listed under other `spellings` keeps the group that those gave it, and control if both."""
    earlier = dict(
        spellings.to_frame("user_id")
        .group_by(pl.col("user_id").str.to_lowercase().alias("address"))
        .agg("user_id")
        .iter_rows()
    )
    in_control = [any(is_control(one, share) for one in earlier.get(user, [user])) for user in listed["user_id"]]
    return listed.with_columns(
        group=pl.Series(["control" if held else "target" for held in in_control], dtype=pl.String)
    )


def is_control(user: object, share: float) -> bool:
    """SHA-256 of the id's text: the same at every merchant, on every night and with every library version."""
    return int.from_bytes(hashlib.sha256(str(user).encode()).digest()[:8], "big") < share * 2**64


def listed_spellings(out: Path) -> pl.Series:
    """Each spelling that lists have had of an address, where one of them has capitals."""
    lists = [one for one in list_scorings(out) if one.settings.keeps_case and one.is_intact("campaign.parquet")]
    ids = pl.concat([carried_ids(out, SPELLINGS), *(one.table("campaign")["user_id"].cast(pl.String) for one in lists)])
    addresses, lowered = ids.filter(ids.str.contains("@")).unique().sort(), pl.col("user_id").str.to_lowercase()
    return addresses.to_frame().filter((pl.col("user_id") != lowered).any().over(lowered))["user_id"]
