"""The customers who were erased, known only by salted hashes of their ids."""

import hashlib
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import ClassVar, Literal, Self

import polars as pl
from pydantic import BaseModel, Field, ValidationError

from features.engine.atomic import atomic_write
from features.errors import InputError
from features.settings.mapping import Events
from features.staging.matching import ADDRESS
from features.staging.shop.ids import respelled

WITHHELD = "(withheld, as it names a forgotten customer)"


class Forgotten(BaseModel, frozen=True):
    FILE: ClassVar[str] = "forgotten.json"

    format_version: Literal[2] = 2
    salt: str = Field(default_factory=lambda: secrets.token_hex(16))
    hashes: tuple[str, ...] = ()
    # Until an erasure is finished, its customers as a log's outline has them.
    unfinished: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.hashes)

    @classmethod
    def read(cls, out: Path) -> Self:
        try:
            return cls.model_validate_json((out / cls.FILE).read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return cls()
        except ValidationError:
            raise InputError(
                f"{out / cls.FILE} is damaged, or a later release wrote it, so erased customers could come back. "
                "Restore it, or delete it and forget them again."
            ) from None

    def write(self, out: Path) -> None:
        with atomic_write(out / self.FILE) as temporary:
            temporary.write_text(self.model_dump_json(indent=2) + "\n", "utf-8")

    def having(self, ids: Iterable[str], outlined: Iterable[str]) -> Self:
        """With more customers, who are yet to be erased. `ids` come from `spelt`."""
        hashes, unfinished = {*self.hashes, *map(self._hash, ids)}, {*self.unfinished, *outlined}
        return self.model_copy(update={"hashes": tuple(sorted(hashes)), "unfinished": tuple(sorted(unfinished))})

    def among(self, ids: pl.Series, events: Events | None) -> pl.Series:
        """Those of `ids` that are forgotten, each once and as it is written there."""
        if not self.hashes:
            return ids.clear()
        distinct, hashes = ids.drop_nulls().unique(), set(self.hashes)
        found = [one is not None and self._hash(one) in hashes for one in spelt(distinct, events)]
        return distinct.filter(pl.Series(found, dtype=pl.Boolean))

    def leave_out_of(self, table: Path, events: Events | None) -> None:
        """Drops their rows from a Parquet file that is still being staged."""
        rows = pl.scan_parquet(table, glob=False, hive_partitioning=False)
        if "user_id" in rows.collect_schema() and len(
            theirs := self.among(rows.select("user_id").unique().collect().to_series(), events)
        ):
            rewrite(table, rows.remove(pl.col("user_id").is_in(theirs.implode())))

    def are_named_in(self, lines: pl.Series, events: Events | None) -> pl.Series:
        """For lines of text whose cells may not stand in their columns, so that a match anywhere counts."""
        line = pl.lit(lines).fill_null("")
        cells = pl.select(pl.concat_list(map(line.str.extract_all, (r'[^,;|\t"\n]+', r'[^"]+', ADDRESS)))).to_series()
        theirs = self.among(cells.explode(), events)
        return cells.list.eval(pl.element().is_in(theirs.implode())).list.any()

    def withheld_from(self, rejects: pl.DataFrame, events: Events | None) -> pl.DataFrame:
        is_theirs = self.are_named_in(rejects["row"], events)
        return rejects.with_columns(
            pl.when(is_theirs).then(pl.lit(WITHHELD)).otherwise(name).alias(name) for name in ("problem", "row")
        )

    def _hash(self, customer: str) -> str:
        return hashlib.sha256((self.salt + customer).encode()).hexdigest()


def spelt(ids: pl.Series, events: Events | None) -> pl.Series:
    """As the log would have them, as text. The case of an e-mail address never makes another person."""
    text = respelled(ids, (events and events.lowercase_users) or None)
    if events and events.id_type == "text":
        return text
    return text.cast(pl.Int64, strict=False).cast(pl.String).fill_null(text)


def rewrite(table: Path, rows: pl.LazyFrame) -> None:
    with atomic_write(table, durable=False) as temporary:
        rows.sink_parquet(temporary, compression="lz4")
