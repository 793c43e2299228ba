"""The three kinds of job that turn a cohort and its events into features.

1. `summarise`: all that one user bucket can tell alone, and its part of each summary that spans buckets.
2. `merge`: such a summary (a merchant's, a brand's), or the latent factors, from all buckets' parts.
3. `join`: some buckets' pairs joined to the merged tables, and the features derived from others.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from features import schema
from features.catalog import ACTION_CODES, CLASSIC, Summary, declaration, diversity
from features.cohorts import load_cohort
from features.engine.database import Database, ResourceBudget, connect, render
from features.table.latent import FACTOR_COLUMNS, write_factors
from features.table.plan import PAIRS_PER_PART, Part, Plan

# A template may use the names that these modules define.
CONSTANTS = vars(schema) | vars(declaration) | vars(diversity) | {"ACTION_CODES": ACTION_CODES}


@dataclass
class Steps:
    """The statements of each job, in order. A table that a template names with `ref` is built when first needed."""

    db: Database
    plan: Plan
    built: set[str] = field(default_factory=set)

    def summarise(self, bucket: int) -> str:
        """Returns the SELECT of the bucket's pairs."""
        db, plan = self.db, self.plan
        db.view("events", plan.buckets[bucket])
        load_cohort(db, plan.cohort, bucket)
        if plan.users:
            db.view("users", plan.users)
        else:
            db.keep("users", "-- The log has no profiles.\nselect user_id, 0 age_range, 0 gender from cohort limit 0")
        local = [one for one in plan.summaries if not one.carried and not one.subject.spans_buckets]
        for summary in local:
            self._keep(summary.name, self._aggregates(summary, self._rows(summary)))
        for name in plan.carried:
            db.write(plan.file(name, bucket), f"from {self._ref(name)}")
        for summary in plan.merged.values():
            if not summary.carried:
                db.write(plan.file(summary.partials, bucket), self._rows(summary))
        return self._select("intermediate/bucket_features", summaries=local)

    def merge(self, name: str, factorise: Callable[[Database, str, Path], None] = write_factors) -> None:
        summary = self.plan.merged[name]
        self.db.view(summary.partials, [self.plan.file(summary.partials, n) for n in range(len(self.plan.buckets))])
        if summary.factors:
            return factorise(self.db, self._select("intermediate/interaction_sample", summary), self.plan.file(name))
        rows = self._rows(summary) if summary.carried else f"from {summary.partials}"
        if summary.regroup:
            rows = f"select {summary.subject.keys}, {summary.dimension}, {summary.regroup} {rows} group by all"
        self.db.write(self.plan.file(name), self._aggregates(summary, rows))

    def join(self, buckets: range, in_piece: str = "true") -> str:
        """Returns the SELECT of the finished rows."""
        plan = self.plan
        for name in ("bucket_features", *plan.carried):
            self.db.view(name, [plan.file(name, bucket) for bucket in buckets])
        for name in plan.merged:
            self.db.view(name, plan.file(name))
        self.db.keep("cohort", f"select user_id, merchant_id from bucket_features where {in_piece}")
        deferred = [one for one in plan.summaries if one.carried and not one.subject.spans_buckets]
        for summary in deferred:
            self._keep(summary.name, self._aggregates(summary, self._rows(summary)))
        joined = [one for one in plan.summaries if one.subject.spans_buckets] + deferred
        return self._select("marts/feature_table", summaries=joined, in_piece=in_piece, plan=plan)

    def _keep(self, name: str, select: str) -> None:
        self.db.keep(name, select)
        self.built.add(name)

    def _ref(self, name: str) -> str:
        if name not in self.built:
            self._keep(name, self._select(f"intermediate/{name}"))
        return name

    def _rows(self, summary: Summary) -> str:
        if summary.is_table:
            return f"from {self._ref(summary.source)}"
        return self._select(f"intermediate/{summary.source}", summary)

    def _aggregates(self, summary: Summary, rows: str) -> str:
        return self._select("intermediate/aggregates", summary, rows=rows, features=self.plan.summaries[summary])

    def _select(self, template: str, summary: Summary | None = None, **shape: Any) -> str:
        if summary:
            shape |= {"subject": summary.subject, "dimension": summary.dimension, "keys": summary.subject.keys}
            shape["only_cohort"] = f"semi join cohort using ({shape['keys']})" if summary.subject.name == "pair" else ""
        shape |= {"is_classic": self.plan.requested == CLASSIC, "has_money": self.plan.has_money}
        return render(template, **CONSTANTS, FACTOR_COLUMNS=FACTOR_COLUMNS, ref=self._ref, **shape)


def summarise(job: tuple[Plan, range], budget: ResourceBudget) -> list[int]:
    """Returns each bucket's number of pairs. They take turns in one database, which reuses its memory."""
    plan, buckets = job
    pairs = []
    with connect(budget, **plan.values) as db:
        for bucket in buckets:
            steps = Steps(db, plan)
            select = steps.summarise(bucket)
            pairs.append(db.row("select count(*) as pairs from cohort")["pairs"])
            write = db.write_wide if pairs[-1] <= PAIRS_PER_PART else db.write
            write(plan.file("bucket_features", bucket), select)
            for name in steps.built:
                db.execute(f"drop table {name}")
    return pairs


def merge(job: tuple[Plan, list[str]], budget: ResourceBudget) -> None:
    plan, names = job
    with connect(budget, **plan.values) as db:
        for name in names:
            Steps(db, plan).merge(name)


def join(part: Part, budget: ResourceBudget) -> int:
    """Returns the number of rows written."""
    in_piece = "hash(user_id, merchant_id) % $pieces = $piece" if part.pieces > 1 else "true"
    with connect(budget, **part.plan.values, piece=part.piece, pieces=part.pieces) as db:
        select = Steps(db, part.plan).join(part.buckets, in_piece)
        return db.write_wide(part.target, select, order=("position", "user_id", "merchant_id"))
