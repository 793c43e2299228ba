"""The users and pairs of T-mall's format 2, gathered from its files into the tables that format 1 has."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from features.engine.cache import cached, digest
from features.engine.database import code_version
from features.errors import InputError
from features.reading import read_table
from features.schema import PAIR
from features.settings import Settings
from features.staging.events import PACKED_PAIRS
from features.staging.file_cache import StagedFile
from features.staging.layouts import open_input, optional
from features.staging.side_tables import KEYS, refuse_conflict, write_table

PROFILE = ["user_id", "age_range", "gender"]
_IS_TARGET = pl.col("label") >= 0


def unpack_tables(settings: Settings, files: Sequence[StagedFile]) -> tuple[Path, dict[str, Path]]:
    """The cache folder, and the table of each role that has any rows."""
    folder = settings.cache / "staged" / digest("tables", [file.folder.name for file in files], code_version())

    def build(temporary: Path) -> dict[str, Any]:
        rows = pl.scan_parquet([file.folder / PACKED_PAIRS for file in files], glob=False, hive_partitioning=False)
        tables = {
            "users": rows.select(PROFILE).unique(maintain_order=True).collect(),
            "labels": rows.filter(_IS_TARGET).select(*PAIR, "label").unique(maintain_order=True).collect(),
            "pairs": rows.filter(pl.col("label").is_null()).select(PAIR).collect(),
        }
        for role, table in tables.items():
            if role in KEYS and table.select(KEYS[role]).is_duplicated().any():
                _refuse(settings, files, role)
            write_table(table, role, temporary / f"{role}.parquet")
        return {"roles": [role for role, table in tables.items() if table.height]}

    return folder, {role: folder / f"{role}.parquet" for role in cached(folder, build)["roles"]}


def _refuse(settings: Settings, files: Sequence[StagedFile], role: str) -> None:
    """Reads the files again, this time with line numbers."""
    inputs = [file.version.file for file in files]
    for file in inputs:
        columns = [column for column in open_input(settings, file).columns if column.name != "activity_log"]
        rows = read_table(file.path, optional(*columns), numbered=True, max_bad_rows=settings.max_bad_rows).frame
        if role == "users":
            refuse_conflict(file.path, role, rows.select("line", *PROFILE))
        elif "label" in rows:
            refuse_conflict(file.path, role, rows.filter(_IS_TARGET).select("line", *PAIR, "label"))
    names = " and ".join(str(file.path) for file in inputs)
    raise InputError(f"{names} disagree about the same {role}. Take both files from one download.")
