"""A table as aligned text that is also Markdown."""

import re

import polars as pl
import polars.selectors as cs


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
        return re.sub(r"(?<= )null(?= +\|)", "    ", str(table.with_columns(text)))
