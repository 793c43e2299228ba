"""Which columns are read from each of a shop's files."""

from dataclasses import replace
from typing import Any

from features.reading import Column, Kind
from features.settings.mapping import Events, Items, Users
from features.staging.tmall.formats import PROFILE


def event_columns(events: Events) -> tuple[Column, ...]:
    ids = events.id_type
    kinds: dict[str, Kind] = {"merchant": ids, "item": ids, "category": ids, "brand": ids, "order": "text"}
    values: dict[str, Kind] = {"status": "text", "cancelled": "text", "quantity": "number", "amount": "number"}
    values |= {"unit_price": "number", "order_total": "number"}
    return (
        *_mapped("user_id", ids, events.user),
        *(column for key, kind in kinds.items() for column in _mapped(f"{key}_id", kind, getattr(events, key))),
        *(column for key, kind in values.items() for column in _mapped(key, kind, getattr(events, key))),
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


def user_columns(users: Users, ids: Kind) -> tuple[Column, ...]:
    return (
        *_mapped("user_id", ids, users.user),
        *_mapped("gender", "text", users.gender),
        *_mapped("age", "text", users.age),
        *([replace(PROFILE[0], headers=(users.age_range,))] if users.age_range else []),
    )


def item_columns(items: Items, ids: Kind) -> tuple[Column, ...]:
    return tuple(
        column for key in ("item", "category", "brand") for column in _mapped(f"{key}_id", ids, getattr(items, key))
    )


def _mapped(name: str, kind: Kind, header: str | None, **rules: Any) -> tuple[Column, ...]:
    """The column, if the TOML names it. Unless `rules` say otherwise, a shop's cell may be blank."""
    return (replace(Column(name, kind, (header,), blank_ok=True), **rules),) if header else ()
