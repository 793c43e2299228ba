"""From the ids that someone typed to an output folder, and a database, without those customers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from features.engine.lock import locked
from features.engine.workers import Workers
from features.errors import InputError, RunError
from features.settings import Settings
from features.staging import dataset_of, read_aliases
from features.staging.forgotten import Forgotten, spelt
from features.staging.matching import is_named
from features.staging.outline import outlined
from flows.campaign.themes import counted
from flows.store.erasure import finish_erasure
from flows.store.publishing import publish_tables
from flows.store.runs import Run
from flows.store.scorings import live_scoring


def forget_customers(settings: Settings, typed: list[str]) -> Iterator[str]:
    """Yields what it has done, in words."""
    out = settings.out
    latest = live_scoring(out) or next(reversed(Run.all_in(out)), None)
    if not (latest or (settings.config and out.is_dir())):
        raise InputError(f"{out} holds no run, so nobody was erased. Give the --config and --out of the runs.")
    # The tables may have been published under another TOML.
    then = latest.settings.resumed(out) if latest else settings
    settings, target = settings if settings.config else then, settings.publish or then.publish
    if (ids := spelt(pl.Series(typed), settings.events)).has_nulls():
        raise InputError("One of the ids is blank. Give each as the log has it.")

    with locked(out):
        forgotten, faults, others = Forgotten.read(out), list[str](), {}
        known = set(forgotten.among(ids, settings.events))
        with _noting(faults, "They may have other ids, but the input cannot be read."):
            others = _other_ids(settings, ids)
        everyone = sorted({*ids, *(one for theirs in others.values() for one in theirs)})
        forgotten.having(everyone, outlined(everyone)).write(out)
        erased = finish_erasure(settings)

        found = set(spelt(pl.Series(list(erased.customers), dtype=pl.String), settings.events))
        for one in dict.fromkeys(ids):
            theirs = others.get(one, set())
            is_erased = one in known or found & {one, *theirs}
            yield f"{one}: erased, and kept out of later runs." if is_erased else _not_found(out, one)
            if theirs:
                yield f"The same goes for {', '.join(sorted(theirs))}, which the input gives for the same person."
        yield f"Rewrote {counted(erased.files, 'file')} in {out}, and deleted its cache."
        if target and (live := live_scoring(out)) and "customers.parquet" in live.files:
            with _noting(faults, f"They are still in {target.table}."):
                yield publish_tables(target, live)
    faults += [f"{path} cannot be rewritten, and may still name them. Delete it." for path in erased.unreadable]
    if faults:
        raise RunError("\n".join([*faults, "Then forget them again."]))


@contextmanager
def _noting(faults: list[str], consequence: str) -> Iterator[None]:
    """One part that fails must not hold up the others."""
    try:
        yield
    except (InputError, RunError) as error:
        faults.append(f"{consequence} {error}")


def _other_ids(settings: Settings, ids: pl.Series) -> dict[str, set[str]]:
    """Where `user` lists several columns. A telephone number that other customers gave too is not theirs alone."""
    if not any(mapping and len(mapping.user) > 1 for mapping in (settings.events, settings.users)):
        return {}
    # Aside, where nobody is forgotten yet. It goes with the cache.
    settings = settings.model_copy(update={"out": settings.cache / "aliases"})
    workers = Workers(settings.cache, settings.threads, settings.memory)
    dataset_of(settings).fetch(workers.budget())
    if (aliases := read_aliases(settings, workers)) is None:
        return {}
    aliases = aliases.with_columns(alias=spelt(aliases["alias"], settings.events)).unique()
    linked = aliases.remove(alias=pl.col("user_id")).filter(pl.col("alias").is_unique())
    others = {}
    for one in ids:
        users = [one, *linked.filter(alias=one)["user_id"]]
        others[one] = {*users, *linked.filter(pl.col("user_id").is_in(users))["alias"]} - {one}
    return others


def _not_found(out: Path, customer: str) -> str:
    hint = "Check that the log spells it so."
    if (live := live_scoring(out)) and live.is_intact("scores.parquet"):
        users = live.table("scores")["user_id"].unique()
        if len(alike := users.filter(is_named(users, pl.Series([customer])))):
            hint = f"If you meant {alike[0]}, forget that too."
    return f"{customer}: in no stored list or score, and kept out of later runs. {hint}"
