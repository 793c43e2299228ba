"""Parquet files, whose columns already have types."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from features.engine.database import Database
from features.errors import InputError
from features.reading.cells import cell_names, check_width, scratch_database

_READ = "read_parquet($path, hive_partitioning = false)"


class ParquetFile:
    delimiter: str | None = None

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._database() as database:
            columns = database.execute(f"select * from {_READ} limit 0").description
            self.estimated_rows: int = database.row(f"select count(*) as n from {_READ}")["n"]
        self.header: Sequence[str] = [column[0] for column in columns]
        self.types: Sequence[str] = [str(column[1]) for column in columns]
        check_width(path, len(self.header))

    def sample(self) -> pl.DataFrame:
        with self._database() as database:
            return database.frame(f"{self._numbered()} limit 1000")

    def batches(self) -> Iterator[pl.DataFrame]:
        with self._database() as database:
            reader = database.connection.sql(self._numbered(), params=database.values).to_arrow_reader(250_000)
            yield pl.DataFrame(reader.schema.empty_table())
            yield from map(pl.DataFrame, reader)

    def direct(self, types: Sequence[str]) -> tuple[str, dict[str, Any]]:
        return f"{_READ} as file({', '.join(cell_names(len(types)))})", {"path": glob.escape(str(self.path))}

    def _numbered(self) -> str:
        return f"select row_number() over () as line, null::varchar as fault, * from {self.direct(self.types)[0]}"

    @contextmanager
    def _database(self) -> Iterator[Database]:
        with scratch_database() as (database, _):
            database.values["path"] = glob.escape(str(self.path))
            database.execute("set preserve_insertion_order = true")
            try:
                yield database
            except (duckdb.Error, OSError) as error:
                raise InputError(f"{self.path} is a damaged or unfinished Parquet file. Copy it again.") from error
