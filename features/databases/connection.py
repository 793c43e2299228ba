"""One transaction in a user's database. Whatever goes wrong in it becomes a plain error."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa

from features.databases.address import Address
from features.engine.database import render
from features.errors import InputError, RunError

LOCK_SECONDS = 60
_SETUP = {
    ("postgresql", False): ["set transaction isolation level repeatable read, read only"],
    ("postgresql", True): [f"set local lock_timeout = '{LOCK_SECONDS}s'"],
    ("sqlite", False): [f"pragma busy_timeout = {LOCK_SECONDS * 1000}"],
    # Or deleted customers would linger in the file.
    ("sqlite", True): [f"pragma busy_timeout = {LOCK_SECONDS * 1000}", "pragma secure_delete = true"],
}
# The classes of PostgreSQL's errors that a statement's own text causes. They quote no data.
_WRONG_STATEMENT = ("0A", "25", "3F", "42")
_DRIVERS_WORDS = r"(?s)^\w+: |\[(libpq|SQLite)\] |Failed to (connect|prepare query|execute query '.*'): |\. SQLSTATE.*"


@dataclass(frozen=True)
class Transaction:
    address: Address
    connection: Any

    def render(self, template: str, **shape: Any) -> str:
        return render(f"databases/{template}", dialect=self.address.dialect, **shape)

    def execute(self, sql: str, *, doing: str) -> pa.Table:
        """`doing` completes "Cannot ...", in any error."""
        with _explained(self.address, doing), self.connection.cursor() as cursor:
            return cursor.execute(sql).fetch_arrow_table()

    def stream(self, select: str, doing: str) -> Iterator[pa.RecordBatch]:
        with _explained(self.address, doing), self.connection.cursor() as cursor:
            if self.address.dialect == "sqlite":
                cursor.adbc_statement.set_options(**{"adbc.sqlite.query.batch_rows": "100000"})
            yield from cursor.execute(select).fetch_record_batch()

    def append(self, schema: str | None, table: str, rows: pa.Table, doing: str) -> None:
        with _explained(self.address, doing), self.connection.cursor() as cursor:
            cursor.adbc_ingest(table, rows, "append", db_schema_name=schema)


@contextmanager
def transaction(address: Address, *, writes: bool = False) -> Iterator[Transaction]:
    """Commits if it `writes` and the block succeeds. Otherwise all that it reads is one snapshot."""
    try:
        driver = import_module(f"adbc_driver_{address.dialect}.dbapi")
    except ImportError:
        raise InputError('A database needs the optional drivers. Install them: pip install ".[database]"') from None
    with _explained(address, "connect to"):
        connection = driver.connect(address.url or _sqlite_url(address, writes=writes))
    try:
        opened = Transaction(address, connection)
        for statement in _SETUP[address.dialect, writes]:
            opened.execute(statement, doing="connect to")
        yield opened
        if writes:
            with _explained(address, "commit to"):
                connection.commit()
    finally:
        with suppress(driver.Error, RuntimeError):
            connection.close()


def _sqlite_url(address: Address, *, writes: bool) -> str:
    path = Path(address.place)
    # SQLite's driver would only say that it is out of memory.
    if not (path.is_file() or (writes and path.parent.is_dir())):
        raise InputError(f"{address.variable} names {path}, which does not exist. Correct it.")
    return f"file:{quote(str(path))}?mode={'rwc' if writes else 'ro'}"


@contextmanager
def _explained(address: Address, doing: str) -> Iterator[None]:
    from adbc_driver_manager import Error, ProgrammingError

    try:
        yield
        return
    except (Error, OSError, pa.ArrowException) as error:
        line = re.sub(_DRIVERS_WORDS, "", address.without_password(str(error).strip())).partition("\n")[0]
        is_mistake = (getattr(error, "sqlstate", None) or "").startswith(_WRONG_STATEMENT)
        is_mistake |= address.dialect == "sqlite" and isinstance(error, ProgrammingError)
        # An error among the rows comes without its class.
        _, is_refusal, cause = line.rpartition("ERROR:  ")
        cause = " ".join(cause.split()).rstrip(".")
    # Raised out here, so that the driver's error does not travel along as its context.
    message = f"Cannot {doing} {address}: {cause}."
    if doing == "connect to":
        raise RunError(f"{message} Check the server, and the URL and password in {address.variable}.")
    if is_mistake or is_refusal:
        value = "" if is_mistake else "".join(cause.partition('"')[1:])
        raise InputError(f"{message} Nothing was changed. Mend that in the TOML or the database.", private=value)
    raise RunError(f"{message} Nothing was changed. Check the database, and run again.")
