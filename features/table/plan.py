"""What a build does at one cutoff, worked out from the catalog's declarations before any SQL runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from features.catalog import Feature, Summary, with_dependencies
from features.cohorts import Cohort

PAIRS_PER_PART = 100_000
MAX_BUCKETS_PER_PART = 16


@dataclass(frozen=True)
class Plan:
    """Which columns to build for one cohort, and the folder where its jobs leave files for each other."""

    cohort: Cohort
    requested: tuple[str, ...]
    columns: tuple[str, ...]
    values: dict[str, Any]
    has_money: bool
    users: Path | None
    buckets: tuple[tuple[Path, ...], ...]
    work: Path = Path()

    @cached_property
    def features(self) -> list[Feature]:
        return with_dependencies(self.columns)

    @cached_property
    def summaries(self) -> dict[Summary, list[Feature]]:
        summaries = dict.fromkeys(feature.summary for feature in self.features if feature.summary)
        return {one: [feature for feature in self.features if feature.summary == one] for one in summaries}

    @property
    def merged(self) -> dict[str, Summary]:
        """The tables that are made from all buckets together, and the summary that each serves."""
        return {one.factors or one.name: one for one in self.summaries if one.factors or one.subject.spans_buckets}

    @property
    def carried(self) -> list[str]:
        """The tables that each bucket saves for later jobs."""
        return sorted({summary.carried for summary in self.summaries if summary.carried})

    def file(self, table: str, bucket: int | str = "all") -> Path:
        return self.work / table / f"{bucket}.parquet"

    def parts(self, pairs: list[int], folder: Path) -> Iterator["Part"]:
        """Files of a size that is quick to build and fits in memory, given each bucket's number of pairs."""
        pieces = max(pairs) // PAIRS_PER_PART + 1
        together = min(PAIRS_PER_PART // (max(pairs) + 1), MAX_BUCKETS_PER_PART) or 1
        for start, piece in product(range(0, len(pairs), together), range(pieces)):
            target = folder / f"{self.cohort.cutoff}-{start:03}-{piece:03}.parquet"
            yield Part(self, range(len(pairs))[start : start + together], piece, pieces, target)


@dataclass(frozen=True)
class Part:
    """One file of the feature table: the pairs of some buckets, or one piece of a bucket that has too many."""

    plan: Plan
    buckets: range
    piece: int
    pieces: int
    target: Path
