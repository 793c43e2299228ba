"""The feature table of a recipe: built by the workers, cached, and read or exported."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import polars as pl

from features.catalog import ACTION_CODES, CLASSIC, TRADE, full_recipe, with_implied
from features.catalog.diversity import SPAN_BITS
from features.catalog.encoded import CATEGORY_MIX
from features.catalog.own import Own
from features.cohorts.cohort import Cohort, cohort_values
from features.cohorts.trade import trade_at
from features.engine.cache import cached, digest
from features.engine.database import code_version
from features.engine.workers import Workers
from features.errors import RunError
from features.schema import PAIR
from features.settings import Recipe, Settings
from features.staging import dataset_of
from features.staging.log import Log
from features.table.aggregation import join, merge, summarise
from features.table.latent import MAX_SAMPLE_CELLS
from features.table.plan import Plan

# What a table carries beside its features: the click-farming limits, the simple rules and the campaign read them.
TOTALS = tuple(f"{subject}_{action}" for subject in ("user", "merchant") for action in ACTION_CODES)
CONTEXT = (*TOTALS, "user_limits_passed", "merchant_limits_passed", "pair_recency_days", "pair_buy_days")
# All that a table for scoring alone needs of that.
LIST_CONTEXT = ("pair_recency_days", "pair_buy_days", "buys")
SPEND = "pair_spend"
# What a shop's forecasts and their baselines read, whatever the recipe.
HABITS = tuple(
    f"pair_{name}"
    for name in (
        *("buy_days", "buy_days_90d", "buy_days_365d", "recency_days", "tenure_days", "repeat_rate", "overdue"),
        *("fading_buy_days_14d", "fading_buy_days_60d", "fading_buy_days_180d", "gap_mean", "gap_median", "gap_spread"),
        *("due_days", "month_due_days", "season_weight", "anniversary_days"),
    )
)
BASKETS = ("pair_basket_mean", "pair_basket_recent", "pair_basket_last", "pair_basket_max", "pair_returned_share")


@dataclass(frozen=True)
class FeatureTable:
    """Arrow files with one row for each pair and cutoff, in no order. `features` are the recipe's, for the export."""

    folder: Path
    cohorts: tuple[Cohort, ...]
    features: tuple[str, ...]

    @property
    def parts(self) -> list[Path]:
        return sorted(self.folder.glob("*.arrow"))

    def scan(self) -> pl.LazyFrame:
        return pl.concat(map(scan_part, self.parts), how="diagonal")

    def scan_in_order(self) -> pl.LazyFrame:
        """The same order whatever the number of threads."""
        return pl.concat((scan_part(part).sort("cutoff", "position", *PAIR) for part in self.parts), how="diagonal")


def scan_part(path: Path) -> pl.LazyFrame:
    return pl.scan_ipc(path, glob=False, hive_partitioning=False)


def build_table(
    settings: Settings,
    log: Log,
    cohorts: Sequence[Cohort],
    recipe: Recipe | tuple[str, ...],
    workers: Workers,
    to_score_with: Iterable[str] | None = None,
) -> FeatureTable:
    """`recipe` may also be the names of some features. `to_score_with` narrows it to what a scoring reads."""
    alike = [tuple(group) for _, group in groupby(cohorts, lambda cohort: cohort.listed)]
    plans = [plan_for(settings, log, group, recipe, to_score_with) for group in alike]

    def build(folder: Path) -> None:
        for number, plan in enumerate(plans):
            _run(replace(plan, work=folder / "work" / str(number)), folder, workers)
        shutil.rmtree(folder / "work")

    seen = log.fingerprint_until(max(cohort.label_until or cohort.cutoff for cohort in cohorts))
    folder = (
        settings.cache
        / "features"
        / digest(code_version(), seen, cohorts, plans[0].columns, plans[0].values, plans[0].own)
    )
    cached(folder, build)
    return FeatureTable(folder, tuple(cohorts), plans[0].requested)


def check_own(settings: Settings) -> None:
    """Refuses a mistaken own feature before anything is staged."""
    dataset = dataset_of(settings)
    Own.of(settings, dataset.has | dataset.traits)


def plan_for(
    settings: Settings,
    log: Log,
    cohorts: tuple[Cohort, ...],
    recipe: Recipe | tuple[str, ...],
    to_score_with: Iterable[str] | None = None,
) -> Plan:
    """A table to learn from holds the classic columns and the context, beside the recipe's."""
    own = Own.of(settings, log.has)
    features = (*full_recipe(log.has), *own.names) if recipe == "full" else CLASSIC if recipe == "classic" else recipe
    of_shop = [*TRADE, *HABITS] * log.labels_from_log + [SPEND, *BASKETS] * ("amount" in log.has)
    mix = [CATEGORY_MIX.name] if "merchant_category_buyers" in features else []
    columns = (*CLASSIC, *CONTEXT, *of_shop, *mix, *features)
    # Pairs with labels from a file share their table with those to score.
    if to_score_with is not None and log.labels_from_log:
        columns = (*to_score_with, *LIST_CONTEXT, *of_shop, *mix)
    values = cohort_values(cohorts) | {"first_day": log.first_day, "max_cells": MAX_SAMPLE_CELLS, "spans": SPAN_BITS}
    if log.labels_from_log:
        horizon = settings.target.horizon_days
        values |= trade_at([cohort.cutoff for cohort in cohorts], log.buyers, horizon) | {"horizon_days": horizon}
    values |= {f"weight_{name}": one for name, one in settings.weights}
    for subject in ("user", "merchant"):
        values |= {f"{subject}_limit_{action}": limit for action, limit in settings.limits(subject).items()}
    events = sum(count.events for count in log.daily)
    return Plan(
        cohorts,
        features,
        tuple(dict.fromkeys(columns)),
        values,
        with_implied(log.has),
        log.users,
        log.buckets,
        events,
        own,
    )


def _run(plan: Plan, folder: Path, workers: Workers) -> None:
    runs = workers.map("Summarising users", summarise, [(plan, run) for run in workers.in_runs(plan.buckets)])
    pieces = [piece for run in runs for piece in run]

    # A small log's merges take less time than opening a database for each.
    jobs = min(max(len(plan.buckets), workers.at_once), len(plan.merged))
    workers.map("Summarising merchants", merge, [(plan, list(plan.merged)[n::jobs]) for n in range(jobs)])

    rows = sum(workers.map("Joining features", join, list(plan.parts(pieces, folder))))
    if rows != (pairs := sum(piece.pairs for piece in pieces)):
        raise RunError(f"A join turned {pairs:,} pairs into {rows:,} rows. This is a fault; please report it.")
