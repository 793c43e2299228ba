"""The do-not-contact file. Every entry counts, and a doubtful match is a match."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from features.errors import InputError
from features.reading import Column, header_key
from features.reading.opening import read_every_row
from features.reading.words import BLANK

_ADDRESS = r"""[^\s<>()\[\],;:|"=@]+@[^\s<>()\[\],;:|"'?@]+"""
# Also a telephone number, and one that a spreadsheet gave separators.
_NUMBER = r"^[-+#(]*\d[-\d().,/]*$"
_ROUNDED = r"^\d([.,]\d+)?e\+?\d+$"
_KINDS = {"address": "e-mail addresses", "number": "numbers", "text": "names or codes"}


@dataclass(frozen=True)
class DoNotContact:
    path: Path
    # `sheet, line, key, is_id`. What is not `is_id`, such as a title, only might name a customer.
    entries: pl.DataFrame

    @classmethod
    def read(cls, path: Path, user: Column) -> "DoNotContact":
        is_empty = path.is_file() and path.stat().st_size < 100 and not path.read_bytes().strip(b"\xef\xbb\xbf \t\r\n")
        sheets = ([] if is_empty else read_every_row(path, [user])) or [pl.Series([], dtype=pl.List(pl.String))]
        cells = pl.concat(_cells(rows, user).with_columns(sheet=number) for number, rows in enumerate(sheets))
        # An address is unmistakable, so it counts in any column.
        found = pl.col("cell").str.replace_all(r"\p{Cf}", "").str.extract_all(_ADDRESS)
        addresses = cells.with_columns(found, is_id=pl.col("is_id") | ~pl.col("is_id").any()).explode("cell")
        entries = pl.concat([cells.filter(~pl.col("is_other_column")), addresses.drop_nulls("cell")])
        entries = entries.select("sheet", "line", "is_id", key=match_key(pl.col("cell")))

        is_data = (pl.col("line") > 1) | pl.col("cell").str.contains(r"\d")
        if len(cells.filter(is_data, ~pl.col("is_title"))) and not entries["is_id"].any():
            names = " or ".join(map(repr, user.names))
            raise InputError(f"{path} has no column {names} with ids. Name that column so, or keep only that column.")
        if len(rounded := entries.filter("is_id", pl.col("key").str.contains(_ROUNDED))):
            raise InputError(
                f"{path}, line {rounded['line'][0]}: a spreadsheet has rounded this id, so it would match nobody. "
                "Export the list again, with that column as text."
            )
        return cls(path, entries.filter(~pl.col("key").is_in(["", *BLANK])))

    def require_same_kind(self, users: pl.Series) -> None:
        """A row with no entry of a kind that the customers' ids are would leave that person on the list."""
        kinds = pl.select(_kind(match_key(pl.lit(users)))).to_series().unique().sort()
        entries = self.entries.with_columns(kind=_kind(pl.col("key")))
        is_usable = pl.col("kind").is_in(kinds.implode())
        # Words are a header that we do not know, or notes, unless the file has nothing else.
        is_note = (pl.col("kind") == "text") & ((pl.col("line") == 1) | is_usable.any())
        if len(foreign := entries.filter("is_id", ~is_usable.any().over("sheet", "line"), ~is_note)):
            raise InputError(
                f"{self.path} has {_KINDS[foreign['kind'][0]]}, the first on line {foreign['line'][0]}, but the log's "
                f"customers are {' and '.join(_KINDS[kind] for kind in kinds)}, so those entries would match nobody. "
                "Give the file the ids that the log has, or map `user` to the column that it uses."
            )


def match_key(ids: pl.Expr) -> pl.Expr:
    """What is left of an id without all that a mail tool, a spreadsheet or a person may have done to it."""
    text = ids.cast(pl.String).str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\p{Cf}\p{Cc}]", "")
    bare = text.str.extract(_ADDRESS, 0).fill_null(text).str.replace_all(r"\s", "").str.strip_chars("'\"=.,;")
    digits = bare.str.replace(r"[.,]00?$", "").str.replace_all(r"\D", "").str.replace(r"^0+(\d)", "$1")
    return pl.when(bare.str.contains(_NUMBER)).then(digits).otherwise(bare)


def _kind(key: pl.Expr) -> pl.Expr:
    is_address, is_number = key.str.contains("@", literal=True), key.str.contains(r"^\d+$")
    return pl.when(is_address).then(pl.lit("address")).when(is_number).then(pl.lit("number")).otherwise(pl.lit("text"))


def _cells(rows: pl.Series, user: Column) -> pl.DataFrame:
    """One sheet's filled cells, each judged by the nearest header above it: lists are often pasted together."""
    cells = (
        pl.DataFrame({"cell": rows})
        .with_row_index("line", 1)
        .with_columns(fields=pl.col("cell").list.len(), at=pl.int_ranges(pl.col("cell").list.len()))
        .explode("cell", "at")
        .filter(pl.col("cell").str.contains(r"[\pL\pN]"))
    )
    headers = _headers(cells, user)
    cells = cells.join_asof(headers, on="line").filter(pl.col("line").ne_missing(pl.col("header")))
    # In a row of another length than its header, there is no telling which cell is the id.
    is_aligned, is_under_ids = pl.col("fields").eq_missing(pl.col("header_fields")), pl.col("at") == pl.col("id_at")
    is_lone = pl.col("header").is_not_null() & (pl.len().over("line") == 1)
    is_id = pl.when(is_aligned).then(is_under_ids).otherwise(is_lone) if len(headers) else pl.col("at").n_unique() == 1
    is_title = pl.col("header").is_null() & pl.lit(len(headers) > 0)
    return cells.select("line", "cell", is_id=is_id, is_title=is_title, is_other_column=is_aligned & ~is_under_ids)


def _headers(cells: pl.DataFrame, user: Column) -> pl.DataFrame:
    """The rows that name the user column, and where they have it."""
    ranks = {header_key(name): rank for rank, name in reversed(list(enumerate(user.names)))}
    name = pl.col("cell").str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[\W_]", "")
    named = cells.with_columns(rank=name.replace_strict(ranks, default=None, return_dtype=pl.Int64)).drop_nulls("rank")
    # Below a better name, a lesser one such as "user" is a value.
    best = named.sort("line", "rank").filter(pl.col("rank") <= pl.col("rank").cum_min())
    best = best.unique("line", keep="first", maintain_order=True)
    return best.select("line", header="line", id_at="at", header_fields="fields")
