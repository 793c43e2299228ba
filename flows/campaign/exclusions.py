"""Who must be on no list."""

from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from features.engine.workers import Workers
from features.errors import InputError
from features.settings import Settings
from features.staging import dataset_of, read_aliases, read_consent
from features.staging.do_not_contact import DoNotContact
from features.staging.matching import is_named
from flows.store.scorings import REFUSALS, carried_ids, daily_lists, live_scoring


@dataclass(frozen=True)
class Exclusions:
    # The scored users to leave out, by the reason in words.
    users: dict[str, pl.Series]
    # All who have refused consent. It is kept, since a rolling export loses the rows that say so.
    refusals: pl.Series
    do_not_contact_entries: int


def find_exclusions(
    settings: Settings, users: pl.Series, as_of: date, workers: Workers, *, is_lookup: bool = False
) -> Exclusions:
    """Ids match loosely: one user too many is the safer mistake."""
    campaign, named, entries = settings.campaign, {}, 0
    refusals = nobody = pl.Series("user_id", [], pl.String)
    answers = read_consent(settings, workers)
    aliases = read_aliases(settings, workers) if campaign.do_not_contact or answers is not None else None
    aliases = pl.DataFrame({"user_id": nobody, "alias": nobody}) if aliases is None else aliases
    if campaign.do_not_contact:
        file = DoNotContact.read(campaign.do_not_contact, dataset_of(settings))
        if file.is_blank and (live := live_scoring(settings.out)) and live.do_not_contact_entries:
            raise InputError(
                f"{file.path} is empty, as a failed download leaves it, but had entries for the last list. "
                "Restore it or, if nobody is left, give it a header line."
            )
        # A few users say nothing of what kinds of id the log has.
        if not is_lookup:
            file.require_same_kind(pl.concat([users.cast(pl.String), aliases["alias"]]))
        named["The do-not-contact file names"] = _under_any_id(file.entries["cell"], aliases)
        entries = int(file.entries["is_id"].sum())
    if answers is not None:
        earlier = carried_ids(settings.out, REFUSALS)
        unanswered = earlier.filter(~earlier.is_in(answers["user_id"].implode()))
        refusals = pl.concat([answers.filter("refuses")["user_id"], unanswered])
        named["Consent is refused by"] = _under_any_id(refusals, aliases)
    if campaign.skip_listed_days:
        since = as_of - timedelta(campaign.skip_listed_days)
        lists = [one.table("campaign")["user_id"] for one in daily_lists(settings.out) if since <= one.as_of < as_of]
        named["Recent lists hold"] = pl.concat([nobody, *(ids.cast(pl.String) for ids in lists)]).unique()
    return Exclusions(
        {reason: users.filter(is_named(users, ids)) for reason, ids in named.items()}, refusals.sort(), entries
    )


def _under_any_id(named: pl.Series, aliases: pl.DataFrame) -> pl.Series:
    """Someone who gave an address and a telephone number is named by either, and may be a customer under each."""
    if aliases.is_empty():
        return named
    linked = aliases.filter(is_named(aliases["user_id"], named) | is_named(aliases["alias"], named))
    return pl.concat([named, linked["user_id"], linked["alias"]])
