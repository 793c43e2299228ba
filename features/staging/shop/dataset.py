"""A shop's side of the seam."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from features.engine.database import ResourceBudget
from features.engine.workers import Workers
from features.errors import InputError
from features.reading import Table, open_table, open_tables
from features.schema import ONE_SHOP
from features.settings.mapping import Events, Source
from features.staging.dataset import Arrangement, Dataset, InputFile, ParseResult, Role
from features.staging.discovery import files_at
from features.staging.file_cache import StagedFile
from features.staging.shop import ids
from features.staging.shop.fetching import FETCHED, fetch, fetch_headers
from features.staging.shop.lines import LINES, anonymise, parse_lines
from features.staging.shop.mapped_columns import MONEY, columns_of, event_columns, pair_columns
from features.staging.shop.profiles import with_codes
from features.staging.shop.segments import arrange


@dataclass(frozen=True)
class Shop(Dataset):
    events: Events
    # Where its queries have their copies, if not in the cache.
    copies: Path | None = None

    name = "a shop log (--config)"
    labels_from_log = True
    reads_batches = True

    @property
    def has(self) -> frozenset[str]:
        events, users, items = self.events, self.settings.users, self.settings.items
        actions = set(events.action_words.values()) if events.action else set()
        mapped = {
            **{action: action in actions for action in ("click", "cart", "favorite")},
            **{key: getattr(events, key) for key in ("merchant", "item", "quantity")},
            **{key: getattr(events, key) or getattr(items, key, None) for key in ("category", "brand")},
            "amount": events.money,
            "profile": users and (users.gender or users.age or users.age_range),
        }
        return frozenset(key for key, present in mapped.items() if present)

    @property
    def traits(self) -> frozenset[str]:
        return frozenset({"orders", "names"} if self.events.id_type == "text" else {"orders"})

    @property
    def user_keys(self) -> tuple[str, ...]:
        return self.events.user

    @property
    def user_headers(self) -> tuple[str, ...]:
        users = self.settings.users
        # The shop's own names come first: a mail tool's export has a user_id of its own.
        return tuple(dict.fromkeys([*self.events.user, *(users.user if users else ()), "user_id", "user"]))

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
            "keep_rows": list(events.keep_rows),
        }

    @property
    def origin(self) -> object:
        return self.events.path or self.events.database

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
            "amount": [getattr(events, key) for key in (*MONEY, "charges", "rates")],
        }

    def fetch(self, budget: ResourceBudget) -> None:
        fetch(self, self.events, self.settings.cache / FETCHED, budget)

    def with_headers_in(self, folder: Path) -> Dataset:
        fetch_headers(self, self.events, folder)
        return replace(self, copies=folder)

    def leave_out_forgotten(self, folder: Path) -> None:
        if (folder / LINES).exists():
            anonymise(folder, self.forgotten, self.events)
        else:
            super().leave_out_forgotten(folder)

    def find_files(self) -> list[InputFile]:
        settings, events = self.settings, self.events
        if settings.items and not events.item:
            raise InputError("[items] is joined by the item column. Name that column under [events] too.")
        sources: dict[Role, Source | None] = {"users": settings.users, "items": settings.items}
        beside = [file for role, source in sources.items() if source for file in self._files_of(role, source)]
        if not events.path or events.path.is_file():
            return [*self._files_of("events", events), *beside]
        others = [*(file.path for file in beside), settings.pairs, *settings.do_not_contact_files]
        # A wide glob may reach the output folder. Its published files are links into scorings/.
        ours = [settings.cache, *(settings.out / name for name in ("runs", "scorings", "intent-runs", "demo"))]
        # As text, since pathlib takes long over thousands of files.
        taken = tuple(os.path.realpath(path) + os.sep for path in (*others, *ours) if path)
        found = files_at(events.path, event_columns(events))
        logs = [path for path in found if not (os.path.realpath(path) + os.sep).startswith(taken)]
        if not logs:
            raise InputError(f"No file of events is at {events.path}. Check `path` under [events].")
        return [*(InputFile(path, "events") for path in logs), *beside]

    def _files_of(self, role: Role, source: Source) -> list[InputFile]:
        copy = (self.copies or self.settings.cache / FETCHED) / role
        return [InputFile(path, role) for path in ([source.path] if source.path else sorted(copy.glob("*.parquet")))]

    def open(self, file: InputFile) -> Table:
        events = self.events
        if file.role == "events":
            paths, mark = [file.path, *file.others], events.decimal_mark or file.decimal_mark
            return open_tables(paths, event_columns(events), events.encoding, footer=events.footer, decimal_mark=mark)
        if file.role == "pairs":
            return open_table(file.path, pair_columns(events, self.user_headers))
        encoding = getattr(self.settings, file.role).encoding
        return open_table(file.path, columns_of(file.role, self.settings, events), encoding)

    def parse_events(self, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
        return parse_lines(self.events, self.open(file), folder, budget, self.settings.max_bad_rows)

    def arrange(self, workers: Workers, logs: Sequence[StagedFile], items: StagedFile | None) -> Arrangement:
        return arrange(self, self.events, workers, logs, items)

    def identified(self, table: Table, rows: str) -> tuple[str, dict[str, Any]]:
        return ids.identified(self.events, rows, table.positions), ids.id_values(self.events)

    def normalise(self, role: Role, rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
        rows = ids.identify(self.events, rows)
        if role == "users":
            coded, unknown = with_codes(rows.drop("lowercased", "consent", strict=False))
            return coded, unknown | {"lowercased": int(rows["lowercased"].sum())}
        if role == "pairs":
            merchant = pl.col("merchant_id") if self.events.merchant else pl.lit(ONE_SHOP)
            named = rows.select("user_id", merchant_id=merchant).drop_nulls()
            return named, {"no_id": len(rows) - len(named)}
        return rows, {}


def _as_set(words: tuple[str, ...]) -> list[str]:
    return sorted({word.lower() for word in words})
