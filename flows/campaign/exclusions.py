"""Who must be on no list."""

from datetime import date, timedelta

import polars as pl

from features.settings import Settings
from features.staging import read_user_list
from flows.store.scorings import list_scorings


def excluded_users(settings: Settings, users: pl.Series, as_of: date) -> dict[str, pl.Series]:
    """Those of `users`, by the reason. Ids match in any case of letters: one user too many is the safer mistake."""
    campaign, keys, named = settings.campaign, _key(users), {}
    if campaign.do_not_contact:
        named["do_not_contact"] = _key(read_user_list(settings, campaign.do_not_contact))
    if campaign.skip_listed_days:
        since = as_of - timedelta(campaign.skip_listed_days)
        lists = [one.table("campaign") for one in list_scorings(settings.out) if since <= one.as_of < as_of]
        named["listed"] = pl.concat([keys.clear(), *(_key(one["user_id"]) for one in lists)])
    return {reason: users.filter(keys.is_in(ids.implode())) for reason, ids in named.items()}


def _key(ids: pl.Series) -> pl.Series:
    return ids.cast(pl.String).str.to_lowercase()
