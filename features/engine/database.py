"""The one door to DuckDB: it renders the files in sql/, binds values and writes Parquet.

A template's `shape` (Jinja variables) holds only SQL fragments that this package wrote. Whatever comes from a user
is bound as a `$value`, or quoted as an identifier. Those in sql/databases/ are for the user's own database.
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
from typing import Any, NamedTuple

import duckdb
import jinja2
import polars as pl
import pyarrow as pa

from features import schema
from features.engine.atomic import UNFINISHED
from features.engine.cache import digest, file_digest
from features.errors import RunError

PACKAGE = Path(__file__).parents[1]
# The wheel carries sql/ inside this package; a checkout has it next door.
SQL = PACKAGE / "sql" if (PACKAGE / "sql").is_dir() else PACKAGE.parent / "sql"
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(SQL), undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.globals |= {name: value for name, value in vars(schema).items() if name.isupper()}
_TEMPLATES.filters["quoted"] = lambda words: ", ".join(f"'{word}'" for word in words)
# Version 2 packs integers so tightly that dictionaries and compression would only cost time.
FAST_PARQUET = "format parquet, parquet_version v2, dictionary_size_limit 0, compression uncompressed"


@dataclass(frozen=True)
class ResourceBudget:
    """What one job may use: threads, bytes of memory, and a folder to spill into."""

    threads: int
    memory: int
    spill: Path


class Rows(NamedTuple):
    """Some rows of some Parquet files. `where` is SQL that this package wrote."""

    files: Sequence[Path]
    where: str = "true"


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
        self.view_rows(name, [Rows([files] if isinstance(files, Path) else list(files))])

    def view_rows(self, name: str, sources: Iterable[Rows]) -> None:
        self.connection.execute(f"create or replace view {name} as {select_rows(sources)}")

    def keep(self, name: str, select: str, **values: Any) -> None:
        self.execute(f"create or replace temp table {name} as {select}", **values)

    def drop_tables(self) -> None:
        for [name] in self.connection.execute("select table_name from duckdb_tables()").fetchall():
            self.connection.execute(f"drop table {name}")

    def frame(self, select: str, **values: Any) -> pl.DataFrame:
        return self.connection.sql(select, params=self._named_in(select, values)).pl()

    def frames(self, select: str, rows: int) -> Iterator[pl.DataFrame]:
        """The result in pieces of so many rows, while DuckDB goes on with the next. The first is empty."""
        self.connection.execute("set streaming_buffer_size = '64MB'")
        try:
            batches = self.connection.sql(select, params=self._named_in(select, {})).to_arrow_reader(rows)
            yield pl.DataFrame(batches.schema.empty_table())
            yield from map(pl.DataFrame, batches)
        except OSError as error:
            # Arrow passes on only the text of DuckDB's error.
            raise (duckdb.OutOfMemoryException if "Out of Memory" in str(error) else duckdb.Error)(str(error)) from None

    def beside(self) -> "Database":
        """A second connection, for queries while this one streams."""
        return Database(self.connection.cursor(), self.values)

    def row(self, select: str, **values: Any) -> dict[str, Any]:
        result = self.execute(select, **values)
        return dict(zip([column[0] for column in result.description], result.fetchall()[0], strict=True))

    def write(self, path: Path, select: str, options: str = FAST_PARQUET, **values: Any) -> int:
        """Writes a query's rows to `path` and returns their number."""
        path.parent.mkdir(parents=True, exist_ok=True)
        return self.execute(f"copy ({select}\n) to $target ({options})", target=str(path), **values).fetchall()[0][0]

    def write_wide(self, path: Path, select: str) -> int:
        """Like `write`, for a bounded number of rows. With hundreds of columns, Arrow's format costs far less."""
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = self.connection.sql(select, params=self._named_in(select, {})).to_arrow_table()
        with pa.ipc.new_file(path, rows.schema) as file:
            file.write_table(rows)
        return len(rows)

    def view_wide(self, name: str, files: Iterable[Path]) -> None:
        """Names files that `write_wide` wrote."""
        tables = [pa.ipc.open_file(pa.memory_map(str(path))).read_all() for path in files]
        self.connection.register(name, pa.concat_tables(tables))

    def _named_in(self, sql: str, values: dict[str, Any]) -> dict[str, Any]:
        named = set(re.findall(r"\$([a-z_]\w*)", re.sub(r"(?m)^\s*--.*", "", sql)))
        return {name: value for name, value in (self.values | values).items() if name in named}


def render(template: str, **shape: Any) -> str:
    """The SELECT in sql/<template>.sql."""
    return _TEMPLATES.get_template(f"{template}.sql").render(shape)


def quoted(name: str) -> str:
    """As an identifier, in any dialect."""
    return '"' + name.replace('"', '""') + '"'


def select_rows(sources: Iterable[Rows]) -> str:
    """A view takes no bound values, so the paths are quoted."""
    selects = []
    for files, where in sources:
        paths = "".join("    '" + glob.escape(str(path)).replace("'", "''") + "',\n" for path in files)
        condition = "" if where == "true" else f" where {where}"
        selects.append(f"from read_parquet([\n{paths}], hive_partitioning = false){condition}")
    return "\nunion all\n".join(selects)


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
            # Polars takes text in this form without a copy.
            "arrow_output_version": "1.5",
            "produce_arrow_string_view": True,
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
def staging_version() -> str:
    """Changes with the code and the libraries that stage a log, and so outdates whatever they cached."""
    packages = (PACKAGE / name for name in ("engine", "settings", "reading", "databases", "staging"))
    code = _checksums(SQL / "databases", SQL / "staging", SQL / "rollups", *packages)
    return digest(version("duckdb"), version("polars"), file_digest(PACKAGE / "schema.py"), code)


@cache
def code_version() -> str:
    """Likewise, for all of the SQL and this package."""
    return digest(staging_version(), _checksums(SQL, PACKAGE))


def _checksums(*folders: Path) -> list[str]:
    paths = (path for folder in folders for path in sorted(folder.rglob("*")))
    return [file_digest(path) for path in paths if path.suffix in (".py", ".sql", ".toml")]
