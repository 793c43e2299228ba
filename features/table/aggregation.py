"""The three kinds of job that turn cohorts and their events into features, at all cutoffs at once.

1. `summarise`: all that one user bucket can tell alone, and its part of each summary that spans buckets.
2. `merge`: such a summary (a merchant's, a brand's), or the latent factors, from all buckets' parts or roll-ups.
3. `join`: some pairs joined to the merged tables, and the features derived from others.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from features.catalog import ACTION_CODES, Summary, declaration, diversity
from features.engine.aggregates import blaming_the_user
from features.engine.database import Database, ResourceBudget, connect, render
from features.staging.buckets import Bucket, view_buckets, view_names
from features.staging.rollups import PAIR_DAYS, Rollup, roll_up, view_rollup
from features.table.latent import FACTOR_COLUMNS, write_factors
from features.table.plan import Part, Piece, Plan

# A template may use the names that these modules define.
CONSTANTS = vars(declaration) | vars(diversity) | {"ACTION_CODES": ACTION_CODES, "FACTOR_COLUMNS": FACTOR_COLUMNS}


@dataclass
class Steps:
    """The statements of a job on some buckets, in order.

    A table that a template names with `ref`, `days_of` or `lines_of` is built when first needed.
    """

    db: Database
    plan: Plan
    buckets: Sequence[Bucket]
    built: set[str] = field(default_factory=set)

    def summarise_everyone(self) -> None:
        """What later jobs need of a bucket, whoever is in the cohort."""
        self._open()
        view_buckets(self.db, self.buckets)
        plan, bucket = self.plan, self.buckets[0]
        for rollup in plan.rollups:
            self._rollup(rollup.source, *rollup.kinds)
        for name in plan.carried:
            self.db.write(plan.file(name, bucket.number), f"from {self._ref(name)}")
        for summary in plan.merged.values():
            if not summary.runs_later:
                self.db.write(plan.file(summary.partials, bucket.number), self._rows(summary))

    def keep_members(self, name: str) -> None:
        """The pairs of all cohorts."""
        cohort = self.plan.cohorts[0]
        if cohort.listed:
            self.db.view("listed", cohort.listed)
        days = None if cohort.listed else self._rollup(PAIR_DAYS.source, *PAIR_DAYS.kinds)
        select = self._select("intermediate/members", None, days=days, **cohort.shape)
        numbers = {"bucket": self.buckets[0].number, "last_bucket": self.buckets[-1].number}
        self.db.keep(name, select, **numbers, buckets=len(self.plan.buckets))

    def summarise_cohort(self) -> str:
        """Returns the SELECT of the pairs in the table `cohort`."""
        self._ref("snapshots")
        local = [one for one in self.plan.summaries if not one.runs_later and not one.subject.spans_buckets]
        for summary in local:
            with self._blaming(summary):
                self._keep(summary.name, self._aggregates(summary, self._rows(summary)))
        return self._select("intermediate/bucket_features", summaries=local, has_users=self.plan.users)

    def merge(self, name: str) -> None:
        summary = self.plan.merged[name]
        self._open_later([summary])
        if summary.factors:
            return self.factorise(self._select("intermediate/interaction_sample", summary), self.plan.file(name))
        if summary.runs_later:
            rows = self._rows(summary)
        else:
            self._view_saved(summary.partials)
            rows = self._select("intermediate/merged", summary, partials=summary.partials, regroup=summary.regroup)
        with self._blaming(summary):
            self.db.write(self.plan.file(name), self._aggregates(summary, rows))

    def join(self, pieces: Sequence[Piece]) -> str:
        """Returns the SELECT of the finished rows."""
        plan = self.plan
        self.db.view_wide("bucket_features", [plan.wide_file(piece) for piece in pieces])
        for name in plan.merged:
            self.db.view(name, plan.file(name))
        if deferred := [one for one in plan.summaries if one.runs_later and not one.subject.spans_buckets]:
            self._open_later(deferred)
            self.db.keep("cohort", "select snapshot_id, cutoff, user_id, merchant_id from bucket_features")
            self._ref("snapshots")
        for summary in deferred:
            self._keep(summary.name, self._aggregates(summary, self._rows(summary)))
        joined = [one for one in plan.summaries if one.subject.spans_buckets] + deferred
        return self._select("marts/feature_table", summaries=joined, plan=plan)

    def factorise(self, sample: str, path: Path) -> None:
        write_factors(self.db, sample, path, [cohort.cutoff for cohort in self.plan.cohorts])

    def roll_up(self, rollup: Rollup) -> None:
        roll_up(self.db, rollup, self.buckets[0], self.plan.has)

    def _blaming(self, summary: Summary) -> AbstractContextManager[None]:
        """Only real values can show that an own feature's cast fails."""
        own = [f"[features.{one.name}]" for one in self.plan.summaries[summary] if one.name in self.plan.own.declared]
        return blaming_the_user(" or ".join(own)) if own else nullcontext()

    def _open(self) -> None:
        self._ref("cutoffs")
        self._ref("calendar")
        if self.plan.users:
            self.db.view("users", self.plan.users)

    def _open_later(self, summaries: list[Summary]) -> None:
        """Names what the buckets' jobs left for these summaries."""
        self._open()
        view_names(self.db, self.buckets)
        for summary in summaries:
            if summary.reads_events:
                view_buckets(self.db, self.buckets)
            if summary.carried:
                self._view_saved(summary.carried)
            for rollup in set(summary.rollups):
                if rollup.name not in self.built:
                    view_rollup(self.db, rollup, self.buckets)
                    self.built.add(rollup.name)

    def _view_saved(self, name: str) -> None:
        self.db.view(name, [self.plan.file(name, bucket.number) for bucket in self.buckets])

    def _keep(self, name: str, select: str) -> None:
        self.db.keep(name, select)
        self.built.add(name)

    def _ref(self, name: str) -> str:
        if name in self.plan.unstored:
            return f"({self._select(f'intermediate/{name}')}\n)"
        if name not in self.built:
            self._keep(name, self._select(f"intermediate/{name}"))
        return name

    def _rollup(self, source: str, *kinds: str) -> str:
        rollup = Rollup(source, kinds)
        # In a single shop, one roll-up serves with and without the merchant.
        if "merchant" not in self.plan.has:
            rollup = PAIR_DAYS if source == PAIR_DAYS.source else Rollup(source, kinds[-1:])
        if rollup.name not in self.built:
            self.roll_up(rollup)
            self.built.add(rollup.name)
        return rollup.name

    def _rows(self, summary: Summary) -> str:
        return self._select(f"intermediate/{summary.source}", summary)

    def _aggregates(self, summary: Summary, rows: str) -> str:
        return self._select("intermediate/aggregates", summary, rows=rows, features=self.plan.summaries[summary])

    def _select(self, template: str, summary: Summary | None = None, **shape: Any) -> str:
        if summary:
            subject = summary.subject
            shape |= {"subject": subject, "dimension": summary.dimension, "keys": subject.keys, "grain": subject.grain}
            shape["members"] = "cohort" if subject.name == "pair" else "snapshots"
        tables = {
            "ref": self._ref,
            "days_of": partial(self._rollup, "days"),
            "lines_of": partial(self._rollup, "lines"),
        }
        return render(template, **CONSTANTS | tables | self.plan.shape | shape)


