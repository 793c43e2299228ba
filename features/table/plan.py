"""What a build does, worked out from the catalog's declarations before any SQL runs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from features.catalog import CLASSIC, Feature, Summary, with_dependencies
from features.catalog.declaration import PAIR, USER
from features.catalog.own import Own
from features.cohorts import Cohort
from features.staging.buckets import Bucket
from features.staging.rollups import Rollup

PAIRS_PER_PART = 100_000
# An event counts once for each cutoff that sees it.
EVENTS_PER_PIECE = 4_000_000
MAX_BUCKETS_PER_PART = 16


class Piece(NamedTuple):
    """Some snapshots of one bucket."""

    bucket: int
    number: int
    pairs: int

    @property
    def name(self) -> str:
        return f"{self.bucket:03}-{self.number:03}"


@dataclass(frozen=True)
class Plan:
    """Which columns to build for some cohorts at once, and the folder where its jobs leave files for each other."""

    cohorts: tuple[Cohort, ...]
    requested: tuple[str, ...]
    columns: tuple[str, ...]
    values: dict[str, Any]
    has: frozenset[str]
    users: Path | None
    buckets: tuple[Bucket, ...]
    events: int
    own: Own
    work: Path = Path()

    @property
    def is_classic(self) -> bool:
        return self.requested == CLASSIC

    @property
    def is_one_snapshot(self) -> bool:
        """Whether about every user has one snapshot, as in T-mall. The user's id then serves, and saves many joins."""
        first = self.cohorts[0]
        return bool(first.listed) and first.listed_rows == "all" and "orders" not in self.has

    @property
    def shape(self) -> dict[str, Any]:
        """For every template."""
        flags = {"is_classic": self.is_classic, "is_one_snapshot": self.is_one_snapshot}
        flags |= {"is_one_cutoff": len(self.cohorts) == 1, "has_outcomes": any(one.label_until for one in self.cohorts)}
        own = {"aliases": self.own.aliases, "own_sql": " ".join(one.sql for one in self.own.features).lower()}
        profile = [one.name for one in self.own.features if not one.summary]
        return flags | own | {"has": self.has, "profile_attributes": profile}

    @property
    def unstored(self) -> tuple[str, ...]:
        """The tables that only rename another's columns, so that a copy would gain nothing."""
        return ("seen", "visits") if "browsing" not in self.has else ("history",) if self.is_one_snapshot else ()

    @cached_property
    def features(self) -> list[Feature]:
        of_catalog = with_dependencies(name for name in self.columns if name not in self.own.names)
        return of_catalog + [feature for feature in self.own.features if feature.name in self.columns]

    @cached_property
    def summaries(self) -> dict[Summary, list[Feature]]:
        summaries: dict[Summary, list[Feature]] = {}
        for feature in self.features:
            if summary := feature.summary:
                # In a single shop the user is the pair, so one summary serves both.
                is_user = summary.subject == PAIR and "merchant" not in self.has
                summaries.setdefault(replace(summary, subject=USER) if is_user else summary, []).append(feature)
        return summaries

    @property
    def merged(self) -> dict[str, Summary]:
        """The tables that are made from all buckets together, and the summary that each serves.

        The items' comes first. It takes longest, so the others can be made beside it.
        """
        summaries = sorted(self.summaries, key=lambda one: one.subject.name != "item")
        return {one.factors or one.name: one for one in summaries if one.factors or one.subject.spans_buckets}

    @property
    def carried(self) -> list[str]:
        """The tables that each bucket saves for later jobs."""
        return sorted({summary.carried for summary in self.summaries if summary.carried})

    @property
    def rollups(self) -> list[Rollup]:
        """Those that later jobs read."""
        return list(dict.fromkeys(rollup for summary in self.summaries for rollup in summary.rollups))

    def file(self, table: str, name: int | str = "all") -> Path:
        return self.work / table / f"{name}.parquet"

    def wide_file(self, piece: Piece) -> Path:
        return self.work / "bucket_features" / f"{piece.name}.arrow"

    def pieces(self, pairs: int) -> int:
        """Into how many to cut a bucket with so many pairs, so that each fits in memory."""
        seen = self.events / len(self.buckets) * len(self.cohorts) * self.cohorts[0].sample.share
        return max(pairs // PAIRS_PER_PART, int(seen // EVENTS_PER_PIECE) * (len(self.cohorts) > 1)) + 1

    def parts(self, pieces: Iterable[Piece], folder: Path) -> Iterator["Part"]:
        """Files of a size that is quick to build and fits in memory."""
        groups: list[list[Piece]] = []
        for piece in pieces:
            is_full = not groups or sum(one.pairs for one in (*groups[-1], piece)) > PAIRS_PER_PART
            if is_full or piece.bucket - groups[-1][0].bucket >= MAX_BUCKETS_PER_PART:
                groups.append([])
            groups[-1].append(piece)
        for group in groups:
            yield Part(self, tuple(group), folder / f"{self.work.name}-{group[0].name}.arrow")


@dataclass(frozen=True)
class Part:
    """One file of the feature table."""

    plan: Plan
    pieces: tuple[Piece, ...]
    target: Path
