"""A copy of each query's rows under cache/fetched/, which is then staged like any file."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property, partial
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from features.databases.address import Address
from features.databases.connection import Transaction, transaction
from features.databases.query import UPDATED, Query, Use, Versions
from features.engine.atomic import remove_unfinished
from features.engine.cache import cached_notes, digest, rebuild
from features.engine.database import ResourceBudget
from features.reading import Column, optional
from features.reading.columns import locate
from features.settings.mapping import Events
from features.staging.dataset import Dataset
from features.staging.shop.copy_parts import CopyParts
from features.staging.shop.ids import identify, user_cells
from features.staging.shop.mapped_columns import columns_of

DAY_SECONDS = 86_400
# Orders of so many last days are the ones that mostly change.
RECENT_DAYS = 60
FETCHED, WHOLE = "fetched", "rows.parquet"


@dataclass(frozen=True)
class _Notes:
    # Of all that decides what the copy holds.
    key: str
    read_in_full_on: date
    # The latest `updated_at`, as Unix time. 0 for a copy that cannot be brought up to date.
    latest: float = 0
    recent_since: date = date.min


@dataclass(frozen=True)
class _Copy:
    dataset: Dataset
    events: Events
    role: str
    query: Query

    def refresh(self, folder: Path, budget: ResourceBudget) -> None:
        if notes := self._notes_to_go_on_from(folder):
            rows = self.query.count()
            rebuild(folder, partial(self._read_changes, folder, notes, budget), _Notes)
            # An order that left the query, or came with an old `updated_at`, shows only in the count.
            if rows == sum(pq.read_metadata(part).num_rows for part in folder.glob("*.parquet")):
                return
        rebuild(folder, partial(self._read_in_full, budget), _Notes)

    def write(self, path: Path, *, since: float | None = None, limit: int | None = None) -> float:
        """Returns the latest `updated_at`. Columns that are not needed stay empty: their names tell the platform."""
        names = {name.casefold(): name for name in (*self.query.described.names, *self._uses)}
        unread = [name for name in names.values() if name not in self._uses]
        schema = pa.schema([*self.query.schema(self._uses), *((name, pa.string()) for name in unread)])
        # A date that lies in the future would hide every change until then.
        latest, now, their_orders = 0.0, time.time() + DAY_SECONDS, list[pl.Series]()
        with (
            pq.ParquetWriter(path, schema, compression="lz4", use_dictionary=False, write_statistics=False) as file,
            closing(self.query.rows(self._uses, self._versions, since=since, limit=limit)) as batches,
        ):
            for batch in batches:
                if self._versions:
                    latest = max(latest, pc.max(batch[UPDATED].filter(pc.less(batch[UPDATED], now))).as_py() or 0)
                cells = self._without_forgotten(batch.select(list(self._uses)), their_orders)
                file.write_batch(pa.record_batch([*cells, *[pa.nulls(len(batch), pa.string())] * len(unread)], schema))
        return latest

    def _notes_to_go_on_from(self, folder: Path) -> _Notes | None:
        try:
            notes, nightly = cached_notes(folder, _Notes), self.dataset.settings.nightly
        except LookupError:
            return None
        is_recent = 0 <= (nightly.tonight - notes.read_in_full_on).days < nightly.full_read_days
        return notes if is_recent and notes.latest and notes.key == self._key else None

    def _read_in_full(self, budget: ResourceBudget, folder: Path) -> _Notes:
        notes = _Notes(self._key, self.dataset.settings.nightly.tonight, self.write(folder / WHOLE))
        if notes.latest:
            notes = replace(notes, recent_since=date.fromtimestamp(notes.latest) - timedelta(RECENT_DAYS))
            self._parts(notes, budget).split(folder / WHOLE, folder)
            (folder / WHOLE).unlink()
        return notes

    def _read_changes(self, before: Path, notes: _Notes, budget: ResourceBudget, folder: Path) -> _Notes:
        overlap = self.dataset.settings.nightly.overlap_days * DAY_SECONDS
        latest = self.write(folder / WHOLE, since=max(notes.latest - overlap, 1))
        self._parts(notes, budget).update(before, folder / WHOLE, folder)
        (folder / WHOLE).unlink()
        return replace(notes, latest=max(latest, notes.latest))

    def _parts(self, notes: _Notes, budget: ResourceBudget) -> CopyParts:
        return CopyParts(self._headers["order_id"], self._headers["day"], notes.recent_since, budget)

    def _without_forgotten(self, batch: pa.RecordBatch, orders: list[pl.Series]) -> list[pa.Array]:
        """Their rows keep only what an anonymous order has. `orders` gathers their numbers from batch to batch."""
        if not (forgotten := self.dataset.forgotten) or self.role == "items":
            return batch.columns
        ids = user_cells(self._headers)
        cells = pl.DataFrame({name: batch[self._headers[name]] for name in ids}).cast(pl.String)
        users = identify(self.events.model_copy(update={"id_type": "text"}), cells)["user_id"]
        is_theirs = users.is_in(forgotten.among(users, self.events).implode()).fill_null(False)
        if order := self._headers.get("order_id"):
            orders.append((numbers := pl.Series(batch[order])).filter(is_theirs))
            is_theirs |= users.is_null() & numbers.is_in(pl.concat(orders).implode()).fill_null(False)
        personal = {*ids, *self.events.attribute_columns, "consent"}
        kept = {self._headers[one.name] for one in self._mapped if self.role == "events" and one.name not in personal}
        return [
            batch[name] if name in kept else pc.if_else(is_theirs.to_arrow(), None, batch[name]) for name in self._uses
        ]

    @cached_property
    def _mapped(self) -> tuple[Column, ...]:
        return columns_of(self.role, self.dataset.settings, self.events)

    @cached_property
    def _headers(self) -> dict[str, str]:
        """The query's name for each column that we read, by ours."""
        header, carried = self.query.described.names, self.dataset.settings.carried_columns
        wanted = (*self._mapped, *optional(*(Column(f"carried {name}", "text", (name,)) for name in carried)))
        return {name: header[at] for name, at in locate(self.query.title.capitalize(), header, wanted).items()}

    @cached_property
    def _uses(self) -> dict[str, Use]:
        time: Use = "time" if self.events.timezone else "local time"
        by_kind: dict[str, Use] = {"number": "number", "money": "number", "time": time, "moment": time}
        uses: dict[str, Use] = dict.fromkeys(self._headers.values(), "text")
        return uses | {self._headers[one.name]: by_kind[one.kind] for one in self._mapped if one.kind in by_kind}

    @cached_property
    def _versions(self) -> Versions | None:
        updated_at = self._headers.get("updated_at")
        return (
            Versions(self._headers["order_id"], updated_at) if updated_at and self.query.has_clock(updated_at) else None
        )

    @cached_property
    def _key(self) -> str:
        columns = self.query.described.names, str(self.query.schema(self._uses))
        return digest(self.query.transaction.address.place, self.dataset.reading_key, columns)


def fetch(dataset: Dataset, events: Events, folder: Path, budget: ResourceBudget) -> None:
    remove_unfinished(folder)
    with _copies(dataset, events) as copies:
        for copy in copies:
            copy.refresh(folder / copy.role, budget)


def fetch_headers(dataset: Dataset, events: Events, folder: Path) -> None:
    with _copies(dataset, events) as copies:
        for copy in copies:
            (folder / copy.role).mkdir()
            copy.write(folder / copy.role / WHOLE, limit=0)


@contextmanager
def _copies(dataset: Dataset, events: Events) -> Iterator[list[_Copy]]:
    """The queries of one database share its snapshot."""
    with ExitStack() as stack:
        opened: dict[str, Transaction] = {}
        copies = []
        for role, source in dataset.settings.queries.items():
            address = Address.of(source.database or "")
            if address.place not in opened:
                opened[address.place] = stack.enter_context(transaction(address))
            query = Query(opened[address.place], source.query or "", f"the query of [{role}]")
            copies.append(_Copy(dataset, events, role, query))
        yield copies
