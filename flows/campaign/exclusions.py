"""Who must be on no list."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from features.engine.workers import Workers
from features.errors import InputError
from features.settings import Settings
from features.staging import dataset_of, read_aliases, read_consent
from features.staging.do_not_contact import DoNotContact
from features.staging.matching import is_named
from flows.store.scorings import REFUSALS, carried_ids, live_scoring

NOBODY = pl.Series("user_id", [], pl.String)


@dataclass(frozen=True)
class Exclusions:
    # The users to leave out, by their decision in `DECISIONS`.
    users: dict[str, pl.Series]
    # All who have refused consent. It is kept, since a rolling export loses the rows that say so.
    refusals: pl.Series
    # The entries of each do-not-contact file, by its name.
    entries: dict[str, int]


def find_exclusions(settings: Settings, users: pl.Series, workers: Workers, *, is_lookup: bool = False) -> Exclusions:
    """One user too many is the safer mistake, so ids match loosely, and any campaign's file holds for all."""
    named, refusals = {}, NOBODY
    answers, files = read_consent(settings, workers), [_read(path, settings) for path in settings.do_not_contact_files]
    aliases = read_aliases(settings, workers) if files or answers is not None else None
    aliases = pl.DataFrame({"user_id": NOBODY, "alias": NOBODY}) if aliases is None else aliases
    # A few users say nothing of what kinds of id the log has.
    for file in [] if is_lookup else files:
        file.require_same_kind(pl.concat([users.cast(pl.String), aliases["alias"]]))
    if files:
        named["do_not_contact"] = _under_any_id(pl.concat(file.entries["cell"] for file in files), aliases)
    if answers is not None:
        earlier = carried_ids(settings.out, REFUSALS)
        unanswered = earlier.filter(~earlier.is_in(answers["user_id"].implode()))
        refusals = pl.concat([answers.filter("refuses")["user_id"], unanswered])
        named["refused"] = _under_any_id(refusals, aliases)
    entries = {file.path.name: int(file.entries["is_id"].sum()) for file in files}
    return Exclusions({why: users.filter(is_named(users, ids)) for why, ids in named.items()}, refusals.sort(), entries)


def _read(path: Path, settings: Settings) -> DoNotContact:
    file = DoNotContact.read(path, dataset_of(settings))
    if file.is_blank and (live := live_scoring(settings.out)) and live.do_not_contact_entries.get(path.name):
        raise InputError(
            f"{file.path} is empty, as a failed download leaves it, but had entries for the last list. "
            "Restore it or, if nobody is left, give it a header line."
        )
    return file


def _under_any_id(named: pl.Series, aliases: pl.DataFrame) -> pl.Series:
    """Someone who gave an address and a telephone number is named by either, and may be a customer under each."""
    if aliases.is_empty():
        return named
    linked = aliases.filter(is_named(aliases["user_id"], named) | is_named(aliases["alias"], named))
    return pl.concat([named, linked["user_id"], linked["alias"]])
