"""A user's own SQL condition, on rows that are already in memory. It can read nothing else."""

from typing import Any

import duckdb
import polars as pl

from features.errors import InputError

SEALED: dict[str, Any] = {
    "enable_external_access": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}


def holds_for(condition: str, rows: pl.DataFrame, table: str, setting: str) -> pl.Series:
    """For each row, in order. A blank is false. A subquery knows the rows as `table`, and `setting` is for errors."""
    known = f"It is SQL over the columns {', '.join(rows.columns)}."
    known += " Put 'text' in single quotes. Your own columns are text, so write \"Age\"::double to compare a number."
    with duckdb.connect(config={**SEALED, "threads": 1}) as connection:
        connection.register(table, rows.with_row_index("__row").to_arrow())
        try:
            found = connection.table(table).select(duckdb.SQLExpression(condition), "__row").pl()
        except duckdb.Error as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            # With rows, the cause may quote a cell.
            raise InputError(f"{setting} fails: {cause}. {known}", cause if len(rows) else "") from None
    if found.dtypes != [pl.Boolean, pl.UInt32]:
        raise InputError(f"{setting} must be true or false for each row, as `spend > 200` is. {known}")
    return found.sort("__row").to_series().fill_null(False)
