"""Matching ids that a mail tool, a spreadsheet or a person has written in another way. Any doubt is a match."""

import polars as pl

ADDRESS = r"""[^\s<>()\[\],;:|/"=@]+@[^\s<>()\[\],;:|/"'?@]+"""
# Also a telephone number, and one that a spreadsheet gave separators.
_NUMBER = r"^[-+#(]*\d[-\d().,/]*$"
# What UTF-8 leaves of a byte-order mark or a no-break space, once read in another encoding.
_MOJIBAKE = r"^ï»¿|(?<end>\.[a-z]{2,})[^[:ascii:]]+\s*$"
# Without a trunk prefix or a country code.
_TELEPHONE_DIGITS = 9


def matching(users: pl.Series, named: pl.Series) -> pl.Series:
    """Those of `users` that any of `named` may mean."""
    wanted = named.to_frame("id").select(_keys(pl.col("id")).explode().drop_nulls()).to_series()
    keys = users.to_frame("id").select("id", key=_keys(pl.col("id"))).explode("key")
    return users.filter(users.is_in(keys.filter(pl.col("key").is_in(wanted.implode()))["id"].implode()))


def bare(ids: pl.Expr) -> pl.Expr:
    """Without case, spaces, invisible characters and whatever stands around an address."""
    text = ids.cast(pl.String).str.to_lowercase().str.replace_all(_MOJIBAKE, "$end").str.normalize("NFKC")
    text = text.str.replace_all(r"[\p{Cf}\p{Cc}]", "").str.replace_all("[\u2018\u2019]", "'")
    address = text.str.extract(ADDRESS, 0).str.replace_all(r"^[^\pL\pN]+|[^\pL\pN]+$", "")
    return address.fill_null(text.str.replace_all(r"\s", "").str.strip_chars("'\"=.,;\u201c\u201d"))


def kind_of(ids: pl.Expr) -> pl.Expr:
    """In words, for a message."""
    kinds = {"e-mail addresses": "@", "numbers": _NUMBER, "codes": r"\d", "names": ""}
    return pl.coalesce(pl.when(bare(ids).str.contains(pattern)).then(pl.lit(kind)) for kind, pattern in kinds.items())


def _keys(ids: pl.Expr) -> pl.Expr:
    """Each reading of an id: 10.000 may be ten or ten thousand, and 07700 900123 may be +44 7700 900123."""
    text = bare(ids)
    is_number, digits = text.str.contains(_NUMBER), text.str.replace_all(r"\D", "")
    whole = text.str.replace(r"[.,]0+$", "").str.replace_all(r"\D", "")
    is_telephone = is_number & text.str.contains(r"^\(?[+0]") & (digits.str.len_chars() > _TELEPHONE_DIGITS)
    return pl.concat_list(
        pl.when(is_number).then(whole.str.strip_chars_start("0")).otherwise(text),
        pl.when(is_number & text.str.contains(r"[.,]000$")).then(digits.str.strip_chars_start("0")),
        pl.when(is_telephone).then("+" + digits.str.tail(_TELEPHONE_DIGITS)),
    )
