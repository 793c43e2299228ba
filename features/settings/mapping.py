"""Where a shop's tables are, and how their columns map to ours. See docs/input.md and docs/databases.md."""

import codecs
import re
from datetime import datetime
from typing import Annotated, Any, ClassVar, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from features.settings.loading import Location, Section

Action = Literal["click", "cart", "buy", "favorite", "return", "ignore"]
USUAL_ACTIONS: dict[Action, tuple[str, ...]] = {
    "click": ("click", "view", "pv", "page_view", "pageview", "view_item"),
    "cart": ("cart", "add_to_cart", "addtocart"),
    "buy": ("buy", "purchase", "order", "transaction"),
    "favorite": ("favorite", "favourite", "fav", "wishlist", "add_to_wishlist"),
    "return": ("return", "refund"),
    "ignore": ("remove_from_cart",),
}
# The keys of [events] that mean nothing without an order column, and without a money column.
NEED_ORDER = ("order_total", "order_discount", "order_refund", "updated_at")
NEED_MONEY = ("charges", "discount", "order_discount", "refund", "order_refund", "rates")


def _as_words(value: Any) -> Any:
    values = value if isinstance(value, list | tuple) else [value]
    return [str(word).strip() if isinstance(word, int | str) else word for word in values]


def _known_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError('there is no such time zone; use a name such as "Europe/London"')
    return name


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ValueError('there is no such encoding; use a name such as "cp1251" or "shift_jis"') from None
    return codecs.lookup(name).name.replace("-", "_")


def _usable_format(time_format: str) -> str:
    """A format must at least read back the month and day that it writes."""
    if time_format != "unix":
        moment = datetime.fromisoformat("2001-02-03T04:05:06Z")
        try:
            read = datetime.strptime(moment.strftime(time_format), time_format.replace("%-", "%"))
        except Exception:
            read = None
        if not read or (read.month, read.day) != (moment.month, moment.day):
            raise ValueError('use strptime codes with a month and a day, as in "%d/%m/%Y", or "unix"')
    return time_format


# Cell values, as TOML text or whole numbers, one or a list.
Words = Annotated[tuple[str, ...], BeforeValidator(_as_words)]
# One column's header, or several.
Headers = Annotated[Words, Field(min_length=1)]
# Rows whose cell in each of these columns is one of its words. "*" is any but a blank.
RowFilter = Annotated[dict[str, Words], Field(min_length=1)]
Zone = Annotated[str, AfterValidator(_known_zone)]


class InDatabase(Section):
    # The environment variable that holds the URL.
    database: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _holds_no_url(cls, content: Any) -> Any:
        """Before the keys are checked one by one, since those messages would quote the password."""
        given = content if isinstance(content, dict) else {}
        if "://" in str(given.get("path")) or not re.fullmatch(r"[A-Za-z_]\w*", str(given.get("database"))):
            raise ValueError('put the URL in an environment variable, and name that, as in database = "SHOP_URL"')
        return content


class Source(InDatabase):
    """A file, or a query."""

    path: Location | None = None
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    query: str | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if not (bool(self.database) == bool(self.query) != bool(self.path)):
            raise ValueError("give either path, or else both database and query")
        return self


class Publish(InDatabase):
    database: str
    table: str

    @model_validator(mode="after")
    def _usable_name(self) -> Self:
        # PostgreSQL would cut a longer name short, and with it the _lists.
        if not re.fullmatch(r"(\w+\.)?\w{1,57}", self.table, re.ASCII):
            raise ValueError("give table as NAME or SCHEMA.NAME, in up to 57 letters, digits and underscores")
        return self


class WithAttributes(Source):
    PREFIX: ClassVar[str]

    attributes: Words = ()

    @property
    def attribute_columns(self) -> dict[str, str]:
        """Each attribute's header, by its name in staged files and feature tables."""
        return {self.PREFIX + re.sub(r"\W+", "_", header.lower()).strip("_"): header for header in self.attributes}

    @model_validator(mode="after")
    def _distinct_attributes(self) -> Self:
        if len(self.attribute_columns) < len(self.attributes):
            raise ValueError("two attributes differ only in case or punctuation; keep one")
        return self


class Events(WithAttributes):
    PREFIX = "event_"

    # The first that is filled counts.
    user: Headers
    time: str
    merchant: str | None = None
    item: str | None = None
    category: str | None = None
    brand: str | None = None
    action: str | None = None
    order: str | None = None
    status: str | None = None
    cancelled: str | None = None
    quantity: str | None = None
    amount: str | None = None
    unit_price: str | None = None
    order_total: str | None = None
    charges: Words = ()
    discount: str | None = None
    order_discount: str | None = None
    refund: str | None = None
    order_refund: str | None = None
    currency: str | None = None
    updated_at: str | None = None
    consent: str | None = None

    id_type: Literal["text", "integer"] = "text"
    # None: only e-mail addresses.
    lowercase_users: bool | None = None
    anonymous_users: Words = ()
    time_format: Annotated[str, AfterValidator(_usable_format)] | None = None
    year: int | None = Field(None, gt=1900, lt=2200)
    timezone: Zone | None = None
    actions: dict[Action, Words] | None = None
    # None: the usual words, and those of the file's platform.
    exclude_statuses: Words | None = None
    exclude_items: Words = ()
    keep_rows: Annotated[
        tuple[RowFilter, ...], BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)
    ] = ()
    rates: dict[str, Annotated[float, Field(gt=0, lt=1e9)]] = Field(default_factory=dict)
    decimal_mark: Literal[".", ","] | None = None
    footer: str | None = Field(None, min_length=1)

    @property
    def money(self) -> str | None:
        """The column that says most about what was paid, if any does."""
        return self.order_total or self.amount or self.unit_price

    @property
    def action_words(self) -> dict[str, Action]:
        """What each value of the action column means, in lower case."""
        return {word.lower(): action for action, words in (self.actions or USUAL_ACTIONS).items() for word in words}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.amount and self.unit_price:
            raise ValueError("give only one of amount and unit_price")
        for key in NEED_MONEY:
            if getattr(self, key) and not self.money:
                raise ValueError(f"{key} needs the amount, unit_price or order_total column; name it too")
        needs = dict.fromkeys(NEED_ORDER, "order") | {"actions": "action", "exclude_items": "item"}
        for key, column in needs.items():
            if getattr(self, key) and not getattr(self, column):
                raise ValueError(f"{key} needs the {column} column; name it too")
        for action, words in (self.actions or {}).items():
            if twice := [word for word in words if self.action_words[word.lower()] != action]:
                raise ValueError(f"actions gives {twice[0]!r} two meanings; keep one")
        return self


class Users(WithAttributes):
    PREFIX = "profile_"

    user: Headers
    gender: str | None = None
    age: str | None = None
    age_range: str | None = None
    consent: str | None = None

    @model_validator(mode="after")
    def _one_age(self) -> Self:
        if self.age and self.age_range:
            raise ValueError("give either age (years) or age_range (T-mall's codes), not both")
        return self


class Items(Source):
    item: str
    category: str | None = None
    brand: str | None = None
