"""A set of pairs at one cutoff."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Literal

from features.cohorts.sampling import Sample
from features.settings import Target


@dataclass(frozen=True)
class CohortSize:
    pairs: int
    customers: int
    # Those who had bought by the cutoff, but not as the cohort asks.
    customers_left_out: int


@dataclass(frozen=True)
class Cohort:
    """The pairs that a file lists, or else those that `target` picks from the log at the cutoff."""

    cutoff: date
    listed: Path | None = None
    target: Target | None = None
    # The last day that labels from the log see. None where there are none.
    label_until: date | None = None
    # The first day on which a first purchase is believed to be a customer's first.
    burnt_in: date | None = None
    sample: Sample = field(default_factory=Sample)
    listed_rows: Literal["all", "labelled", "scored"] = "all"
    # Of the sample. Known only where the log picks the pairs.
    size: CohortSize | None = field(default=None, compare=False, repr=False)

    @property
    def pairs(self) -> int:
        return self.size.pairs if self.size else 0

    @property
    def shape(self) -> dict[str, str]:
        """For the templates that select its pairs."""
        return {"cohort": self.target.cohort if self.target else "listed", "listed_rows": self.listed_rows}


def cohort_values(cohorts: Sequence[Cohort]) -> dict[str, Any]:
    """What the SQL needs of cohorts that differ only in their days."""
    first = cohorts[0]
    return {
        "cutoffs": [cohort.cutoff for cohort in cohorts],
        "label_ends": [cohort.label_until for cohort in cohorts],
        "burnt_in": first.burnt_in,
        "window_days": first.target.window_days if first.target else None,
        "sample_share": first.sample.share,
        "sample_seed": first.sample.seed,
    }
