"""Who must be on no list."""

from datetime import date, timedelta

import polars as pl

from features.engine.workers import Workers
from features.settings import Settings
from features.staging import dataset_of, read_refusals
from features.staging.do_not_contact import DoNotContact, match_key
from flows.store.scorings import daily_lists


def excluded_users(
    settings: Settings, users: pl.Series, as_of: date, workers: Workers, *, is_lookup: bool = False
) -> dict[str, pl.Series]:
    """Those of `users`, by the reason in words. Ids match loosely: one user too many is the safer mistake."""
    campaign, named = settings.campaign, {}
    if campaign.do_not_contact:
        file = DoNotContact.read(campaign.do_not_contact, dataset_of(settings).user_column)
        # A few users say nothing of what kinds of id the log has.
        if not is_lookup:
            file.require_same_kind(users)
        named["The do-not-contact file names"] = file.entries["key"]
    if (refusals := read_refusals(settings, workers)) is not None:
        named["Consent is refused by"] = _keys(refusals)
    if campaign.skip_listed_days:
        since = as_of - timedelta(campaign.skip_listed_days)
        lists = [one.table("campaign")["user_id"] for one in daily_lists(settings.out) if since <= one.as_of < as_of]
        named["Recent lists hold"] = _keys(pl.concat([one.cast(pl.String) for one in (users.clear(), *lists)]).unique())
    keys = _keys(users) if named else users
    return {reason: users.filter(keys.is_in(ids.implode())) for reason, ids in named.items()}


def _keys(ids: pl.Series) -> pl.Series:
    return pl.select(match_key(pl.lit(ids))).to_series()
