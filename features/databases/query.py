"""The rows of a user's query, in the types that a Parquet export of it would best have."""

import re
from collections.abc import Generator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, NamedTuple

import pyarrow as pa

from features.databases.connection import Transaction
from features.engine.database import quoted

# What a column is read for. A time in the session's zone falls on the day that the database shows.
Use = Literal["text", "number", "time", "local time"]
# Beside the columns, where changes can be followed: `updated_at` as Unix time, or 0 if it cannot be read.
UPDATED = "seconds of updated_at"
_FRACTIONS = (b"numeric", b"money", b"float4", b"float8")


class Versions(NamedTuple):
    """The columns that tell which orders have changed."""

    order: str
    updated_at: str


@dataclass(frozen=True)
class Query:
    transaction: Transaction
    sql: str
    # For messages, such as "the query of [events]".
    title: str

    @cached_property
    def described(self) -> pa.Schema:
        return self.transaction.execute(f"select * from {self._subquery} as q limit 0", doing=self._doing).schema

    def count(self) -> int:
        return self.transaction.execute(f"select count(*) from {self._subquery} as q", doing=self._doing)[0][0].as_py()

    def has_clock(self, name: str) -> bool:
        """Whether the database can compare this column with a time."""
        return self.transaction.address.dialect == "sqlite" or _is_time(self.described.field(name).type)

    def schema(self, uses: Mapping[str, Use]) -> pa.Schema:
        return pa.schema((name, self._column(name, use)[1]) for name, use in uses.items())

    def rows(
        self,
        uses: Mapping[str, Use],
        versions: Versions | None = None,
        *,
        since: float | None = None,
        limit: int | None = None,
    ) -> Generator[pa.RecordBatch, None, None]:
        """These columns of all rows or, with `since`, of the orders that may have changed from then on."""
        schema = self.schema(uses).append(pa.field(UPDATED, pa.float64())) if versions else self.schema(uses)
        select = self.transaction.render(
            "rows",
            query=self._subquery,
            columns=[self._column(name, use)[0] for name, use in uses.items()],
            versions=versions and Versions(*map(quoted, versions)),
            since=since and datetime.fromtimestamp(since, UTC).isoformat(" ", "seconds"),
            limit=limit,
        )
        for batch in self.transaction.stream(select, self._doing):
            yield batch.rename_columns(schema.names).cast(schema)

    def _column(self, name: str, use: Use) -> tuple[str, pa.DataType]:
        """Its SQL and its type. Arrow would give an enum or a UUID as bytes, and money as cents."""
        column = f"q.{quoted(name)}"
        if self.transaction.address.dialect == "sqlite":
            # Any cell may hold any type, and the driver would take that of the first rows for all.
            # So many decimals cannot be taken for thousands.
            number = f"when 'real' then printf('%.8f', {column})" if use == "number" else ""
            cases = f"when 'null' then '' when 'blob' then lower(hex({column})) {number}"
            return f"case typeof({column}) {cases} else cast({column} as text) end", pa.string()
        field = self.described.field(name)
        kind = (field.metadata or {}).get(b"POSTGRESQL:type")
        if use == "local time" and pa.types.is_timestamp(field.type):
            return f"{column}::timestamp", pa.timestamp("us")
        if use.endswith("time") and _is_time(field.type):
            return column, field.type
        if use == "number" and kind in _FRACTIONS:
            return f"{column}{'' if kind == b'float8' else '::numeric::float8'}", pa.float64()
        if pa.types.is_integer(field.type) and kind != b"money":
            return column, pa.int64()
        return f"{column}::text", pa.string()

    @property
    def _subquery(self) -> str:
        """As it is pasted from a SQL console, with a semicolon or a comment at its end."""
        return "(\n" + re.sub(r";([;\s]|--.*+|/\*[^*]*\*/)*+\Z", "", self.sql) + "\n)"

    @property
    def _doing(self) -> str:
        return f"read {self.title} from"


def _is_time(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)
