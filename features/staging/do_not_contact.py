"""The do-not-contact file. Every entry counts, and a doubtful match is a match."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import polars as pl

from features.engine.cache import file_digest
from features.errors import InputError
from features.reading import Column, header_key
from features.reading.opening import read_every_row
from features.staging.dataset import Dataset
from features.staging.matching import ADDRESS, kind_of
from features.staging.shop.ids import NOBODY, ROUNDED

# Another tool's name for the customer, which may be the id that we want.
_CUSTOMER_HEADER = r"^(customer|client|buyer|member)(id|no|nr|number)?$"
_TELEPHONE = r"^\W*(\d[-. ()/]*){10,15}$"


@dataclass(frozen=True)
class DoNotContact:
    path: Path
    # `sheet, line, cell, is_id`. What is not `is_id`, such as a title, only might name a customer.
    entries: pl.DataFrame
    is_blank: bool

    @classmethod
    def read(cls, path: Path, dataset: Dataset) -> "DoNotContact":
        checksum = file_digest(path) if os.access(path, os.R_OK) and path.is_file() else ""
        return cls._read(path, checksum, dataset.user_headers, dataset.user_keys)

    @classmethod
    @lru_cache(maxsize=8)
    def _read(cls, path: Path, checksum: str, headers: tuple[str, ...], keys: tuple[str, ...]) -> "DoNotContact":
        """Remembered, since a run checks the file before it starts, and uses it at its end."""
        user = Column("user_id", "text", headers)
        is_blank = path.is_file() and path.stat().st_size < 100 and not path.read_bytes().strip(b"\xef\xbb\xbf \t\r\n")
        sheets = ([] if is_blank else read_every_row(path, [user])) or [pl.Series([], dtype=pl.List(pl.String))]
        cells = pl.concat(_cells(rows, user, keys).with_columns(sheet=number) for number, rows in enumerate(sheets))
        cell, ours = pl.col("cell").str.replace_all(r"\p{Cf}", ""), cells.filter(~pl.col("is_other_column"))
        # An address is unmistakable, so it counts in any column.
        addresses = cells.with_columns(cell.str.extract_all(ADDRESS), is_id=pl.col("is_id") | ~pl.col("is_id").any())
        # A cell may hold several ids, or an id and a note.
        words = ours.filter(~cell.str.contains("@")).with_columns(cell.str.extract_all(r"[^\s;,/|()]+"), is_id=False)
        # A telephone number may stand under any name.
        numbers = cells.filter("is_other_column", cell.str.contains(_TELEPHONE)).with_columns(is_id=False)
        entries = pl.concat(
            [ours, numbers, *(parts.explode("cell").drop_nulls("cell") for parts in (addresses, words))]
        )

        is_data = (pl.col("line") > 1) | cell.str.contains(r"\d")
        if len(cells.filter(is_data, ~pl.col("is_title"))) and not entries["is_id"].any():
            names = " or ".join(map(repr, user.names))
            raise InputError(f"{path} has no column {names} with ids. Name that column so, or keep only that column.")
        if len(rounded := entries.filter("is_id", cell.str.contains(ROUNDED))):
            raise InputError(
                f"{path}, line {rounded['line'][0]}: a spreadsheet has rounded this id, so it would match nobody. "
                "Export the list again, with that column as text."
            )
        entries = entries.filter(~cell.str.to_lowercase().is_in(NOBODY)).select("sheet", "line", "cell", "is_id")
        return cls(path, entries.unique(maintain_order=True), is_blank)

    def require_same_kind(self, users: pl.Series) -> None:
        """A row with no entry of a kind that the customers' ids are would leave that person on the list."""
        user_kinds = kind_of(users)
        kinds = user_kinds.drop_nulls().unique().sort()
        entries = self.entries.with_columns(kind=kind_of(self.entries["cell"]))
        numbers = users.filter(user_kinds == "numbers")
        if "e-mail addresses" in kinds and _is_long(numbers).sum() > 0.9 * len(numbers):
            # Beside addresses, these are telephone numbers, and a customer's number would match none of them.
            kinds = kinds.replace("numbers", "telephone numbers")
            is_telephone = (pl.col("kind") == "numbers") & _is_long(entries["cell"])
            entries = entries.with_columns(
                kind=pl.when(is_telephone).then(pl.lit("telephone numbers")).otherwise("kind")
            )
        is_usable = pl.col("kind").is_in(kinds.implode())
        # Text is a header that we do not know, or a note, unless the file has nothing else.
        is_note = pl.col("kind").is_in(["names", "codes"]) & ((pl.col("line") == 1) | is_usable.any())
        if len(foreign := entries.filter("is_id", ~is_usable.any().over("sheet", "line"), ~is_note)):
            raise InputError(
                f"{self.path} has {foreign['kind'][0]}, the first on line {foreign['line'][0]}, but the log's "
                f"customers are {' and '.join(kinds)}, so those entries would match nobody. "
                "Give the file the ids that the log has, or map `user` to the column that it uses."
            )


