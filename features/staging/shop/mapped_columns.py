"""Which columns are read from each of a shop's files."""

from dataclasses import replace
from typing import Any

from features.reading import Column, Kind
from features.settings.mapping import Events, Items, Users
from features.staging.tmall.formats import PROFILE

# Sums and products of smaller numbers still fit a feature's 32 bits.
LARGEST = 1e15


def user_column(events: Events, *headers: str) -> Column:
    """Every file's customers are read as this column, and so are spelled alike."""
    rule: Any = {None: "addresses", True: "all", False: "none"}[events.lowercase_users]
    return Column("user_id", events.id_type, tuple(dict.fromkeys(headers)), lowercase=rule)


def event_columns(events: Events) -> tuple[Column, ...]:
    ids = events.id_type
    kinds: dict[str, Kind] = {"merchant": ids, "item": ids, "category": ids, "brand": ids, "order": "text"}
    expected = f"a number below {LARGEST:g} with a clear decimal mark, such as 1234.5"
    return (
        *_user_as_written_too(events, events.user[0]),
        *(column for key, kind in kinds.items() for column in _mapped(f"{key}_id", kind, getattr(events, key))),
        *(
            column
            for key in ("status", "cancelled", "consent")
            for column in _mapped(key, "text", getattr(events, key))
        ),
        *(
            column
            for key in ("quantity", "amount", "unit_price", "order_total")
            for column in _mapped(
                key, "number", getattr(events, key), check=f"abs({key}) < {LARGEST}", expected=expected
            )
        ),
        # An order's date may stand on its first line only.
        Column(
            "day",
            "time",
            (events.time,),
            blank_ok=events.order is not None,
            time_format=events.time_format,
            year=events.year,
            timezone=events.timezone,
        ),
        *_mapped(
            "action",
            "text",
            events.action,
            blank_ok=False,
            check="list_contains($action_words, lower(action))",
            expected=f"one of the actions {', '.join(events.action_words)}. List it in `actions` under [events], "
            "as click, cart, buy, favorite, return or ignore",
        ),
    )


def user_columns(users: Users, events: Events) -> tuple[Column, ...]:
    return (
        *_user_as_written_too(events, users.user[0]),
        *_mapped("consent", "text", users.consent),
        *_mapped("gender", "text", users.gender),
        *_mapped("age", "text", users.age),
        *([replace(PROFILE[0], headers=(users.age_range,))] if users.age_range else []),
    )


def item_columns(items: Items, ids: Kind) -> tuple[Column, ...]:
    return tuple(
        column for key in ("item", "category", "brand") for column in _mapped(f"{key}_id", ids, getattr(items, key))
    )


def _user_as_written_too(events: Events, header: str) -> tuple[Column, ...]:
    """The second column only serves to count the ids that were changed."""
    return replace(user_column(events, header), blank_ok=True), *_mapped("user_as_written", events.id_type, header)


def _mapped(name: str, kind: Kind, header: str | None, **rules: Any) -> tuple[Column, ...]:
    """The column, if the TOML names it. Unless `rules` say otherwise, a shop's cell may be blank."""
    return (replace(Column(name, kind, (header,), blank_ok=True), **rules),) if header else ()
