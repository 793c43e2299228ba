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
    # `line, key, is_id`. What is not `is_id`, such as a title, only might name a customer.
    entries: pl.DataFrame

    @classmethod
    def read(cls, path: Path, user: Column) -> "DoNotContact":
        is_empty = path.is_file() and path.stat().st_size < 100 and not path.read_bytes().strip(b"\xef\xbb\xbf \t\r\n")
        sheets = [] if is_empty else read_every_row(path, [user])
        cells = pl.concat([_cells(rows, user) for rows in sheets or [pl.Series([], dtype=pl.List(pl.String))]])
        found = cells.with_columns(pl.col("cell").str.replace_all(r"\p{Cf}", "").str.extract_all(_ADDRESS)).explode(
            "cell"
        )
        has_rows = cells["line"].gt(1).any() or cells["cell"].str.contains(r"\d").any()
        addresses = found.drop_nulls("cell").with_columns(is_id=pl.col("is_id") | ~pl.col("is_id").any())
        if cells["width"].gt(1).any() and has_rows and not cells["has_header"].any() and addresses.is_empty():
            names = " or ".join(map(repr, user.names))
            raise InputError(f"{path} has no column {names}. Name the column of ids so, or keep only that column.")
        ids = cells.filter(pl.col("is_id") | ~pl.col("is_other_column"))
        entries = pl.concat([ids, addresses]).select("line", "is_id", key=match_key(pl.col("cell")))
        if len(rounded := entries.filter("is_id", pl.col("key").str.contains(_ROUNDED))):
            raise InputError(
                f"{path}, line {rounded['line'][0]}: a spreadsheet has rounded this id, so it would match nobody. "
                "Export the list again, with that column as text."
            )
        return cls(path, entries.filter(~pl.col("key").is_in(["", *BLANK])))

    def require_same_kind(self, users: pl.Series) -> None:
        """An entry of a kind that no customer's id is would match nobody, and leave that person on the list."""
        ours = set(pl.select(_kind(match_key(pl.lit(users)))).to_series().unique())
        ids = self.entries.filter("is_id").with_columns(kind=_kind(pl.col("key")))
        foreign = ids.filter(~pl.col("kind").is_in(list(ours)))
        # A few words among the ids are a header that we do not know, or notes.
        words = foreign.filter(pl.col("line") > 1, kind="text")
        foreign = pl.concat(
            [foreign.filter(pl.col("kind") != "text"), words if len(foreign) == len(ids) else words.clear()]
        )
        if len(foreign):
            raise InputError(
                f"{self.path} has {_KINDS[foreign['kind'][0]]}, the first on line {foreign['line'][0]}, but the log's "
                f"customers are {' and '.join(sorted(_KINDS[kind] for kind in ours))}, so those entries would match "
                "nobody. Give the file the ids that the log has, or map `user` to the column that it uses."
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
    ranks = {header_key(name): rank for rank, name in reversed(list(enumerate(user.names)))}
    name = pl.col("cell").str.to_lowercase().str.replace_all(r"[\W_]", "")
    named = cells.with_columns(rank=name.replace_strict(ranks, default=None, return_dtype=pl.Int64)).drop_nulls("rank")
    # A word such as "user" in another column of a row is a value, unless the row starts a list.
    headers = (
        named.sort("line", "rank")
        .filter(pl.col("rank") <= pl.col("rank").cum_min())
        .unique("line", keep="first", maintain_order=True)
    )
    cells = cells.join_asof(headers.select("line", header="line", id_at="at", header_fields="fields"), on="line")
    has_header, width = pl.col("header").is_not_null(), pl.col("at").n_unique()
    # In a row of another length, there is no telling which cell is the id.
    is_aligned = has_header & (pl.col("fields") == pl.col("header_fields"))
    return cells.filter(pl.col("line").ne_missing(pl.col("header"))).select(
        "line",
        "cell",
        width=width,
        has_header=pl.lit(not headers.is_empty()),
        is_id=is_aligned & (pl.col("at") == pl.col("id_at")) if len(headers) else width == 1,
        is_other_column=is_aligned,
    )
