"""The control group: a fixed share of users, chosen by a hash of their id."""

import hashlib
from pathlib import Path

import polars as pl

from features.staging import respelled
from flows.store.scorings import SPELLINGS, carried_ids, list_scorings, list_table


def with_groups(listed: pl.DataFrame, share: float, spellings: pl.Series, *, keeps_case: bool = False) -> pl.DataFrame:
    """A user who was listed under other `spellings` keeps the group that those gave them, and control if both."""
    spelt = pl.DataFrame({"now": respelled(spellings, False if keeps_case else None), "then": spellings})
    earlier = dict(spelt.group_by("now").agg("then").iter_rows())
    in_control = [any(is_control(one, share) for one in earlier.get(user, [user])) for user in listed["user_id"]]
    return listed.with_columns(
        group=pl.Series(["control" if held else "target" for held in in_control], dtype=pl.String)
    )


def is_control(user: object, share: float) -> bool:
    """SHA-256 of the id's text: the same at every merchant, on every night and with every library version."""
    return int.from_bytes(hashlib.sha256(str(user).encode()).digest()[:8], "big") < share * 2**64


def listed_spellings(out: Path) -> pl.Series:
    """Each spelling that lists have had of a user, where one of them is not today's."""
    lists = [one for one in list_scorings(out) if one.settings.keeps_case or one.has_older_rules]
    tables = [(one, list_table(name)) for one in lists for name in one.drawn]
    listed = (one.table(name)["user_id"].cast(pl.String) for one, name in tables if one.is_intact(f"{name}.parquet"))
    ids = pl.concat([carried_ids(out, SPELLINGS), *listed]).unique().sort()
    now = respelled(ids)
    return ids.filter(now.is_in(now.filter(now != ids).implode()))
