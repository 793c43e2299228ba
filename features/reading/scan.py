"""Reading a table's rows: in place while all is well, and line by line when something is not."""

import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import polars as pl

from features.engine.atomic import UNFINISHED
from features.engine.database import Database
from features.errors import InputError
from features.reading.cells import cell_names, scratch_database
from features.reading.columns import Column
from features.reading.opening import Table, open_table
from features.reading.spelling import TWO_WAY_NUMBER, UnclearNumbers
from features.reading.typed import TypedSelect

Result = TypeVar("Result")
REJECTS = pl.Schema({"line": pl.Int64(), "column": pl.String(), "problem": pl.String(), "row": pl.String()})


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
    with scratch_database() as (database, folder):
        database.execute("set preserve_insertion_order = true")
        frame, rejects = scan(database, table, database.frame, folder, max_bad_rows, numbered=numbered)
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
    if table.more_paths:
        opened = [open_table(path, table.columns, decimal_mark=table.decimal_mark) for path in table.paths]
        frames = [scan(database, one, database.frame, scratch)[0].with_columns(file=n) for n, one in enumerate(opened)]
        database.connection.register("all_files", pl.concat(frames).to_arrow())
        return use("select * from all_files"), REJECTS.to_frame()
    select = TypedSelect(table)
    database.values |= select.values
    types = select.fastest_types()
    if not numbered and (direct := table.cells.direct(types)):
        source, values = direct
        database.values |= values
        try:
            return use(select.sql(source, types, strict=True)), REJECTS.to_frame()
        except duckdb.Error as error:
            # DuckDB stops at a row that it doubts, but only the slower reading below can tell the line and the cause.
            if isinstance(error, duckdb.OutOfMemoryException | duckdb.InterruptException) or "No space" in str(error):
                raise
    with tempfile.TemporaryDirectory(prefix=UNFINISHED, dir=scratch) as folder:
        rejects = _split_off_rejects(database, select, Path(folder), max_bad_rows)
        database.view("good_rows", sorted(Path(folder).iterdir()))
        return use(f"select * {'' if numbered else 'exclude (line)'} from good_rows"), rejects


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


def _split_off_rejects(database: Database, select: TypedSelect, folder: Path, max_bad_rows: int) -> pl.DataFrame:
    """Writes the good rows into `folder`, batch by batch, and returns the others."""
    table, rejects = select.table, REJECTS.to_frame()
    sql = select.sql("batch", table.cells.types, strict=False)
    is_bad = pl.col("fault").is_not_null() | pl.col("bad").is_not_null()
    for number, batch in enumerate(table.cells.batches()):
        database.connection.register("batch", batch.to_arrow())
        typed = database.frame(sql).sort("line")
        typed.filter(~is_bad).drop("fault", "bad").write_parquet(folder / f"{number:08}.parquet", compression="lz4")
        bad = typed.filter(is_bad).select("line", "bad").head(max_bad_rows + 1).join(batch, on="line").sort("line")
        rejects.extend(pl.DataFrame([_explain(table, row) for row in bad.iter_rows(named=True)], REJECTS, orient="row"))
        for row in bad.drop_nulls("bad").filter(pl.col("fault").is_null()).iter_rows(named=True):
            cell = str(row[f"c{table.positions[table.columns[row['bad']].name]}"])
            has_money = any(column.kind == "money" for column in table.columns)
            if has_money and not select.values["decimal_mark"] and re.match(TWO_WAY_NUMBER, cell):
                raise UnclearNumbers(
                    f"{table.path}, line {row['line']}: {cell!r} can be read two ways. "
                    'Under [events], set decimal_mark = "." or decimal_mark = ",".',
                    private=repr(cell),
                )
        refuse(table.path, rejects, max_bad_rows)
    return rejects


def _explain(table: Table, row: dict[str, Any]) -> tuple[int, str | None, str, str]:
    cells = ["" if row[name] is None else str(row[name]) for name in cell_names(len(table.cells.header))]
    text = (table.cells.delimiter or ",").join(cells)
    if row["fault"]:
        return row["line"], None, row["fault"], text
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
