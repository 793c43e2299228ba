"""The feature table of a recipe: built by the workers, cached, and read or exported."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from features.catalog import ACTION_CODES, CLASSIC, full_recipe
from features.catalog.encoded import CATEGORY_MIX
from features.cohorts import Cohort
from features.engine.cache import cached, digest
from features.engine.database import code_version
from features.engine.workers import Workers
from features.errors import RunError
from features.settings import Recipe, Settings
from features.staging.log import Log
from features.table.aggregation import join, merge, summarise
from features.table.latent import MAX_SAMPLE_CELLS
from features.table.plan import Plan

# What every table carries beside its features: the click-farming limits, the simple rules and the campaign read them.
TOTALS = tuple(f"{subject}_{action}" for subject in ("user", "merchant") for action in ACTION_CODES)
CONTEXT = (*TOTALS, "user_limits_passed", "merchant_limits_passed", "pair_recency_days", "pair_buy_days")
SPEND = "pair_spend"


@dataclass(frozen=True)
class FeatureTable:
    """Parquet files with one row for each pair and cutoff. `features` names the recipe's columns, for the export."""

    folder: Path
    cohorts: tuple[Cohort, ...]
    features: tuple[str, ...]

    @property
    def parts(self) -> list[Path]:
        return sorted(self.folder.glob("*.parquet"))

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.parts, glob=False, hive_partitioning=False)


def build_table(
    settings: Settings, log: Log, cohorts: Sequence[Cohort], recipe: Recipe | tuple[str, ...], workers: Workers
) -> FeatureTable:
    """`recipe` may also be the names of some features."""
    plans = [plan_for(settings, log, cohort, recipe) for cohort in cohorts]

    def build(folder: Path) -> None:
        _run([replace(plan, work=folder / "work" / str(plan.cohort.cutoff)) for plan in plans], folder, workers)
        shutil.rmtree(folder / "work")

    seen = log.fingerprint_until(max(cohort.label_until or cohort.cutoff for cohort in cohorts))
    folder = settings.cache / "features" / digest(code_version(), seen, cohorts, plans[0].columns, plans[0].values)
    cached(folder, build)
    return FeatureTable(folder, tuple(cohorts), plans[0].requested)


def plan_for(settings: Settings, log: Log, cohort: Cohort, recipe: Recipe | tuple[str, ...]) -> Plan:
    """Every table holds the classic columns and the context, beside the recipe's."""
    features = tuple(full_recipe(log.has)) if recipe == "full" else CLASSIC if recipe == "classic" else recipe
    spend = [SPEND] if "amount" in log.has else []
    mix = [CATEGORY_MIX.name] if "merchant_category_buyers" in features else []
    columns = tuple(dict.fromkeys([*CLASSIC, *CONTEXT, *spend, *mix, *features]))
    values = cohort.values | {"max_cells": MAX_SAMPLE_CELLS} | {f"weight_{name}": one for name, one in settings.weights}
    for subject in ("user", "merchant"):
        values |= {f"{subject}_limit_{action}": limit for action, limit in settings.limits(subject).items()}
    return Plan(cohort, features, columns, values, bool(log.has & {"quantity", "amount"}), log.users, log.buckets)


def _run(plans: list[Plan], folder: Path, workers: Workers) -> None:
    buckets = len(plans[0].buckets)
    batches = min(buckets, 4 * workers.at_once)
    spans = [range(n * buckets // batches, (n + 1) * buckets // batches) for n in range(batches)]
    counts = workers.map("Summarising users", summarise, [(plan, span) for plan in plans for span in spans])
    pairs = [count for batch in counts for count in batch]

    # A small log's merges take less time than opening a database for each.
    merges = [(plan, list(plan.merged)[n::buckets]) for plan in plans for n in range(min(buckets, len(plan.merged)))]
    workers.map("Summarising merchants", merge, merges)

    parts = [part for n, plan in enumerate(plans) for part in plan.parts(pairs[n * buckets :][:buckets], folder)]
    rows = sum(workers.map("Joining features", join, parts))
    if rows != sum(pairs):
        raise RunError(f"A join turned {sum(pairs):,} pairs into {rows:,} rows. This is a fault; please report it.")
