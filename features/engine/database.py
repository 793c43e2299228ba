"""The one door to DuckDB: it renders the files in sql/, binds values and writes Parquet.

A template's `shape` (Jinja variables) holds only SQL fragments that this package wrote. Whatever comes from a user
is bound as a `$value`.
"""

import glob
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import duckdb
import jinja2
import polars as pl

from features.engine.atomic import UNFINISHED
from features.engine.cache import digest, file_digest
from features.errors import RunError

PACKAGE = Path(__file__).parents[1]
# The wheel carries sql/ inside this package; a checkout has it next door.
SQL = PACKAGE / "sql" if (PACKAGE / "sql").is_dir() else PACKAGE.parent / "sql"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(SQL), undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters["quoted"] = lambda words: ", ".join(f"'{word}'" for word in words)
# Dictionaries cost more time than they save on files that are read once or twice.
FAST_PARQUET = "format parquet, compression lz4, dictionary_size_limit 0"


@dataclass(frozen=True)
class ResourceBudget:
    """What one job may use: threads, bytes of memory, and a folder to spill into."""

    threads: int
    memory: int
    spill: Path


class Database:
    """An in-memory DuckDB. `values` are bound in every statement that names them."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, values: Mapping[str, Any]) -> None:
        self.connection = connection
        self.values = dict(values)

    def execute(self, sql: str, **values: Any) -> duckdb.DuckDBPyConnection:
        return self.connection.execute(sql, self._named_in(sql, values))

    def keep_row_order(self, keep: bool = True) -> None:
        """DuckDB would otherwise also make a join of a long IN list, and a join loses the order."""
        optimizers = "in_clause" if keep else ""
        self.connection.execute(f"set preserve_insertion_order = {keep}; set disabled_optimizers = '{optimizers}'")

    def view(self, name: str, files: Path | Iterable[Path]) -> None:
        """Names some Parquet files, so that SQL can select from them."""
        paths = [glob.escape(str(path)) for path in ([files] if isinstance(files, Path) else files)]
        self.connection.read_parquet(paths, hive_partitioning=False).create_view(name)

    def keep(self, name: str, select: str, **values: Any) -> None:
        self.execute(f"create or replace temp table {name} as {select}", **values)

    def frame(self, select: str, **values: Any) -> pl.DataFrame:
        return self.connection.sql(select, params=self._named_in(select, values)).pl()

    def row(self, select: str, **values: Any) -> dict[str, Any]:
        result = self.execute(select, **values)
        return dict(zip([column[0] for column in result.description], result.fetchall()[0], strict=True))

    def write(self, path: Path, select: str, options: str = FAST_PARQUET, **values: Any) -> int:
        """Writes a query's rows to `path` and returns their number."""
        path.parent.mkdir(parents=True, exist_ok=True)
        return self.execute(f"copy ({select}\n) to $target ({options})", target=str(path), **values).fetchall()[0][0]

    def write_wide(self, path: Path, select: str, order: Sequence[str] = ()) -> int:
        """Like `write`, for a bounded number of rows. Polars sorts and writes hundreds of columns much faster."""
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = self.frame(select)
        (rows.sort(order) if order else rows).write_parquet(path, compression="uncompressed", statistics=False)
        return len(rows)

    def _named_in(self, sql: str, values: dict[str, Any]) -> dict[str, Any]:
        named = set(re.findall(r"\$([a-z_]\w*)", re.sub(r"(?m)^\s*--.*", "", sql)))
        return {name: value for name, value in (self.values | values).items() if name in named}


def render(template: str, **shape: Any) -> str:
    """The SELECT in sql/<template>.sql."""
    return _TEMPLATES.get_template(f"{template}.sql").render(shape)


@contextmanager
def connect(budget: ResourceBudget, **values: Any) -> Iterator[Database]:
    budget.spill.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=budget.spill) as spill:
        config: dict[str, Any] = {
            "threads": budget.threads,
            "memory_limit": f"{budget.memory}B",
            "temp_directory": spill,
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
            # They would read ahead beside the threads that the user allowed, and gain nothing on a local disk.
            "async_threads": 0,
            "python_enable_replacements": False,
        }
        with duckdb.connect(config=config) as connection:
            connection.execute("set enable_progress_bar = false; set TimeZone = 'UTC'")
            try:
                yield Database(connection, values)
            except duckdb.OutOfMemoryException as error:
                raise RunError("A step ran out of memory. Raise --memory, or lower --threads.") from error
            except duckdb.Error as error:
                if "No space left" not in str(error):
                    raise
                raise RunError(f"The disk that holds {budget.spill} is full. Free some, or move --out.") from error


@cache
def machine() -> tuple[int, int]:
    """The threads and bytes that DuckDB would take by itself, which follow a container's limits."""
    with duckdb.connect() as connection:
        query = "select current_setting('threads'), parse_formatted_bytes(current_setting('memory_limit'))"
        return connection.execute(query).fetchall()[0]


@cache
def code_version() -> str:
    """Changes whenever the SQL, this package or DuckDB does, and so outdates whatever they cached."""
    files = sorted(SQL.rglob("*.sql")) + sorted(PACKAGE.rglob("*.py"))
    return digest(version("duckdb"), [file_digest(path) for path in files])
