"""T-mall's format 2, whose rows each pack a pair's events, its label and its user's profile."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from features.engine.cache import cached, digest
from features.engine.database import Database, ResourceBudget, render, staging_version
from features.errors import InputError
from features.reading import Table, optional, read_table, scan
from features.schema import PAIR
from features.staging.buckets import bucket_count, bucket_notes, write_buckets
from features.staging.dataset import Dataset, FileNotes, ParseResult
from features.staging.file_cache import StagedFile
from features.staging.side_tables import KEYS, refuse_conflict, write_table
from features.staging.tmall.formats import RECORD_BYTES

PACKED_PAIRS = "pairs.parquet"
PROFILE = ["user_id", "age_range", "gender"]
_IS_TARGET = pl.col("label") >= 0


def parse_events(
    database: Database, table: Table, folder: Path, budget: ResourceBudget, max_bad_rows: int
) -> ParseResult:
    rows_file = folder / "rows.parquet"
    label = "" if "label" in table else ", null::bigint as label"

    def write(rows: str) -> int:
        return database.write(rows_file, f"select *{label} from ({rows})", "compression lz4, row_group_size 20000")

    database.keep_row_order()
    kept, rejects = scan(database, table, write, budget.spill, max_bad_rows)
    database.view("packed", rows_file)
    database.write(folder / PACKED_PAIRS, "select * exclude (activity_log) from packed")
    database.keep_row_order(False)
    repeats = database.row(render("staging/packed_repeats"))["repeats"]
    records = render("staging/packed_records", has_repeats=repeats > 0)
    buckets = bucket_count(table.path.stat().st_size // RECORD_BYTES)
    events = write_buckets(database, render("staging/tmall_events", rows=records, stamped=True), folder, buckets)
    rows_file.unlink()
    counts = {"kept": kept, "duplicates": repeats, "events": events}
    return FileNotes(counts, bucket_notes(database, folder, buckets)), rejects


def unpack_tables(dataset: Dataset, files: Sequence[StagedFile]) -> dict[str, Path]:
    """The tables that format 1 has, for each role that has any rows."""
    folder = (
        dataset.settings.cache / "staged" / digest("tables", [file.folder.name for file in files], staging_version())
    )

    def build(temporary: Path) -> list[str]:
        rows = pl.scan_parquet([file.folder / PACKED_PAIRS for file in files], glob=False, hive_partitioning=False)
        tables = {
            "users": rows.select(PROFILE).unique(maintain_order=True).collect(),
            "labels": rows.filter(_IS_TARGET).select(*PAIR, "label").unique(maintain_order=True).collect(),
            "pairs": rows.filter(pl.col("label").is_null()).select(PAIR).collect(),
        }
        for role, table in tables.items():
            if role in KEYS and table.select(KEYS[role]).is_duplicated().any():
                _refuse(dataset, files, role)
            write_table(table, role, temporary / f"{role}.parquet")
        return [role for role, table in tables.items() if table.height]

    return {role: folder / f"{role}.parquet" for role in cached(folder, build, list[str])}


def _refuse(dataset: Dataset, files: Sequence[StagedFile], role: str) -> None:
    """Reads the files again, this time with line numbers."""
    inputs = [file.version.file for file in files]
    for file in inputs:
        columns = [column for column in dataset.open(file).columns if column.name != "activity_log"]
        rows = read_table(
            file.path, optional(*columns), numbered=True, max_bad_rows=dataset.settings.max_bad_rows
        ).frame
        if role == "users":
            refuse_conflict(file.path, role, rows.select("line", *PROFILE))
        elif "label" in rows:
            refuse_conflict(file.path, role, rows.filter(_IS_TARGET).select("line", *PAIR, "label"))
    names = " and ".join(str(file.path) for file in inputs)
    raise InputError(f"{names} disagree about the same {role}. Take both files from one download.")
