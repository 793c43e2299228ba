"""Reading a table's rows: in one pass while all is well, and with line numbers when something is not."""

import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from features.engine.atomic import UNFINISHED
from features.engine.database import Database
from features.errors import InputError
from features.reading.cells import REJECTS, Reject, Workspace, cell_names, scratch_database
from features.reading.columns import Column
from features.reading.opening import Table, open_table
from features.reading.source import Source
from features.reading.typed import TypedSelect

Result = TypeVar("Result")


@dataclass(frozen=True)
class Reading:
    """The good rows in file order, and the `rejects`: `line, column, problem, row`."""

    frame: pl.DataFrame
    rejects: pl.DataFrame

    @property
    def counts(self) -> dict[str, int]:
        kept, rejected = self.frame.height, self.rejects.height
        return {"read": kept + rejected, "kept": kept, "rejected": rejected}


def read_table(
    path: Path,
    columns: Sequence[Column],
    *,
    keep_others: bool = False,
    numbered: bool = False,
    max_bad_rows: int = 0,
    encoding: str | None = None,
) -> Reading:
    """The columns, typed, under their `name`. More than `max_bad_rows` unreadable rows are an InputError.

    `keep_others` adds the file's other named columns as text, under their headers. `numbered` adds `line`.
    """
    table = open_table(path, columns, encoding)
    return read_rows(table, keep_others=keep_others, numbered=numbered, max_bad_rows=max_bad_rows)


def read_rows(table: Table, *, keep_others: bool = False, numbered: bool = False, max_bad_rows: int = 0) -> Reading:
    """`read_table`, for a file that is open already."""
    others = _other_headers(table, numbered) if keep_others else {}
    # A header from the file must not reach SQL, so these are read under names of our own.
    aliases = {f"other_{at}": at for at in others.values()}
    extra = tuple(Column(alias, "text", blank_ok=True) for alias in aliases)
    table = replace(table, columns=table.columns + extra, positions=table.positions | aliases)
    with scratch_database() as space:
        frame, rejects = scan(
            space.database, table, space.database.frame, space.folder, max_bad_rows, numbered=numbered
        )
    return Reading(frame.rename(dict(zip(aliases, others, strict=True))), rejects)


def scan(
    database: Database,
    table: Table,
    use: Callable[[str], Result],
    scratch: Path,
    max_bad_rows: int = 0,
    *,
    numbered: bool = False,
) -> tuple[Result, pl.DataFrame]:
    """What `use` returns for a SELECT of the table's good rows, and the rejects. `use` must be safe to run twice."""
    with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=scratch) as folder:
        source = Source(table, Workspace(database, Path(folder)), max_rejects=max_bad_rows + 1)
        if not numbered or table.more_paths:
            # DuckDB stops at a row that it doubts, but only the slower reading below can tell the line and the cause.
            with source.numbering_on_doubt():
                strict = TypedSelect(source).strict()
                # To learn how the file writes its dates or numbers, rows may have been set aside already.
                if not source.is_numbered:
                    return use(strict), REJECTS.to_frame()
        source.number()
        select = TypedSelect(source).judged()
        bad_cells = _bad_cells(source, select)
        rejects = pl.DataFrame(source.misshapen + bad_cells, REJECTS, orient="row").sort("line")
        refuse(table.path, rejects, max_bad_rows)
        good = f"select * exclude (bad{'' if numbered else ', line'}) from ({select})"
        return use(good + " where bad is null" * bool(bad_cells)), rejects


def refuse(path: Path, rejects: pl.DataFrame, max_bad_rows: int) -> None:
    """Raises if there are more rejects than allowed, and names the first one too many."""
    if rejects.height > max_bad_rows:
        line, column, problem, _ = rejects.row(max_bad_rows)
        where = f"{path}, line {line}" + (f", column {column!r}" if column else "")
        allowed = f" That is more than the {max_bad_rows} bad rows allowed." if max_bad_rows else ""
        cell = re.match(r"found (['\"].*['\"]), expected", problem)
        raise InputError(
            f"{where}: {problem}.{allowed} Correct it, or set bad rows aside with --max-bad-rows.",
            private=cell[1] if cell else "",
        )


def _bad_cells(source: Source, select: str) -> list[Reject]:
    database = source.space.database
    first = f"select line, bad from ({select}) where bad is not null order by line limit $count"
    if (bad := database.frame(first, count=source.max_rejects)).is_empty():
        return []
    wanted = f"select line, columns('^c')::varchar from {source.rows()} where line in (select unnest($lines))"
    rows = database.frame(wanted, lines=bad["line"].to_list()).join(bad, on="line")
    return [_explain(source.table, row) for row in rows.iter_rows(named=True)]


def _explain(table: Table, row: dict[str, Any]) -> Reject:
    cells = [row[name] or "" for name in cell_names(len(table.cells.header))]
    text = (table.cells.delimiter or ",").join(cells)
    column = table.columns[row["bad"]]
    at = table.positions[column.name]
    cell = cells[at].strip()
    # Cron mails what a terminal would show.
    found = "an e-mail address" if "@" in cell else repr(cell[:60]) if cell else "an empty cell"
    return row["line"], table.cells.header[at], f"found {found}, expected {column.expectation}", text


def _other_headers(table: Table, numbered: bool) -> dict[str, int]:
    taken = {"", *table.positions, *["line"] * numbered}
    unused = [(header, at) for at, header in enumerate(table.cells.header) if at not in table.positions.values()]
    return {header: at for header, at in unused if header not in taken}