def _is_long(numbers: pl.Series) -> pl.Series:
    """Enough for a telephone number."""
    return numbers.str.count_matches(r"\d") >= 7


def _cells(rows: pl.Series, user: Column, keys: tuple[str, ...]) -> pl.DataFrame:
    """One sheet's filled cells, each judged by the nearest header above it: lists are often pasted together."""
    cells = (
        pl.DataFrame({"cell": rows})
        .with_row_index("line", 1)
        .with_columns(fields=pl.col("cell").list.len(), at=pl.int_ranges(pl.col("cell").list.len()))
        .explode("cell", "at")
        .filter(pl.col("cell").str.contains(r"[\pL\pN]"))
    )
    headers = _headers(cells, user, keys)
    cells = cells.join_asof(headers, on="line").filter(pl.col("line").ne_missing(pl.col("header")))
    # In a row of another length than its header, there is no telling which cell is the id.
    is_aligned = pl.col("fields").eq_missing(pl.col("header_fields"))
    is_under_ids = (pl.col("at") == pl.col("id_at")) | pl.col("at").is_in(pl.col("keys_at"))
    is_lone = pl.col("header").is_not_null() & (pl.len().over("line") == 1)
    is_id = pl.when(is_aligned).then(is_under_ids).otherwise(is_lone) if len(headers) else pl.col("at").n_unique() == 1
    is_title = pl.col("header").is_null() & pl.lit(len(headers) > 0)
    is_other_column = is_aligned & ~is_under_ids & ~pl.col("at").is_in(pl.col("customers_at"))
    return cells.select("line", "cell", is_id=is_id, is_title=is_title, is_other_column=is_other_column)


def _headers(cells: pl.DataFrame, user: Column, keys: tuple[str, ...]) -> pl.DataFrame:
    """The rows that name the user column, where they have it, and where they have others that may hold customers."""
    ranks = {header_key(name): rank for rank, name in reversed(list(enumerate(user.names)))}
    name = pl.col("cell").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\W_]", "")
    # Spelling every cell as a header would take long.
    is_plain_data = pl.col("cell").str.contains(r"@|^[-+ 0-9]+$")
    cells = (
        cells.filter(~is_plain_data)
        .with_columns(name=name)
        .with_columns(rank=pl.col("name").replace_strict(ranks, default=None, return_dtype=pl.Int64))
    )
    # Below a header with a better name, "user" is a value.
    named = cells.drop_nulls("rank").filter((pl.col("name") != "user") | (pl.col("rank") == pl.min("rank")))
    return (
        cells.join(named, on="line", how="semi")
        .group_by("line")
        .agg(
            header=pl.first("line"),
            header_fields=pl.first("fields"),
            id_at=pl.col("at").sort_by("rank", nulls_last=True).first(),
            keys_at=pl.col("at").filter(pl.col("name").is_in(list(map(header_key, keys)))),
            customers_at=pl.col("at").filter(pl.col("name").str.contains(_CUSTOMER_HEADER)),
        )
        .sort("line")
    )
