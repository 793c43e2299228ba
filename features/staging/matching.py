"""Matching ids that a mail tool, a spreadsheet or a person has written in another way. Any doubt is a match."""

import polars as pl

from features.staging.shop.ids import respelled

ADDRESS = r"""[^\s<>()\[\],;:|/"=@]+@[^\s<>()\[\],;:|/"'?@]+"""
# Most ids are like this, and need no cleaning.
_PLAIN = r"^([a-z0-9][a-z0-9._+-]*@[a-z0-9.-]*[a-z]|[a-z0-9]+)$"
# Also a telephone number, and one that a spreadsheet gave separators.
_NUMBER = r"^[-+#(]*\d[-\d().,/]*$"
# What UTF-8 leaves of a byte-order mark or a no-break space, once read in another encoding.
_MOJIBAKE = r"^ï»¿|(?<end>\.[a-z]{2,})[^[:ascii:]]+\s*$"
# Without a trunk prefix or a country code.
_TELEPHONE_DIGITS = 9
_KINDS = {"e-mail addresses": "@", "numbers": _NUMBER, "codes": r"\d", "names": ""}


def is_named(ids: pl.Series, named: pl.Series) -> pl.Series:
    """For each of `ids`, whether any of `named` may mean it."""
    ours, theirs = _readings(bare(ids)), _readings(bare(named))

    def among(reading: str, *others: str) -> pl.Series:
        return ours[reading].is_in(pl.concat(theirs[name] for name in others).drop_nulls().implode())

    # Only one of two long numbers need look like a telephone number.
    found = among("telephone", "ending") | among("ending", "telephone")
    return (found | among("whole", "whole", "thousands") | among("thousands", "whole", "thousands")).fill_null(False)


def bare(ids: pl.Series) -> pl.Series:
    """As the log spells them, and then without case, spaces, invisible characters and what stands around an address."""
    ids = ids.cast(pl.String).str.to_lowercase()
    if not len(odd := (~ids.str.contains(_PLAIN)).arg_true()):
        return ids
    text = respelled(ids[odd]).str.replace_all(_MOJIBAKE, "$end").str.normalize("NFKC")
    text = text.str.replace_all(r"[\p{Cf}\p{Cc}]", "").str.replace_all("[\u2018\u2019]", "'")
    address = text.str.extract(ADDRESS, 0).str.replace_all(r"^[^\pL\pN]+|[^\pL\pN]+$", "")
    return ids.scatter(odd, address.fill_null(text.str.replace_all(r"\s", "").str.strip_chars("'\"=.,;\u201c\u201d")))


def kind_of(ids: pl.Series) -> pl.Series:
    """In words, for a message."""
    text = pl.lit(bare(ids))
    kinds = (pl.when(text.str.contains(pattern)).then(pl.lit(kind)) for kind, pattern in _KINDS.items())
    return pl.select(pl.coalesce(kinds)).to_series()


def _readings(ids: pl.Series) -> pl.DataFrame:
    """10.000 may be ten or ten thousand, and 07700 900123 may be +44 7700 900123."""
    text, number, digits = pl.col("text"), pl.col("number"), pl.col("digits")
    ending = pl.when(digits.str.len_chars() > _TELEPHONE_DIGITS).then(digits.str.tail(_TELEPHONE_DIGITS))
    return (
        ids.to_frame("text")
        .with_columns(number=pl.when(text.str.contains(_NUMBER)).then(text))
        .with_columns(digits=number.str.replace_all(r"\D", ""))
        .select(
            whole=number.str.replace_all(r"[.,]0+$|\D", "").str.strip_chars_start("0").fill_null(text),
            thousands=pl.when(number.str.contains(r"[.,]000$")).then(digits.str.strip_chars_start("0")),
            telephone=pl.when(number.str.contains(r"^[+0(]|\d-\d")).then(ending),
            ending=ending,
        )
    )
