"""A shop's side of the seam."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from features.engine.database import ResourceBudget
from features.errors import InputError
from features.reading import Column, Table, open_table
from features.settings.mapping import Events
from features.staging.dataset import Dataset, InputFile, ParseResult, Role
from features.staging.discovery import files_at
from features.staging.shop.mapped_columns import event_columns, item_columns, user_column, user_columns
from features.staging.shop.orders import ONE_SHOP, parse_orders
from features.staging.shop.profiles import with_codes


@dataclass(frozen=True)
class Shop(Dataset):
    events: Events

    name = "a shop log (--config)"
    labels_from_log = True
    extra_columns = ("quantity", "amount", "lowercased")

    @property
    def has(self) -> frozenset[str]:
        events, users, items = self.events, self.settings.users, self.settings.items
        actions = set(events.action_words.values()) if events.action else set()
        mapped = {
            **{action: action in actions for action in ("click", "cart", "favorite")},
            **{key: getattr(events, key) for key in ("merchant", "item", "quantity")},
            **{key: getattr(events, key) or getattr(items, key, None) for key in ("category", "brand")},
            "amount": events.amount or events.unit_price or events.order_total,
            "profile": users and (users.gender or users.age or users.age_range),
        }
        return frozenset(key for key, present in mapped.items() if present)

    @property
    def user_column(self) -> Column:
        users = self.settings.users
        # The shop's own names come first: a mail tool's export has a user_id of its own.
        return user_column(self.events, *self.events.user, *(users.user if users else ()), "user_id", "user")

    @property
    def meaning(self) -> dict[str, object]:
        events = self.events
        mapped = self.has | {key for key in ("action", "order", "status", "cancelled") if getattr(events, key)}
        return {
            "the mapped columns": sorted(mapped | {"user", "time"}),
            "actions": events.action and events.action_words,
            "exclude_statuses": events.status and events.exclude_statuses and _as_set(events.exclude_statuses),
            "exclude_items": _as_set(events.exclude_items),
            "anonymous_users": _as_set(events.anonymous_users),
            "timezone": events.timezone,
        }

    @property
    def origin(self) -> Path:
        return self.events.path

    @property
    def key_headers(self) -> object:
        return self.events.model_dump(include={"user", "id_type", "time", "time_format", "year"})

    @property
    def value_headers(self) -> dict[str, object]:
        events, items = self.events, self.settings.items
        return {
            **{
                f"{key}_id": (getattr(events, key), getattr(items, key, None))
                for key in ("merchant", "item", "category", "brand")
            },
            "quantity": events.quantity,
            "amount": (events.amount, events.unit_price, events.order_total),
        }

    @property
    def has_orders(self) -> bool:
        return bool(self.events.order)

    @property
    def needs_merge(self) -> bool:
        return bool(self.has_orders or self.settings.items)

    def find_files(self) -> list[InputFile]:
        settings, events = self.settings, self.events
        if settings.items and not events.item:
            raise InputError("[items] is joined by the item column. Name that column under [events] too.")
        beside = [InputFile(settings.users.path, "users")] if settings.users else []
        beside += [InputFile(settings.items.path, "items")] if settings.items else []
        if events.path.is_file():
            return [InputFile(events.path, "events"), *beside]
        others = [*(file.path for file in beside), settings.pairs, settings.campaign.do_not_contact]
        # A wide glob may reach the output folder. Its published files are links into scorings/.
        ours = [settings.cache, *(settings.out / name for name in ("runs", "scorings", "intent-runs", "demo"))]
        taken = [path.resolve() for path in (*others, *ours) if path]
        found = files_at(events.path, event_columns(events))
        logs = [path for path in found if not any(map(path.resolve().is_relative_to, taken))]
        if not logs:
            raise InputError(f"No file of events is at {events.path}. Check `path` under [events].")
        return [*(InputFile(path, "events") for path in logs), *beside]

    def open(self, file: InputFile) -> Table:
        events, users, items, ids = self.events, self.settings.users, self.settings.items, self.events.id_type
        if file.role == "events":
            return open_table(file.path, event_columns(events), events.encoding)
        if file.role == "users" and users:
            return open_table(file.path, user_columns(users, events), users.encoding)
        if file.role == "items" and items:
            return open_table(file.path, item_columns(items, ids), items.encoding)
        merchant = [Column("merchant_id", ids, ("merchant_id", events.merchant, "merchant"))] if events.merchant else []
        return open_table(file.path, (self.user_column, *merchant))

    def parse_events(self, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
        return parse_orders(self, self.events, self.open(file), folder, budget)

    def normalise(self, role: Role, rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
        if role == "users":
            coded, unknown = with_codes(rows.drop("user_as_written", "consent", strict=False))
            return coded, unknown | {"lowercased": int((rows["user_id"] != rows["user_as_written"]).sum())}
        if role == "pairs" and "merchant_id" not in rows:
            return rows.with_columns(merchant_id=pl.lit(ONE_SHOP)), {}
        return rows, {}


def _as_set(words: tuple[str, ...]) -> list[str]:
    return sorted({word.lower() for word in words})
