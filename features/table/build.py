"""The feature table of a recipe: built by the workers, cached, and read or exported."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path
from typing import Any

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
from features.table.aggregation import PAIRS_PER_PART, Part, Plan, finish, merge, summarise

# What every table carries beside its features: the click-farming limits, the simple rules and the campaign read them.
TOTALS = tuple(f"{subject}_{action}" for subject in ("user", "merchant") for action in ACTION_CODES)
CONTEXT = (*TOTALS, "user_limits_passed", "merchant_limits_passed", "pair_recency_days", "pair_buy_days")
SPEND = "pair_spend"
MOST_BUCKETS_PER_PART = 16


@dataclass(frozen=True)
class FeatureTable:
    """Parquet files with one row for each pair and cutoff. `features` names the columns that a model may use."""

    folder: Path
    cohorts: tuple[Cohort, ...]
    features: tuple[str, ...]

    @property
    def parts(self) -> list[Path]:
        return sorted(self.folder.glob("*.parquet"))

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.parts, glob=False, hive_partitioning=False)


def build_table(
    settings: Settings, log: Log, cohorts: Sequence[Cohort], recipe: Recipe, workers: Workers
) -> FeatureTable:
    """The full recipe's table holds the classic columns too."""
    return build_features(settings, log, cohorts, tuple(full_recipe(log.has)) if recipe == "full" else CLASSIC, workers)


def build_features(
    settings: Settings, log: Log, cohorts: Sequence[Cohort], features: tuple[str, ...], workers: Workers
) -> FeatureTable:
    spend = [SPEND] if "amount" in log.has else []
    mix = [CATEGORY_MIX.name] if "merchant_category_buyers" in features else []
    columns = tuple(dict.fromkeys([*CLASSIC, *CONTEXT, *spend, *mix, *features]))
    values: dict[str, Any] = {f"weight_{action}": weight for action, weight in settings.weights}
    for subject in ("user", "merchant"):
        values |= {f"{subject}_limit_{action}": limit for action, limit in settings.limits(subject).items()}

    def build(folder: Path) -> None:
        traits = {"is_classic": features == CLASSIC, "has_money": bool(log.has & {"quantity", "amount"})}
        shared = (traits, log.users, log.buckets)
        plans = [Plan(one, columns, values | one.values, *shared, folder / "work" / str(one.cutoff)) for one in cohorts]
        _run(plans, folder, workers)
        shutil.rmtree(folder / "work")

    seen = log.fingerprint_until(max(cohort.label_until or cohort.cutoff for cohort in cohorts))
    folder = settings.cache / "features" / digest(code_version(), seen, cohorts, columns, values)
    cached(folder, build)
    return FeatureTable(folder, tuple(cohorts), features)


def _run(plans: list[Plan], folder: Path, workers: Workers) -> None:
    buckets = len(plans[0].buckets)
    batches = min(buckets, 4 * workers.at_once)
    jobs = [
        (plan, range(n * buckets // batches, (n + 1) * buckets // batches)) for plan in plans for n in range(batches)
    ]
    pairs = list(chain.from_iterable(workers.map("Summarising users", summarise, jobs)))

    merges = []
    for plan in plans:
        summaries = plan.shared + [summary for summary in plan.late if summary.source == "taste"]
        # A small log's merges take less time than opening a database for each.
        merges += [(plan, summaries[start::buckets]) for start in range(min(buckets, len(summaries)))]
    workers.map("Summarising merchants", merge, merges)

    parts = [
        part
        for number, plan in enumerate(plans)
        for part in _parts(plan, pairs[number * buckets : (number + 1) * buckets], folder)
    ]
    rows = sum(workers.map("Joining features", finish, parts))
    if rows != sum(pairs):
        raise RunError(f"A join turned {sum(pairs):,} pairs into {rows:,} rows. This is a fault; please report it.")


def _parts(plan: Plan, pairs: list[int], folder: Path) -> Iterator[Part]:
    """Files of a size that is quick to build and fits in memory, given each bucket's number of pairs."""
    pieces = max(pairs) // PAIRS_PER_PART + 1
    together = min(PAIRS_PER_PART // (max(pairs) + 1), MOST_BUCKETS_PER_PART) or 1
    for start, piece in product(range(0, len(pairs), together), range(pieces)):
        target = folder / f"{plan.cohort.cutoff}-{start:03}-{piece:03}.parquet"
        yield Part(plan, range(len(pairs))[start : start + together], piece, pieces, target)
