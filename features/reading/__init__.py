"""The one reader of every table that we take in: CSV as people save it, gzip, Parquet and xlsx.

    visits = read_table(path, [Column("BounceRates", "number", blank_ok=True), Column("Revenue", "flag")])
    visits.frame, visits.counts

`read_table` returns a Polars frame. `open_table` checks the header alone, and `scan` hands an opened table to SQL
without holding it in memory. Whatever is wrong with a file is an InputError that names the line and the remedy.
"""

from features.reading.columns import Column, Kind, header_key, optional
from features.reading.numbers import UnclearNumbers, shown_decimal_mark
from features.reading.opening import Table, first_rows, open_table, open_tables, shape_of
from features.reading.scan import Reading, read_rows, read_table, scan

__all__ = [
    "Column",
    "Kind",
    "Reading",
    "Table",
    "UnclearNumbers",
    "first_rows",
    "header_key",
    "open_table",
    "open_tables",
    "optional",
    "read_rows",
    "read_table",
    "scan",
    "shape_of",
    "shown_decimal_mark",
]
