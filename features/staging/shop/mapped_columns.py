"""Which columns are read from each of a shop's files."""

from dataclasses import replace
from typing import Any

from features.reading import Column, Kind, optional
from features.settings import Settings
from features.settings.mapping import Events, Items, Users
from features.staging.shop import ids
from features.staging.tmall.formats import PROFILE

# Sums and products of smaller numbers still fit a feature's 32 bits.
LARGEST = 1e15
MONEY = ("amount", "unit_price", "discount", "refund", "order_total", "order_discount", "order_refund")


def columns_of(role: str, settings: Settings, events: Events) -> tuple[Column, ...]:
    """Of the log, the users or the items."""
    if role == "users" and settings.users:
        return profile_columns(settings.users, events)
    if role == "items" and settings.items:
        return item_columns(settings.items, events.id_type)
    return event_columns(events)


def event_columns(events: Events) -> tuple[Column, ...]:
    kinds: dict[str, Kind] = dict.fromkeys(("merchant", "item", "category", "brand"), events.id_type)
    kinds["order"] = "text"
    numbers = {key: getattr(events, key) for key in ("quantity", *MONEY)}
    numbers |= {f"charge_{number}": header for number, header in enumerate(events.charges)}
    expected = f"a number below {LARGEST:g} with a clear decimal mark, such as 1234.5"
    times: dict[str, Any] = {"time_format": events.time_format, "year": events.year, "timezone": events.timezone}
    return (
        *ids.user_columns(events, events.user),
        *(
            column
            for key, kind in kinds.items()
            for column in _mapped(f"{key}_id", kind, getattr(events, key), keeps_spaces=kind == "text")
        ),
        *(
            column
            for key in ("status", "cancelled", "consent", "currency")
            for column in _mapped(key, "text", getattr(events, key))
        ),
        *(
            column
            for key, header in numbers.items()
            for column in _mapped(
                key,
                "number" if key == "quantity" else "money",
                header,
                check=f"abs({key}) < {LARGEST}",
                expected=expected,
            )
        ),
        *(column for name, (header, _) in row_filters(events).items() for column in _mapped(name, "text", header)),
        *_attributes(events),
        # An order's date may stand on its first line only.
        *_mapped("day", "time", events.time, blank_ok=bool(events.order or events.keep_rows), **times),
        *_mapped("moment", "moment", events.time, **times),
        *_mapped("updated_at", "moment", events.updated_at, **times),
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


def row_filters(events: Events) -> dict[str, tuple[str, tuple[str, ...]]]:
    """The header and the words of each condition in `keep_rows`, by the name that it is read under."""
    return {
        f"keep_{choice}_{number}": condition
        for choice, conditions in enumerate(events.keep_rows)
        for number, condition in enumerate(conditions.items())
    }


def profile_columns(users: Users, events: Events) -> tuple[Column, ...]:
    return (
        *ids.user_columns(events, users.user),
        *_mapped("consent", "text", users.consent),
        *_attributes(users),
        *_mapped("gender", "text", users.gender),
        *_mapped("age", "text", users.age),
        *([replace(PROFILE[0], headers=(users.age_range,))] if users.age_range else []),
    )


def item_columns(items: Items, kind: Kind) -> tuple[Column, ...]:
    return tuple(
        column for key in ("item", "category", "brand") for column in _mapped(f"{key}_id", kind, getattr(items, key))
    )


def pair_columns(events: Events, headers: tuple[str, ...]) -> tuple[Column, ...]:
    """`headers` are all that the user may stand under. Any one of the log's user columns will do."""
    first, *others = ids.user_columns(events, events.user)
    names = ("merchant_id", events.merchant or "", "merchant")
    return (
        replace(first, headers=headers, blank_ok=bool(others)),
        *optional(*others),
        *([Column("merchant_id", events.id_type, names)] if events.merchant else []),
    )


def _attributes(mapping: Events | Users) -> list[Column]:
    """As text. Whether they are numbers is for a model to find, from its training rows alone."""
    return [Column(name, "text", (header,), blank_ok=True) for name, header in mapping.attribute_columns.items()]


def _mapped(name: str, kind: Kind, header: str | None, **rules: Any) -> tuple[Column, ...]:
    """The column, if the TOML names it. Unless `rules` say otherwise, a shop's cell may be blank."""
    return (replace(Column(name, kind, (header,), blank_ok=True), **rules),) if header else ()
