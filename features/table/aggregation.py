"""The three kinds of job that turn a cohort and its events into features.

1. `summarise`: all that one user bucket can tell alone, and its part of each shared summary.
2. `merge`: a shared summary (a merchant's, a brand's) from all buckets' parts.
3. `finish`: some buckets' pairs joined to the shared summaries, and the features derived from others.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from features import schema
from features.catalog import Feature, Summary, declaration, with_ingredients
from features.catalog.diversity import SPANS, touched
from features.cohorts import Cohort, load_cohort
from features.engine.database import Database, ResourceBudget, connect, render
from features.table.latent import FACTORS, write_factors

CONSTANTS = {
    **{name: getattr(schema, name) for name in ("CLICK", "BUY", "FAVORITE", "RETURN")},
    **{name: getattr(declaration, name) for name in ("ACTION_CODES", "WINDOWS", "MONTHS", "MONTH_DAYS")},
    "SPANS": SPANS,
    "touched": touched,
    "FACTORS": FACTORS,
}
PAIRS_PER_PART = 100_000
# The table of a bucket that each of these sources reads after the bucket's job has ended.
LATER_INPUTS = {
    "category_mix": "merchant_ranges",
    "overlap": "baskets",
    "other_merchants": "buyer_links",
    "taste": "buyer_links",
}


@dataclass(frozen=True)
class Plan:
    """Which columns to build for one cohort, and the folder where its jobs leave files for each other."""

    cohort: Cohort
    columns: tuple[str, ...]
    values: dict[str, Any]
    # What the templates may ask: `is_classic`, and `has_money` for a log with quantities or amounts.
    traits: dict[str, bool]
    users: Path | None
    buckets: tuple[tuple[Path, ...], ...]
    work: Path

    @cached_property
    def features(self) -> list[Feature]:
        return with_ingredients(self.columns)

    @cached_property
    def summaries(self) -> dict[Summary, list[Feature]]:
        grouped: dict[Summary, list[Feature]] = {}
        for feature in self.features:
            if feature.summary:
                grouped.setdefault(feature.summary, []).append(feature)
        return grouped

    @property
    def shared(self) -> list[Summary]:
        return [summary for summary in self.summaries if summary.subject.is_shared]

    @property
    def late(self) -> list[Summary]:
        return [summary for summary in self.summaries if summary.is_late]

    @property
    def later_inputs(self) -> set[str]:
        return {LATER_INPUTS[summary.source] for summary in self.summaries if summary.source in LATER_INPUTS}

    def part(self, name: str, bucket: int) -> Path:
        return self.work / name / f"{bucket}.parquet"

    def parts(self, name: str, buckets: range | None = None) -> list[Path]:
        return [self.part(name, bucket) for bucket in buckets or range(len(self.buckets))]

    def merged(self, name: str) -> Path:
        return self.work / f"{name}.parquet"


@dataclass(frozen=True)
class Part:
    """One file of the feature table: the pairs of some buckets, or one piece of a bucket that has too many."""

    plan: Plan
    buckets: range
    piece: int
    pieces: int
    target: Path


class Tables:
    """The SELECTs of sql/intermediate. One that another names with `ref` is built once, when first needed."""

    def __init__(self, db: Database, plan: Plan) -> None:
        self.db, self.plan = db, plan
        self.built: set[str] = set()

    def select(self, template: str, **shape: Any) -> str:
        return render(f"intermediate/{template}", ref=self.ref, **self.plan.traits, **CONSTANTS, **shape)

    def ref(self, name: str) -> str:
        if name not in self.built:
            self.db.keep(name, self.select(name))
            self.built.add(name)
        return name

    def rows(self, summary: Summary) -> str:
        return self.select(summary.source, **_shape(summary))

    def summary(self, summary: Summary, rows: str) -> str:
        regroup = summary.subject.is_shared and summary.source == "touches"
        features = self.plan.summaries[summary]
        return self.select("summary", rows=rows, regroup=regroup, features=features, **_shape(summary))


def summarise(job: tuple[Plan, range], budget: ResourceBudget) -> list[int]:
    """Returns each bucket's number of pairs. They take turns in one database, which reuses its memory."""
    plan, buckets = job
    with connect(budget, **plan.values) as db:
        return [_summarise_bucket(db, plan, bucket) for bucket in buckets]


def _summarise_bucket(db: Database, plan: Plan, bucket: int) -> int:
    db.view("events", plan.buckets[bucket])
    load_cohort(db, plan.cohort, bucket)
    if plan.users:
        db.view("users", plan.users)
    else:
        db.keep("users", "select user_id, 0 as age_range, 0 as gender from cohort limit 0")
    tables = Tables(db, plan)
    own = [summary for summary in plan.summaries if summary not in plan.shared + plan.late]
    for summary in own:
        db.keep(summary.name, tables.summary(summary, tables.rows(summary)))
    for name in plan.later_inputs:
        db.write(plan.part(name, bucket), f"from {tables.ref(name)}")
    for summary in plan.shared:
        if summary.source not in LATER_INPUTS:
            db.write(plan.part(summary.name, bucket), tables.rows(summary))
    pairs = db.row("select count(*) as pairs from cohort")["pairs"]
    write = db.write_wide if pairs <= PAIRS_PER_PART else db.write
    write(plan.part("bucket_features", bucket), tables.select("bucket_features", summaries=own))
    for name in (*tables.built, *(summary.name for summary in own)):
        db.execute(f"drop table {name}")
    return pairs


def merge(job: tuple[Plan, list[Summary]], budget: ResourceBudget) -> None:
    plan, summaries = job
    with connect(budget, **plan.values) as db:
        tables = Tables(db, plan)
        for summary in summaries:
            parts = LATER_INPUTS.get(summary.source, summary.name)
            db.view(parts, plan.parts(parts))
            if summary.source == "taste":
                write_factors(db, summary.thing, plan.merged(f"factors_{summary.thing}"))
            else:
                rows = tables.rows(summary) if summary.source in LATER_INPUTS else f"from {parts}"
                db.write(plan.merged(summary.name), tables.summary(summary, rows))


def finish(part: Part, budget: ResourceBudget) -> int:
    """Returns the number of rows written."""
    plan = part.plan
    with connect(budget, **plan.values, piece=part.piece, pieces=part.pieces) as db:
        for name in ("bucket_features", *plan.later_inputs):
            db.view(name, plan.parts(name, part.buckets))
        for path in plan.work.glob("*.parquet"):
            db.view(path.stem, path)
        in_piece = "hash(user_id, merchant_id) % $pieces = $piece" if part.pieces > 1 else "true"
        db.keep("cohort", f"select user_id, merchant_id from bucket_features where {in_piece}")
        tables = Tables(db, plan)
        for summary in plan.late:
            db.keep(summary.name, tables.summary(summary, tables.rows(summary)))
        shape = {"summaries": plan.shared + plan.late, "features": plan.features, "columns": plan.columns}
        select = render("marts/feature_table", in_piece=in_piece, **plan.traits, **shape)
        return db.write_wide(part.target, select, order=("position", "user_id", "merchant_id"))


def _shape(summary: Summary) -> dict[str, Any]:
    only_cohort = "semi join cohort using (user_id, merchant_id)" if summary.subject == declaration.PAIR else ""
    keys = ", ".join(summary.subject.keys)
    return {"subject": summary.subject, "thing": summary.thing, "keys": keys, "only_cohort": only_cohort}
