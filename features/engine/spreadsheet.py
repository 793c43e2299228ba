"""CSV that is safe to open in a spreadsheet."""

from pathlib import Path
from typing import IO

import polars as pl
import polars.selectors as cs

# A spreadsheet runs a cell that starts with one of these, even after spaces.
FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def write_csv(table: pl.DataFrame | pl.LazyFrame, path: Path | IO[bytes]) -> None:
    """Text that would run as a formula gets a leading apostrophe, in the header too."""
    names = table.collect_schema().names()
    header = pl.Series(names).str.replace(FORMULA, "'$1")
    safe = table.lazy().with_columns(cs.string().str.replace(FORMULA, "'$1"))
    safe.rename(dict(zip(names, header, strict=True))).sink_csv(path)
