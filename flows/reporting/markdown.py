"""A table as aligned text that is also Markdown."""

import re

import polars as pl


def markdown(table: pl.DataFrame, decimals: int = 3) -> str:
    columns = [[_cell(value, decimals) for value in (column.name, *column)] for column in table]
    widths = [max(map(len, column)) for column in columns]
    aligned = [
        [cell.rjust(width) if dtype.is_numeric() else cell.ljust(width) for cell in column]
        for column, width, dtype in zip(columns, widths, table.dtypes, strict=True)
    ]
    header, *rows = (f"| {' | '.join(row)} |" for row in zip(*aligned, strict=True))
    return "\n".join([header, f"|{'|'.join('-' * (width + 2) for width in widths)}|", *rows])


def _cell(value: object, decimals: int) -> str:
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    return "" if value is None else re.sub(r"\s+", " ", re.sub(r"([|<\[\\])", r"\\\1", str(value)))
