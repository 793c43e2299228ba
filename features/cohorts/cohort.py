"""A set of pairs at one cutoff."""

from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from features.engine.database import Database, render
from features.schema import BUY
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
    # Known only where the log picks the pairs.
    size: CohortSize | None = field(default=None, compare=False, repr=False)

    @property
    def pairs(self) -> int:
        return self.size.pairs if self.size else 0

    @property
    def values(self) -> dict[str, Any]:
        window_days = self.target.window_days if self.target else None
        return {name: getattr(self, name) for name in ("cutoff", "label_until", "burnt_in")} | {
            "window_days": window_days
        }


def load_cohort(db: Database, cohort: Cohort, bucket: int) -> None:
    """Makes the table `cohort` for the bucket that the view `events` holds."""
    if cohort.listed:
        db.view("listed", cohort.listed)
        db.keep("cohort", "select * exclude (bucket) from listed where bucket = $bucket", bucket=bucket)
    else:
        db.keep("cohort", f"select * exclude (is_member) from ({from_log('log_cohort', cohort)}\n) where is_member")


def from_log(template: str, cohort: Cohort) -> str:
    assert cohort.target
    return render(f"intermediate/{template}", cohort=cohort.target.cohort, BUY=BUY)
