"""Which columns are read from each input file, for T-mall and for a shop's own mapping."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from features.errors import InputError
from features.reading import Column, Kind, Table, open_table
from features.settings import Settings
from features.settings.mapping import Events, File
from features.staging.tmall import formats as tmall

Role = Literal["events", "users", "items", "labels", "pairs"]
ONE_SHOP = "shop"


@dataclass(frozen=True)
class InputFile:
    path: Path
    role: Role
    # T-mall's format 2, whose rows hold a pair, its user's profile and its events.
    packed: bool = False


def section_of(settings: Settings, role: Role) -> File | None:
    """The table of the TOML that maps a file of this role, if any does."""
    return {"events": settings.events, "users": settings.users, "items": settings.items}.get(role)


def open_input(settings: Settings, file: InputFile) -> Table:
    """Reads the header, and refuses a file that lacks a column."""
    section = section_of(settings, file.role)
    columns = _shop_columns(settings, settings.events, file.role) if settings.events else _tmall_columns(file)
    # The columns only help to find the header at first, because what is required may depend on it.
    table = open_table(file.path, optional(*columns), section.encoding if section else None)
    if tmall.TIME_STAMP in columns and "time_stamp" not in table:
        split = table.having(optional(*tmall.MONTH_AND_DAY))
        columns = (*tmall.LOG, *tmall.MONTH_AND_DAY) if len(split.columns) == 2 else columns
    if file.role == "labels" and "label" not in table and "prob" in table.having(optional(Column("prob", "text"))):
        raise InputError(f"{file.path} has 'prob' and no 'label': it is the test file. Give the training file instead.")
    return table.having(columns)


def optional(*columns: Column) -> tuple[Column, ...]:
    return tuple(replace(column, required=False) for column in columns)


def user_column(settings: Settings) -> Column:
    """The user in a file that the TOML does not map: under our name, or under one of the shop's."""
    if not settings.events:
        return tmall.USER
    names = ("user_id", settings.events.user, *([settings.users.user] if settings.users else []), "user")
    return Column("user_id", settings.events.id_type, tuple(dict.fromkeys(names)))


def lowercases(settings: Settings) -> bool:
    return bool(settings.events and settings.events.lowercase_users and settings.events.id_type == "text")


def spellings(words: tuple[str, ...]) -> list[str]:
    """Each word as a cell may hold it: in lower case, and a whole number also as a float."""
    return [word.lower() for word in words] + [f"{word}.0" for word in words if word.lstrip("-").isdigit()]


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
        replace(day_column(events), blank_ok=events.order is not None),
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


def day_column(events: Events) -> Column:
    return Column(
        "day", "time", (events.time,), time_format=events.time_format, year=events.year, timezone=events.timezone
    )


def _tmall_columns(file: InputFile) -> tuple[Column, ...]:
    if file.packed:
        return tmall.FORMAT_2_TEST if file.path.name.lower().startswith("test") else tmall.FORMAT_2
    return {
        "events": (*tmall.LOG, tmall.TIME_STAMP),
        "users": (tmall.USER, *tmall.PROFILE),
        "labels": (tmall.USER, tmall.MERCHANT, tmall.LABEL),
        "pairs": (tmall.USER, tmall.MERCHANT),
    }[file.role]


def _shop_columns(settings: Settings, events: Events, role: Role) -> tuple[Column, ...]:
    ids, users, items = events.id_type, settings.users, settings.items
    if role == "events":
        return event_columns(events)
    if role == "users" and users:
        return (
            *_mapped("user_id", ids, users.user),
            *_mapped("gender", "text", users.gender),
            *_mapped("age", "text", users.age),
            *([replace(tmall.PROFILE[0], headers=(users.age_range,))] if users.age_range else []),
        )
    if role == "items" and items:
        return (
            *_mapped("item_id", ids, items.item),
            *_mapped("category_id", ids, items.category),
            *_mapped("brand_id", ids, items.brand),
        )
    merchant = [Column("merchant_id", ids, ("merchant_id", events.merchant, "merchant"))] if events.merchant else []
    return (user_column(settings), *merchant)


def _mapped(name: str, kind: Kind, header: str | None, **rules: Any) -> tuple[Column, ...]:
    """The column, if the TOML names it. Unless `rules` say otherwise, a shop's cell may be blank."""
    return (replace(Column(name, kind, (header,), blank_ok=True), **rules),) if header else ()
