"""Deleting what is no longer needed, and never a file that we did not write. The caller holds the lock."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from features.engine.atomic import close_to_others, remove, remove_unfinished
from features.settings import Settings
from features.staging.log import Log
from features.table.build import FeatureTable
from flows.store.nights import awaiting_outcome
from flows.store.records import ID_PATTERN
from flows.store.runs import Run
from flows.store.scorings import Scoring

CACHE_KEY = "[0-9a-f]" * 32


def sweep_leftovers(settings: Settings) -> None:
    """What killed runs left half-written, DuckDB's spill folders included."""
    cached = (settings.cache, *settings.cache.glob("[!.]*/"), *settings.cache.glob(f"rollups/{CACHE_KEY}"))
    for folder in (settings.out / "runs", settings.out / "scorings", *cached):
        remove_unfinished(folder)


def close_old_output(settings: Settings) -> None:
    """A copy, or an earlier release, may have left folders of customers open to all."""
    finished = (folder for kind in (Run, Scoring) for folder in settings.out.glob(f"{kind.PARENT}/{ID_PATTERN}"))
    for folder in (*finished, *_cached(settings)):
        close_to_others(folder)


def prune_staged(settings: Settings, log: Log) -> None:
    _prune_cache(_cached(settings, ("staged", "rollups")), log.folders)


def prune(settings: Settings, log: Log, table: FeatureTable, live: Scoring, outcomes: pl.DataFrame) -> None:
    """`live` is tonight's scoring, which the champion made from `table`."""
    out, nightly = settings.out, settings.nightly
    cohorts = [cohort.listed.parent for cohort in table.cohorts if cohort.listed]
    _prune_cache(_cached(settings), [*log.folders, table.folder, *cohorts])

    for run in Run.all_in(out)[: -nightly.keep_runs]:
        if run.id != live.run:
            run.discard()

    scorings = Scoring.all_in(out)
    needed = {one.folder for one in (live, *awaiting_outcome(out, outcomes))}
    for scoring in scorings[: -nightly.keep_scorings]:
        if scoring.folder not in needed:
            scoring.discard()


def _cached(settings: Settings, kinds: Iterable[str] = ("staged", "rollups", "cohorts", "features")) -> list[Path]:
    return [folder for kind in kinds for folder in settings.cache.glob(f"{kind}/{CACHE_KEY}")]


def _prune_cache(folders: Iterable[Path], in_use: Iterable[Path]) -> None:
    for folder in set(folders) - set(in_use):
        remove(folder)