def summarise(job: tuple[Plan, Sequence[Bucket]], budget: ResourceBudget) -> list[Piece]:
    """The buckets take turns in one database, which reuses its memory."""
    (plan, buckets), pieces = job, []
    with connect(budget, **plan.values) as db:
        for bucket in buckets:
            steps = Steps(db, plan, [bucket])
            steps.summarise_everyone()
            steps.keep_members("members")
            count = plan.pieces(db.row("select count(*) as pairs from members")["pairs"])
            for number in range(count):
                db.keep("cohort", f"from members where (hash(snapshot_id) >> 32) % {count} = {number}")
                piece = Piece(bucket.number, number, db.row("select count(*) as pairs from cohort")["pairs"])
                # Each piece starts from the tables that are about everyone.
                select = Steps(db, plan, [bucket], set(steps.built)).summarise_cohort()
                db.write_wide(plan.wide_file(piece), select)
                pieces.append(piece)
            db.drop_tables()
    return pieces


def merge(job: tuple[Plan, list[str]], budget: ResourceBudget) -> None:
    plan, names = job
    with connect(budget, **plan.values) as db:
        steps = Steps(db, plan, plan.buckets)
        for name in names:
            steps.merge(name)


def join(part: Part, budget: ResourceBudget) -> int:
    """Returns the number of rows written."""
    buckets = part.plan.buckets[part.pieces[0].bucket : part.pieces[-1].bucket + 1]
    with connect(budget, **part.plan.values) as db:
        select = Steps(db, part.plan, buckets).join(part.pieces)
        return db.write_wide(part.target, select)
