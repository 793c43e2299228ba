"""A shop's ids as integers. An id's number is a hash of its text, so every file gets the same on its own.

`assembly` keeps the text of each number, and refuses a log in which two ids share one.
"""

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from features.engine.database import Database, render
from features.settings.mapping import Events
from features.staging.shop.ids import identified

NAME_COLUMNS = pl.Schema({"is_user": pl.Boolean(), "id": pl.Int64(), "name": pl.String()})
# Past so many cells it forgets them and starts again, which bounds its time and memory.
MOST_SEEN = 5_000_000
# An order number with a digit and no odd sign needs no tidying.
_PLAIN_ORDER = r"^[#A-Za-z/:_-]*[0-9][A-Za-z0-9/:_-]*$"


def number(text: pl.Expr) -> pl.Expr:
    """Never negative. DuckDB's hash is no use here: it is often the same for ids that differ in two letters."""
    return pl.when(text.is_not_null()).then((text.hash() // 2).reinterpret(signed=True)).name.keep()


class IdNumbers:
    """Numbers a file's users, or its other ids, piece by piece, and writes their `names`.

    Each distinct cell is tidied once, which costs far less than doing so on every line.
    """

    # The checksums of the cells, sorted, since a join would hash them all again for each piece.
    seen: np.ndarray
    # Those cells whose id is not the number of their own text.
    respelt: pl.DataFrame

    def __init__(self, database: Database, events: Events, names: pq.ParquetWriter, *, is_user: bool) -> None:
        self.database, self.names, self.is_user, self.is_text = database, names, is_user, events.id_type == "text"
        cell, tidy = ("user_0", "user_id as name, lowercased") if is_user else ("item_id", "item_id as name, false")
        tidied = identified(events, f"select *, cell as {cell} from cells", [cell])
        self.select = (
            f"from (select checksum, cell, {tidy} from ({tidied})) as tidied(checksum, cell, name, lowercased)"
        )
        self._forget()

    def __call__(self, cells: pl.Series) -> pl.DataFrame:
        """The `id` of each cell, and whether it was `lowercased`."""
        if len(self.seen) > MOST_SEEN:
            self._forget()
        # Cells are told apart by another hash than their number, so that two with one number are both noted.
        rows = cells.to_frame("cell").with_columns(id=number(pl.col("cell")), checksum=pl.col("cell").hash(1))
        if len(unseen := self._unseen(rows["checksum"])):
            self._tidy(rows[unseen])
        if self.respelt.is_empty():
            return rows.select("id", lowercased=False)
        rows = rows.join(self.respelt, on="checksum", how="left", suffix="_tidy", maintain_order="left")
        return rows.select(
            id=pl.when(pl.col("lowercased").is_null()).then("id").otherwise("id_tidy"),
            lowercased=pl.col("lowercased").fill_null(False),
        )

    def _unseen(self, checksums: pl.Series) -> np.ndarray:
        """The first position of each. From now on they count as seen."""
        first = checksums.arg_unique().to_numpy()
        first = first[np.argsort(checksums.to_numpy()[first])]
        distinct = checksums.to_numpy()[first]
        places = np.searchsorted(self.seen, distinct)
        is_new = self.seen[places] != distinct
        self.seen = np.insert(self.seen, places[is_new], distinct[is_new])
        return first[is_new]

    def _tidy(self, cells: pl.DataFrame) -> None:
        self.database.connection.register("cells", cells.to_arrow())
        tidied = self.database.frame(self.select).with_columns(is_user=self.is_user, id="name")
        if self.is_text:
            tidied = tidied.with_columns(number(pl.col("id")))
            self.names.write_table(tidied.select(*NAME_COLUMNS).drop_nulls().to_arrow())
            tidied = tidied.filter(pl.col("name").ne_missing(pl.col("cell")))
        self.respelt = self.respelt.vstack(tidied.select(self.respelt.columns))

    def _forget(self) -> None:
        # The one entry is larger than any other, so that every search ends at one.
        self.seen = np.array([2**64 - 1], np.uint64)
        self.respelt = pl.DataFrame(schema={"checksum": pl.UInt64, "id": pl.Int64, "lowercased": pl.Boolean})


class OrderNumbers:
    """Numbers a file's orders, piece by piece. They need no names, being compared within one customer or file only."""

    def __init__(self, database: Database) -> None:
        self.database = database
        # A hash of the order and its day, for each run of lines with one number and time.
        self.runs = [np.empty(0, np.uint64)]
        self.last = pl.DataFrame(schema={"order_id": pl.Int64, "day": pl.Date, "moment": pl.Datetime})

    def __call__(self, lines: pl.DataFrame) -> pl.Series:
        texts = lines["order_id"]
        if len(odd := (~texts.str.contains(_PLAIN_ORDER)).arg_true()):
            cells = lines.select("order_id", "moment")[odd].with_columns(row=odd)
            self.database.connection.register("cells", cells.to_arrow())
            texts = texts.scatter(odd, self.database.frame(render("staging/shop/order_numbers"))["order_id"])
        # A spreadsheet drops leading zeros.
        numbers = texts.str.strip_chars_start("#0").to_frame().select(number(pl.col("order_id")))
        self._note_runs(numbers.hstack(lines.select("day", "moment")).drop_nulls())
        return numbers.to_series()

    @property
    def may_be_reused(self) -> bool:
        """False if each number has one time a day, which spares `assembly` a costly search."""
        runs = np.sort(np.concatenate(self.runs))
        return bool((runs[1:] == runs[:-1]).any())

    def _note_runs(self, lines: pl.DataFrame) -> None:
        key, lines = pl.col("order_id", "moment"), pl.concat([self.last, lines])
        starts = lines.filter(pl.any_horizontal(key.ne_missing(key.shift()))).slice(len(self.last))
        self.runs.append(starts.select("order_id", "day").hash_rows().to_numpy())
        self.last = lines.tail(1)
