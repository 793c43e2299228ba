"""What it takes to declare a feature: whom it describes, which rows it sums up, its SQL and its meaning."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from features.staging.rollups import Rollup

# Where a meaning shows the buyer's own value.
N, X, P = "{:,.0f}", "{:,.2f}", "{:.1%}"

MONTHS, MONTH_DAYS = 6, 30
WINDOWS = {1: "on the last day", 7: "in the last 7 days", 30: "in the last 30 days"}


@dataclass(frozen=True)
class Feature:
    name: str
    family: str
    # An aggregate over the rows of `summary`. Without a summary, an expression over `inputs`.
    sql: str
    meaning: str
    summary: "Summary | None" = None
    # The features that must be built before it.
    inputs: tuple[str, ...] = ()
    # What the log must have, as in `Log.has`, separated by spaces.
    needs: str = ""
    # True where no rows mean 0. Otherwise they mean unknown.
    is_count: bool = False
    # True where the value does not grow with the log's age, so that a shift in it is drift.
    is_steady: bool = False
    # True where it only serves to compute others.
    is_intermediate: bool = False
    type: str = "float"

    def counting(self, noun: str) -> "Feature":
        """With another word for the purchase events that it counts. In a shop's log they are order lines."""
        return replace(self, meaning=re.sub(r"(?<!between )(?<!two )\bpurchases\b", noun, self.meaning))

    @property
    def in_words(self) -> str:
        return self.meaning.replace(N, "N").replace(X, "X").replace(P, "X%")


@dataclass(frozen=True)
class Subject:
    """Whom a feature describes. Item, brand and category are those of the pair's latest purchase."""

    name: str
    keys: str
    phrase: str
    needs: str = ""

    @property
    def spans_buckets(self) -> bool:
        """Whether its events are spread over all user buckets."""
        return "user_id" not in self.keys

    @property
    def grain(self) -> str:
        """Its keys at one cutoff. A snapshot is a user at a cutoff."""
        return f"cutoff, {self.keys}" if self.spans_buckets else self.keys.replace("user_id", "snapshot_id")

    @property
    def kinds(self) -> tuple[str, ...]:
        """Its ids but for the user's, such as item."""
        return tuple(kind for kind in re.findall(r"(\w+)_id", self.keys) if kind != "user")

    def derived(
        self, name: str, family: str, sql: str, meaning: str, needs: str = "", *, inputs: Sequence[str], **traits: Any
    ) -> Feature:
        """An expression over the features in `inputs`. In both, `@clicks` stands for the subject's own `clicks`."""
        sql, *inputs = (text.replace("@", f"{self.name}_") for text in (sql, *inputs))
        meaning, needs = self.phrase.replace("%", meaning), f"{self.needs} {needs}"
        return Feature(f"{self.name}_{name}", family, sql, meaning, None, tuple(inputs), needs, **traits)

    def ratio(self, name: str, family: str, part: str, total: str, meaning: str, **traits: Any) -> Feature:
        """One feature divided by another."""
        return self.derived(name, family, divide(part, total), meaning, inputs=(part, total), **traits)


@dataclass(frozen=True)
class Summary:
    """One GROUP BY: the rows that sql/intermediate/<source>.sql gives for a subject, by `dimension` if set."""

    subject: Subject
    source: str
    dimension: str = ""
    # The aggregate that combines the buckets' rows for one value of `dimension`. Without it they are just stacked.
    regroup: str = ""
    # A table that each bucket saves for the source, which then runs only after all buckets are done.
    carried: str = ""
    # Likewise, the roll-ups that it reads once all buckets have them.
    rollups: tuple[Rollup, ...] = ()
    # Likewise, whether it reads all buckets' events.
    reads_events: bool = False
    # What such a source reads beside those: the summaries of these features, and a table of latent factors.
    inputs: tuple[str, ...] = ()
    factors: str = ""

    @property
    def name(self) -> str:
        return "_".join(filter(None, ["summary", self.subject.name, self.source, self.dimension]))

    @property
    def runs_later(self) -> bool:
        """Whether its source runs only after all buckets are done."""
        return bool(self.carried or self.rollups or self.reads_events)

    @property
    def partials(self) -> str:
        """The table that the buckets leave for merging."""
        return self.carried or f"partial_{self.name}"

    def feature(self, name: str, family: str, sql: str, meaning: str, needs: str = "", **traits: Any) -> Feature:
        feature = self.subject.derived(name, family, sql, meaning, needs, inputs=self.inputs, **traits)
        return replace(feature, summary=self)

    def count(self, name: str, family: str, sql: str, meaning: str, needs: str = "", **traits: Any) -> Feature:
        return self.feature(name, family, sql, meaning, needs, is_count=True, **traits)


USER = Subject("user", "user_id", "%")
PAIR = Subject("pair", "user_id, merchant_id", "% at this merchant", "merchant")
MERCHANT = Subject("merchant", "merchant_id", "this merchant: %", "merchant")


def divide(part: str, total: str) -> str:
    """Unknown, and not infinite, where the total is 0."""
    return f"({part}) / nullif({total}, 0)"
