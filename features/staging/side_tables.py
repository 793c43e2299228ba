"""The tables beside the log: users, items, labelled pairs and pairs to score."""

from functools import partial
from pathlib import Path

import polars as pl

from features.engine.database import ResourceBudget
from features.errors import InputError
from features.reading import read_rows
from features.schema import PAIR
from features.staging.dataset import Dataset, FileNotes, InputFile, ParseResult

TABLE = "table.parquet"
KEYS = {"users": ["user_id"], "items": ["item_id"], "labels": list(PAIR)}
_CONFLICTS = {
    "users": "one user has two profiles",
    "items": "one item has two entries",
    "labels": "one pair has two labels",
}


def parse_table(dataset: Dataset, file: InputFile, folder: Path, budget: ResourceBudget) -> ParseResult:
    read = partial(read_rows, dataset.open(file), max_bad_rows=dataset.settings.max_bad_rows)
    reading = read()
    rows, counts = dataset.normalise(file.role, reading.frame)
    if key := KEYS.get(file.role):
        keyed = rows.drop_nulls(key)
        distinct = keyed.unique(maintain_order=True)
        if distinct.select(key).is_duplicated().any():
            numbered, _ = dataset.normalise(file.role, read(numbered=True).frame)
            refuse_conflict(file.path, file.role, numbered.drop_nulls(key))
        counts |= {"no_id": rows.height - keyed.height, "duplicates": keyed.height - distinct.height}
        rows = distinct
    write_table(rows, file.role, folder / TABLE)
    return FileNotes({"kept": reading.frame.height} | counts), reading.rejects


def write_table(rows: pl.DataFrame, role: str, path: Path) -> None:
    if role in ("labels", "pairs"):
        rows = rows.with_columns(position=pl.int_range(pl.len(), dtype=pl.Int64))
    codes = {name: pl.Int8 for name in ("label", "age_range", "gender") if name in rows}
    rows.cast(codes).write_parquet(path)  # type: ignore[arg-type]


def refuse_conflict(path: Path, role: str, rows: pl.DataFrame) -> None:
    """Raises if two of the rows, each with its `line`, say different things about one key."""
    distinct = rows.unique(pl.exclude("line"), keep="first", maintain_order=True)
    clashes = distinct.group_by(KEYS[role], maintain_order=True).agg("line").filter(pl.col("line").list.len() > 1)
    if clashes.height:
        first, second = clashes["line"][0][:2]
        raise InputError(f"{path}, line {first} and line {second}: {_CONFLICTS[role]}. Remove the wrong line.")
