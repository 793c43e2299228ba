"""Tables of our own in a user's database. Their rows are replaced and they never are, so views and grants stay."""

import hashlib
from dataclasses import dataclass
from datetime import date

import polars as pl
import polars.selectors as cs

from features.databases.connection import Transaction
from features.engine.database import quoted
from features.errors import InputError

# As PostgreSQL spells them. SQLite keeps the spelling.
_TYPES = {pl.String(): "text", pl.Int64(): "bigint", pl.Float64(): "double precision", pl.Date(): "date"}
NAME_BYTES = 63


@dataclass(frozen=True)
class OwnTable:
    transaction: Transaction
    # NAME or SCHEMA.NAME, as the settings have checked it.
    path: str

    def claim(self, rows: pl.DataFrame) -> None:
        """Makes it ready for such rows, and keeps other writers out. It must be absent, or ours."""
        wanted = {name: _TYPES[kind] for name, kind in _plain(rows.clear()).schema.items()}
        found = self.transaction.execute(self._render("columns"), doing=self._doing).to_pylist()
        if not found:
            columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in wanted.items())
            self._execute(f"create table {self._quoted} ({columns}, constraint {self._mark} check (true))")
            return
        if not found[0]["is_marked"]:
            raise InputError(
                f"{self.path} exists in {self.transaction.address}, and we did not make it, so it is left alone. "
                "Choose another `table` under [publish]."
            )
        is_sqlite = self.transaction.address.dialect == "sqlite"
        if not is_sqlite:
            self._execute(f"lock table {self._quoted} in exclusive mode")
        spelt = str.lower if is_sqlite else str
        present = {spelt(column["name"]): column["type"].lower() for column in found}
        for name, kind in wanted.items():
            if spelt(name) not in present:
                self._execute(f"alter table {self._quoted} add column {quoted(name)} {kind}")
            elif present[spelt(name)] != kind:
                raise InputError(
                    f"The column {name} of {self.path} is {present[spelt(name)]}, and now has to be {kind}. "
                    "Alter it, or drop the table."
                )

    def as_of(self) -> date:
        """Of its present rows."""
        latest = self.transaction.execute(f"select max(as_of) from {self._quoted}", doing=self._doing)[0][0].as_py()
        return date.fromisoformat(str(latest)) if latest else date.min

    def replace_rows(self, rows: pl.DataFrame) -> None:
        # Not TRUNCATE, after which a reader's older snapshot would see an empty table.
        self._execute(f"delete from {self._quoted}")
        schema, _, name = self._names
        if len(rows):
            plain = _plain(rows).to_arrow(compat_level=pl.CompatLevel.oldest())
            self.transaction.append(schema or None, name, plain, self._doing)

    def _execute(self, sql: str) -> None:
        self.transaction.execute(sql, doing=self._doing)

    def _render(self, template: str) -> str:
        return self.transaction.render(template, table=self._quoted, name=self._names[2], mark=self._mark)

    @property
    def _names(self) -> tuple[str, str, str]:
        """In lower case, as SQL reads a name without quotes."""
        return self.path.lower().rpartition(".")

    @property
    def _quoted(self) -> str:
        return ".".join(map(quoted, filter(None, self._names[::2])))

    @property
    def _mark(self) -> str:
        """The name of a constraint that says whose it is. A copy under another name is not ours."""
        return f"made_by_repeat_buyers_{hashlib.sha256(self._names[2].encode()).hexdigest()[:8]}"

    @property
    def _doing(self) -> str:
        return f"write {self.path} to"


def _plain(rows: pl.DataFrame) -> pl.DataFrame:
    """In the four types, under names that both databases can hold and tell apart."""
    names: dict[str, str] = {}
    for column in rows.columns:
        name = column.encode()[: NAME_BYTES - 4].decode(errors="ignore")
        forms = (name, *(f"{name}_{number}" for number in range(2, rows.width + 2)))
        names[column] = next(form for form in forms if form.lower() not in map(str.lower, names.values()))
    text = (~(cs.numeric() | cs.date())).cast(pl.String).str.replace_all("\0", "", literal=True)
    return rows.with_columns(cs.integer().cast(pl.Int64), cs.float().cast(pl.Float64), text).rename(names)
