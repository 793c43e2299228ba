"""What it takes to declare a feature: whom it describes, which rows it sums up, its SQL and its meaning."""

import re
from dataclasses import dataclass, replace
from typing import Any

from features.schema import BUY, CART, CLICK, FAVORITE

# Where a meaning shows the buyer's own value.
N, X, P = "{:,.0f}", "{:,.2f}", "{:.1%}"

MONTHS, MONTH_DAYS = 6, 30
WINDOWS = {1: "on the last day", 7: "in the last 7 days", 30: "in the last 30 days"}
ACTION_CODES = {"clicks": CLICK, "carts": CART, "buys": BUY, "favorites": FAVORITE}


@dataclass(frozen=True)
class Feature:
    name: str
    family: str
    # An aggregate over the rows of `summary`. Without a summary, an expression over other features.
    sql: str
    meaning: str
    summary: "Summary | None" = None
    # What the log must have, as in `Log.has`, separated by spaces.
    needs: str = ""
    # True where no rows mean 0. Otherwise they mean unknown.
    is_count: bool = False
    # True where the value does not grow with the log's age, so that a shift in it is drift.
    is_steady: bool = False
    # True where it only serves to compute others.
    is_ingredient: bool = False
    type: str = "float"

    def say(self, value: float) -> str:
        """The meaning with one buyer's value, such as "bought on 1 day in the last 90"."""
        text = self.meaning.format(value)
        text = re.sub(r"(?<![\d.,])1 categories\b", "1 category", text)
        return re.sub(r"(?<![\d.,])1 ([a-z]+)s\b", r"1 \1", text)

    @property
    def in_words(self) -> str:
        return self.meaning.replace(N, "N").replace(X, "X").replace(P, "X%")


@dataclass(frozen=True)
class Subject:
    """Whom a feature describes. Item, brand and category are those of the pair's latest purchase."""

    name: str
    keys: tuple[str, ...]
    phrase: str
    needs: str = ""

    @property
    def is_shared(self) -> bool:
        """Whether its events are spread over all user buckets."""
        return "user_id" not in self.keys

    def feature(self, name: str, family: str, sql: str, meaning: str, needs: str = "", **traits: Any) -> Feature:
        """A feature of this subject. In `sql`, `@clicks` stands for the subject's own `clicks` feature."""
        sql, meaning = sql.replace("@", f"{self.name}_"), self.phrase.replace("%", meaning)
        return Feature(f"{self.name}_{name}", family, sql, meaning, needs=f"{self.needs} {needs}", **traits)


@dataclass(frozen=True)
class Summary:
    """One GROUP BY: the rows that sql/intermediate/<source>.sql gives for a subject, one for each `thing` if set."""

    subject: Subject
    source: str
    thing: str = ""
    # True where the rows need what only all buckets together can tell.
    is_late: bool = False

    @property
    def name(self) -> str:
        return "_".join(filter(None, ["summary", self.subject.name, self.source, self.thing]))

    def feature(self, name: str, family: str, sql: str, meaning: str, needs: str = "", **traits: Any) -> Feature:
        return replace(self.subject.feature(name, family, sql, meaning, needs, **traits), summary=self)

    def count(self, name: str, family: str, sql: str, meaning: str, needs: str = "", **traits: Any) -> Feature:
        return self.feature(name, family, sql, meaning, needs, is_count=True, **traits)


USER = Subject("user", ("user_id",), "%")
PAIR = Subject("pair", ("user_id", "merchant_id"), "% at this merchant", "merchant")
USER_BRAND = Subject("user_brand", ("user_id", "brand_id"), "% with the brand bought", "brand")
USER_CATEGORY = Subject("user_category", ("user_id", "category_id"), "% in the category bought", "category")
MERCHANT = Subject("merchant", ("merchant_id",), "this merchant: %", "merchant")
ITEM = Subject("item", ("item_id",), "the item bought: %", "item")
BRAND = Subject("brand", ("brand_id",), "the brand bought: %", "brand")
CATEGORY = Subject("category", ("category_id",), "the category bought: %", "category")
MERCHANT_BRAND = Subject("merchant_brand", ("merchant_id", "brand_id"), "the brand here: %", "merchant brand")
MERCHANT_CATEGORY = Subject(
    "merchant_category", ("merchant_id", "category_id"), "the category here: %", "merchant category"
)
MERCHANT_GENDER = Subject(
    "merchant_gender", ("merchant_id", "gender"), "this merchant, same gender: %", "merchant profile"
)
MERCHANT_AGE = Subject("merchant_age", ("merchant_id", "age_range"), "this merchant, same age: %", "merchant profile")


def ratio(part: str, whole: str) -> str:
    """Unknown, and not infinite, where the whole is 0."""
    return f"({part}) / nullif({whole}, 0)"
