"""A shop's ids as integers. An id's number is a hash of its text, so every file gets the same on its own.

`assembly` keeps the text of each number, and refuses a log in which two ids share one.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq

from features.engine.database import Database, render
from features.settings.mapping import Events
from features.staging.buckets import NAMES
from features.staging.shop.ids import OTHER_IDS, identified, user_cells

LINES = "lines.parquet"
# Past so many cells it forgets them and starts again, which bounds its memory.
MOST_KNOWN = 3_000_000
_NAMES = pl.Schema({"is_user": pl.Boolean(), "id": pl.Int64(), "name": pl.String()})


class _Numbering:
    """Tidies and hashes each distinct cell once, which costs far less than doing so on every line."""

    # By the code of each cell.
    known: pl.DataFrame

    def __init__(self, database: Database, events: Events, names: pq.ParquetWriter, *, is_user: bool) -> None:
        self.database, self.names, self.cell = database, names, "user_0" if is_user else "item_id"
        tidied = identified(events, "from cells", [self.cell])
        self.select = render("staging/shop/numbered", rows=tidied, is_user=is_user, is_text=events.id_type == "text")
        self._forget()

    def __call__(self, cells: pl.Series) -> pl.DataFrame:
        """The `id` of each cell, and whether it was `lowercased`."""
        if len(self.known) > MOST_KNOWN:
            self._forget()
        codes = cells.cast(self.categories.dtype).to_physical()
        new = pl.DataFrame({"code": codes, self.cell: cells}).filter(pl.col("code") >= len(self.known)).unique("code")
        if len(new) or not self.known.width:
            self.database.connection.register("cells", new.to_arrow())
            found = self.database.frame(self.select).sort("code")
            self.names.write_table(found.select(*_NAMES).drop_nulls().to_arrow())
            self.known = pl.concat([self.known, found.select("id", "lowercased")], how="diagonal", rechunk=True)
        return self.known.select(pl.all().gather(codes))

    def _forget(self) -> None:
        # Polars numbers the categories from 0 as they come, for as long as a series of their type exists.
        self.categories, self.known = pl.Series(dtype=pl.Categorical(pl.Categories.random())), pl.DataFrame()


def write_numbered(database: Database, events: Events, pieces: Iterable[pl.DataFrame], folder: Path) -> int:
    """Writes lines with integers for their ids, and the names of those. Returns the number of lines."""
    plain, count, lines = {"compression": "none", "use_dictionary": False}, 0, None
    with ExitStack() as stack:
        names = stack.enter_context(pq.ParquetWriter(folder / NAMES, _NAMES.to_frame().to_arrow().schema, **plain))
        users, others = (_Numbering(database, events, names, is_user=is_user) for is_user in (True, False))
        for piece in pieces:
            cells = user_cells(piece.columns)
            user, *fallbacks = (users(piece[name]) for name in cells)
            for fallback in fallbacks:
                user = user.select(pl.when(user["id"].is_null()).then(one).otherwise(one.name) for one in fallback)
            texts = [name for name in OTHER_IDS if piece.schema.get(name) == pl.String]
            table = (
                piece.drop(cells)
                .with_columns(
                    # A number is only ever compared with those of the same customer or file.
                    *[pl.when(pl.col("order_id").is_not_null()).then(pl.col("order_id").hash())] * bool(events.order),
                    **{name: others(piece[name])["id"] for name in texts},
                    user_id=user["id"],
                    lowercased=user["lowercased"].fill_null(False),
                )
                .to_arrow()
            )
            lines = lines or stack.enter_context(pq.ParquetWriter(folder / LINES, table.schema, **plain))
            lines.write_table(table, row_group_size=122_880)
            count += len(table)
    return count
