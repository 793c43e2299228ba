"""One table in two forms: aligned text that is also Markdown, and CSV that is safe to open in a spreadsheet."""

from pathlib import Path
from typing import IO

import polars as pl
import polars.selectors as cs

# A spreadsheet runs a cell that starts with one of these, even after spaces.
FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def markdown(table: pl.DataFrame, decimals: int = 3) -> str:
    text = cs.string().str.replace_all(r"([|<\[\\])", r"\$1").str.replace_all(r"\s+", " ")
    with pl.Config(
        tbl_formatting="ASCII_MARKDOWN",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
        tbl_cell_numeric_alignment="RIGHT",
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=1000,
        float_precision=decimals,
    ):
        return str(table.with_columns(text))


def write_csv(table: pl.DataFrame, path: Path | IO[bytes]) -> None:
    """Text that would run as a formula gets a leading apostrophe, in the header too."""
    header = pl.Series(table.columns).str.replace(FORMULA, "'$1")
    safe = table.with_columns(cs.string().str.replace(FORMULA, "'$1"))
    safe.rename(dict(zip(table.columns, header, strict=True))).write_csv(path)
