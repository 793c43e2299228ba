"""Checks a user's own SQL aggregate, so that it can stand inside one of our queries."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import duckdb

from features.engine.conditions import SEALED
from features.engine.database import quoted
from features.errors import InputError

_REFUSED = {"SUBQUERY": "a subquery", "WINDOW": "a window", "PARAMETER": "a parameter", "POSITIONAL_REFERENCE": "a #"}
# These give whatever row comes first, unless they are told an order.
_ORDERED = {"first", "last", "any_value", "arbitrary", "list", "array_agg", "string_agg", "listagg", "group_concat"}
_CLOCK = ("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp")
_SAMPLING = ("reservoir_quantile", "approx_quantile", "approx_top_k")


def aggregate_type(sql: str, columns: Mapping[str, str], setting: str) -> str:
    """`double` or `varchar`. Raises unless it is one repeatable aggregate of these typed columns alone."""
    known = f"It is one SQL aggregate over the columns {', '.join(columns)}."
    with duckdb.connect(config=dict(SEALED)) as connection:
        try:
            duckdb.SQLExpression(sql)
            [[tree]] = connection.execute("select json_serialize_sql(?)", [f"select (\n{sql}\n)"]).fetchall()
            if part := next(filter(None, map(_unfit, _nodes(json.loads(tree)))), None):
                raise InputError(f"{setting} has {part}, so it could give another value for the same events. {known}")
            typed = ", ".join(f"{quoted(name)} {kind}" for name, kind in columns.items())
            connection.execute(f"create table events ({typed})")
            # Only an aggregate makes a row of no rows.
            found = connection.sql(f"select (\n{sql}\n) from (from events) as rows")
            kinds, rows = [str(kind) for kind in found.types], found.fetchall()
        except duckdb.Error as error:
            raise InputError(f"{setting} fails: {str(error).splitlines()[0].rstrip('.')}. {known}") from None
    if len(rows) != 1 or len(kinds) != 1:
        raise InputError(f"{setting} is no aggregate, as `count(*)` or `avg(days_ago)` is. {known}")
    if kinds[0] == "VARCHAR":
        return "varchar"
    if not kinds[0].endswith(("INT", "INTEGER", "BOOLEAN", "FLOAT", "DOUBLE")) and not kinds[0].startswith("DECIMAL"):
        raise InputError(f"{setting} gives a {kinds[0]}. Make it a number or text; for a day, take it from `cutoff`.")
    return "double"


def is_keyword(name: str) -> bool:
    """Whether a column could have this name only in quotes."""
    with duckdb.connect() as connection:
        query = "from duckdb_keywords() where keyword_name = ? and keyword_category != 'unreserved'"
        return bool(connection.execute(query, [name]).fetchall())


@contextmanager
def blaming_the_user(setting: str) -> Iterator[None]:
    """For a statement that holds their SQL. DuckDB's message may quote a cell."""
    try:
        yield
    except (duckdb.DataError, duckdb.ProgrammingError, duckdb.NotSupportedError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        cells = re.search(r"""['"].*['"]""", cause)
        raise InputError(
            f"{setting} fails on this log: {cause}. Correct it; try_cast gives a blank instead.",
            cells[0] if cells else cause,
        ) from None


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
    for child in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from _nodes(child)


def _unfit(node: dict[str, Any]) -> str | None:
    kind, function = node.get("class"), str(node.get("function_name")).lower()
    if kind == "STAR":
        return "a * or COLUMNS outside count(*)"
    if kind == "COLUMN_REF" and (name := node["column_names"][-1].lower()) in _CLOCK:
        return f"{name} (use `cutoff` for today)"
    if kind == "FUNCTION" and (function in _unstable_functions() or (function, len(node["arguments"])) == ("age", 1)):
        return f"{function}() (use `cutoff` for today)"
    if kind == "FUNCTION" and function in _SAMPLING:
        return f"{function}()"
    if kind == "FUNCTION" and function in _ORDERED and not node["order_bys"]["orders"]:
        return f"{function}() without an `order by`"
    return _REFUSED.get(str(kind))


@cache
def _unstable_functions() -> set[str]:
    """`+` and the like are unstable only for a time with a zone, which no event has."""
    query = "select function_name from duckdb_functions() group by all having bool_and(stability != 'CONSISTENT')"
    with duckdb.connect() as connection:
        return {"ago", "current_setting", "getvariable", *(name for [name] in connection.sql(query).fetchall())}
