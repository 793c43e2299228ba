"""A shop's ids as integers. An id's number is a hash of its text, so every file gets the same on its own.

`assembly` keeps the text of each number, and refuses a log in which two ids share one.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from features.engine.database import Database, render
from features.settings.mapping import Events
from features.staging.buckets import NAMES
from features.staging.shop.ids import OTHER_IDS, identified, user_cells

LINES, GROUP_ROWS = "lines.parquet", 122_880
# Past so many cells it forgets them and starts again, which bounds its time and memory.
MOST_SEEN = 5_000_000
# An order number with a digit and no odd sign needs no tidying.
_PLAIN_ORDER = r"^[#A-Za-z/:_-]*[0-9][A-Za-z0-9/:_-]*$"
_FEW_VALUES = ["file", "day", "category_id", "brand_id", "quantity", "status", "currency"]
_NAMES = pl.Schema({"is_user": pl.Boolean(), "id": pl.Int64(), "name": pl.String()})


def number(text: pl.Expr) -> pl.Expr:
    """Never negative. DuckDB's hash is no use here: it is often the same for ids that differ in two letters."""
    return pl.when(text.is_not_null()).then((text.hash() // 2).reinterpret(signed=True)).name.keep()


class _Numbering:
    """Tidies each distinct cell once, which costs far less than doing so on every line."""

    seen: np.ndarray
    # The cells whose id is not the number of their own text.
    respelt: pl.DataFrame

    def __init__(self, database: Database, events: Events, names: pq.ParquetWriter, *, is_user: bool) -> None:
        self.database, self.names, self.is_user, self.is_text = database, names, is_user, events.id_type == "text"
        cell, tidy = ("user_0", "user_id as name, lowercased") if is_user else ("item_id", "item_id as name")
        self.select = (
            f"select checksum, cell, {tidy} from ({identified(events, f'select *, cell as {cell} from cells', [cell])})"
        )
        self._forget()

    def __call__(self, cells: pl.Series) -> pl.DataFrame:
        """The `id` of each cell, and whether it was `lowercased`."""
        if len(self.seen) > MOST_SEEN:
            self._forget()
        # Cells are told apart by another hash than their number, so that two with one number are both noted.
        rows = cells.to_frame("cell").with_columns(id=number(pl.col("cell")), checksum=pl.col("cell").hash(1))
        first = rows["checksum"].arg_unique().to_numpy()
        first = first[np.argsort(checksums := rows["checksum"].to_numpy()[first])]
        checksums.sort()
        places = np.searchsorted(self.seen, checksums)
        if (is_new := self.seen[places] != checksums).any():
            self.seen = np.insert(self.seen, places[is_new], checksums[is_new])
            self._learn(rows[first[is_new]])
        if self.respelt.is_empty():
            return rows.select("id", lowercased=False)
        rows = rows.join(self.respelt, on="checksum", how="left", suffix="_tidy", maintain_order="left")
        is_respelt = pl.col("lowercased").is_not_null()
        return rows.select(
            id=pl.when(is_respelt).then("id_tidy").otherwise("id"), lowercased=pl.coalesce("lowercased", False)
        )

    def _learn(self, new: pl.DataFrame) -> None:
        self.database.connection.register("cells", new.to_arrow())
        found = self.database.frame(self.select).with_columns(is_user=self.is_user)
        found = found.with_columns(id=number(pl.col("name")) if self.is_text else pl.col("name"))
        if self.is_text:
            self.names.write_table(found.select(*_NAMES).drop_nulls().to_arrow())
        respelt = found.filter(pl.col("name").ne_missing(pl.col("cell"))) if self.is_text else found
        self.respelt.vstack(
            respelt.select("checksum", "id", lowercased="lowercased" if self.is_user else False), in_place=True
        )

    def _forget(self) -> None:
        # Sorted checksums, since a join would hash them all again for each piece. The last is a sentinel.
        self.seen = np.array([2**64 - 1], np.uint64)
        self.respelt = pl.DataFrame(schema={"checksum": pl.UInt64, "id": pl.Int64, "lowercased": pl.Boolean})


def write_numbered(database: Database, events: Events, pieces: Iterable[pl.DataFrame], folder: Path) -> int:
    """Writes lines with integers for their ids, and the names of those. Returns the number of lines."""
    options, count, lines = {"compression": "none", "use_dictionary": _FEW_VALUES, "write_statistics": False}, 0, None
    with ExitStack() as stack:
        names = stack.enter_context(pq.ParquetWriter(folder / NAMES, _NAMES.to_frame().to_arrow().schema, **options))
        users, others = (_Numbering(database, events, names, is_user=is_user) for is_user in (True, False))
        for piece in pieces:
            cells = user_cells(piece.columns)
            user, *fallbacks = (users(piece[name]) for name in cells)
            for fallback in fallbacks:
                user = user.select(pl.when(user["id"].is_null()).then(one).otherwise(one.name) for one in fallback)
            ids = {name: others(piece[name])["id"] for name in OTHER_IDS if piece.schema.get(name) == pl.String}
            if events.order:
                ids["order_id"] = _order_numbers(database, piece)
            table = piece.drop(cells).with_columns(**ids, user_id=user["id"], lowercased=user["lowercased"]).to_arrow()
            lines = lines or stack.enter_context(pq.ParquetWriter(folder / LINES, table.schema, **options))
            lines.write_table(table, GROUP_ROWS)
            count += len(table)
    return count


def _order_numbers(database: Database, lines: pl.DataFrame) -> pl.Series:
    """They need no names, and are only compared within one customer or one file."""
    orders = lines["order_id"]
    if len(odd := (~orders.str.contains(_PLAIN_ORDER)).arg_true()):
        database.connection.register("cells", lines.select("order_id", "moment")[odd].with_columns(row=odd).to_arrow())
        tidied = database.frame(render("staging/shop/order_numbers")).sort("row")
        orders = orders.scatter(odd, tidied["order_id"])
    # A spreadsheet drops leading zeros.
    return orders.str.strip_chars_start("#0").to_frame().select(number(pl.col("order_id"))).to_series()
