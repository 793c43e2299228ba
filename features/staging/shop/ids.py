"""The one spelling of a customer's id, in the log and in every file beside it: sql/staging/shop/ids.sql."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from features.engine.database import render
from features.reading import Column, words
from features.reading.cells import scratch_database
from features.settings.mapping import Events

NOBODY = (
    *words.BLANK,
    *("#n/a", "-", "--", "?", ",", "<na>", "(null)", "(none)", "(blank)", "(not set)", "undefined", "unknown"),
    *("guest", "anonymous", "deleted", "[deleted]", "redacted", "[redacted]", "invalid request"),
    "deleted@site.invalid",
)
ROUNDED = r"^\s*\d(([.,]\d+)?[eE]\+|[.,]\d+E)\d+\s*$"
OTHER_IDS = ("merchant_id", "item_id", "category_id", "brand_id")


def user_columns(events: Events, headers: Sequence[str]) -> tuple[Column, ...]:
    """The cells, as user_0, user_1..., that `identified` makes one `user_id` of."""
    is_integer = events.id_type == "integer"
    expected = "a whole number in full" if is_integer else "an id in full"
    expected += ". A spreadsheet rounds a long id to a form such as 7.12346E+12, so export it again as text"
    like = Column("user", "text", blank_ok=True, keeps_spaces=True, expected=expected, values=id_values(events))
    return tuple(
        replace(like, name=name, headers=(header,), check=check.strip())
        for number, header in enumerate(headers)
        for name in [f"user_{number}"]
        for check in [render("staging/shop/is_customer", name=name, is_integer=is_integer, ROUNDED=ROUNDED)]
    )


def user_cells(names: Collection[str]) -> list[str]:
    return [name for name in names if name.removeprefix("user_").isdigit()]


def identified(events: Events, rows: str, names: Collection[str]) -> str:
    """The SELECT `rows`, whose columns are `names`, with a `user_id`. It needs the values of `id_values`."""
    is_integer = events.id_type == "integer"
    others = [name for name in names if name in OTHER_IDS and not is_integer]
    shape = {"is_integer": is_integer, "lowercase_users": events.lowercase_users}
    return render("staging/shop/identified", rows=rows, users=user_cells(names), others=others, **shape)


def id_values(events: Events) -> dict[str, object]:
    return {"nobody": [*NOBODY, *(word.lower().removesuffix(".0") for word in events.anonymous_users)]}


def identify(events: Events, rows: pl.DataFrame) -> pl.DataFrame:
    """`identified`, for rows in memory."""
    return _in_order(identified(events, "from stored", rows.columns), rows, **id_values(events)).drop(
        user_cells(rows.columns)
    )


def respelled(ids: pl.Series, lowercase_users: bool | None = None) -> pl.Series:
    """Ids from a stored list, or from a list of people to leave out, as the log would now have them."""
    if ids.is_empty() or ids.dtype.is_integer():
        return ids.cast(pl.String)
    select = render("staging/shop/respelled", lowercase_users=lowercase_users)
    return _in_order(select, ids.cast(pl.String).to_frame("id")).to_series().rename(ids.name)


def _in_order(select: str, rows: pl.DataFrame, **values: object) -> pl.DataFrame:
    with scratch_database() as (database, _):
        database.connection.register("stored", rows.to_arrow())
        return database.frame(select, **values)
