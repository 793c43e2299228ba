"""Parquet files, whose columns already have types."""

import glob
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from features.errors import InputError
from features.reading.cells import SAMPLE_ROWS, Reject, Workspace, cell_names, check_width, scratch_database


class ParquetFile:
    delimiter: str | None = None

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._undamaged(), pq.ParquetFile(path) as file:
            self.schema, self.estimated_rows = file.schema_arrow, file.metadata.num_rows
        self.header: Sequence[str] = self.schema.names
        check_width(path, len(self.header))

    @cached_property
    def types(self) -> Sequence[str]:
        with scratch_database() as space, self._undamaged():
            columns = space.database.execute(f"select * from {self.direct(space, ())} limit 0").description
        return [str(column[1]) for column in columns]

    def sample(self, count: int = SAMPLE_ROWS) -> pl.DataFrame:
        with scratch_database() as space, self._undamaged():
            return space.database.frame(f"select * from {self.direct(space, ())} limit $count", count=count)

    def direct(self, space: Workspace, types: Sequence[str]) -> str:
        return self._read(space, [self.path])

    def numbered(self, space: Workspace, max_rejects: int) -> tuple[str, list[Reject]]:
        rows = f"(select file_row_number + 1 as line, * from {self._read(space, [self.path])})"
        with self._undamaged():
            space.database.row(f"select max(hash(columns(*))) from {rows}")
        return rows, []

    def joined(self, space: Workspace, paths: Sequence[Path]) -> str:
        return f"(select file_index::bigint as file, * from {self._read(space, paths)})"

    def _read(self, space: Workspace, paths: Sequence[Path]) -> str:
        space.database.values["path"] = [glob.escape(str(path)) for path in paths]
        return f"read_parquet($path, hive_partitioning = false) as cells({', '.join(cell_names(len(self.header)))})"

    @contextmanager
    def _undamaged(self) -> Iterator[None]:
        try:
            yield
        except (duckdb.OutOfMemoryException, duckdb.InterruptException):
            raise
        except (duckdb.Error, pa.ArrowException, OSError) as error:
            raise InputError(f"{self.path} is a damaged or unfinished Parquet file. Copy it again.") from error
