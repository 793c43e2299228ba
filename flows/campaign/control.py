"""The control group: a fixed share of users, chosen by a hash of their id."""

import hashlib
from pathlib import Path

import polars as pl

from flows.store.scorings import list_scorings

SPELLINGS = "spellings"


def with_groups(listed: pl.DataFrame, share: float, spellings: pl.DataFrame) -> pl.DataFrame:
    """An address that was listed under other `spellings` keeps the group that those gave it, and control if both."""
    earlier = dict(spellings.group_by(pl.col("user_id").str.to_lowercase().alias("address")).agg("user_id").iter_rows())
    in_control = [any(is_control(one, share) for one in earlier.get(user, [user])) for user in listed["user_id"]]
    return listed.with_columns(
        group=pl.Series(["control" if held else "target" for held in in_control], dtype=pl.String)
    )


def is_control(user: object, share: float) -> bool:
    """SHA-256 of the id's text: the same at every merchant, on every night and with every library version."""
    return int.from_bytes(hashlib.sha256(str(user).encode()).digest()[:8], "big") < share * 2**64


def listed_spellings(out: Path) -> pl.DataFrame:
    """The addresses with capitals that lists have had. Each scoring carries them on, since old ones are pruned."""
    scorings = list_scorings(out)
    carrier = next((one for one in reversed(scorings) if one.is_intact(f"{SPELLINGS}.parquet")), None)
    carried = [carrier.table(SPELLINGS)] if carrier else []
    lists = [one.table("campaign") for one in scorings if one.settings.keeps_case and one.is_intact("campaign.parquet")]
    ids = pl.concat([pl.Series("user_id", [], pl.String), *(one["user_id"].cast(pl.String) for one in carried + lists)])
    addresses = ids.filter(ids.str.contains("@")).unique().sort().to_frame()
    lowered = pl.col("user_id").str.to_lowercase()
    return addresses.filter((pl.col("user_id") != lowered).any().over(lowered))
