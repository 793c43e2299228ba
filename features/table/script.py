"""A build's SQL as a script for DuckDB. The build's own steps write it, by running against a recorder."""

import re
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from features.engine.database import Database, Rows, select_rows
from features.settings import Settings
from features.staging.rollups import Rollup
from features.table.aggregation import Steps
from features.table.build import plan_for
from features.table.export import staged_cohorts
from features.table.latent import FACTOR_COLUMNS

HEADING = """-- Makes `feature_table` with the values below. A build takes the users a bucket at a time,
-- keeps its roll-ups for the next one, and passes tables between its jobs as files."""
NO_FACTORS = """-- A build fills this in Python, by an SVD of the sample. Here cosines are NULL and dot products 0.
select cutoff, merchant_id, {} from cohort limit 0"""


def sql_script(settings: Settings) -> str:
    with staged_cohorts(settings) as (log, cohorts, recipe, _):
        plan = plan_for(settings, log, tuple(one for one in cohorts if one.listed == cohorts[0].listed), recipe)
    recorder = Recorder(plan.values)
    steps = RecordedSteps(recorder, plan, plan.buckets)
    steps.summarise_everyone()
    steps.keep_members("cohort")
    recorder.keep("bucket_features", steps.summarise_cohort())
    for name in plan.merged:
        steps.merge(name)
    recorder.keep("feature_table", steps.join([]))
    values = [_wrapped(f"set variable {name} = {_literal(value)};") for name, value in sorted(recorder.bound.items())]
    return "\n\n".join(["\n".join([HEADING, *values]), *recorder.statements])


class RecordedSteps(Steps):
    """All buckets at once, with no cache and no Python."""

    def roll_up(self, rollup: Rollup) -> None:
        self.db.keep(rollup.name, rollup.select(self.plan.has))

    def factorise(self, sample: str, path: Path) -> None:
        self.db.keep(f"{path.parent.name}_sample", sample, cutoff=self.plan.cohorts[0].cutoff)
        self.db.write(path, NO_FACTORS.format(", ".join(f"0.0 as {column}" for column in FACTOR_COLUMNS)))


class Recorder(Database):
    """Notes statements instead of running them. A file that one job writes for another becomes a table."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values
        self.bound: dict[str, Any] = {}
        self.statements: list[str] = []
        self.tables: set[str] = set()

    def view_rows(self, name: str, sources: Iterable[Rows]) -> None:
        if name not in self.tables:
            self.tables.add(name)
            self.statements.append(f"-- The staged input.\ncreate or replace view {name} as {select_rows(sources)};")

    def view_wide(self, name: str, files: Iterable[Path]) -> None:
        assert name in self.tables

    def keep(self, name: str, select: str, **values: Any) -> None:
        self.tables.add(name)
        self.bound |= self._named_in(select, values)
        select = re.sub(r"\$(\w+)", r"getvariable('\1')", re.sub(r"(?m)^ +\n", "", select)).replace("(--", "(\n--")
        lines = [_wrapped(line) for line in re.sub(r"\n+(\n\))", r"\1", select).strip().split("\n")]
        start = next(number for number, line in enumerate(lines) if not line.startswith("--"))
        comment = lines[:start] or [f"-- The rows of the {name}."]
        self.statements.append("\n".join([*comment, f"create or replace temp table {name} as", *lines[start:]]) + ";")

    def write(self, path: Path, select: str, options: str = "", **values: Any) -> int:
        if path.parent.name not in self.tables:
            self.keep(path.parent.name, select, **values)
        return 0


def _wrapped(line: str) -> str:
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return line if "--" in line else textwrap.fill(line, 120, subsequent_indent=indent, break_long_words=False)


def _literal(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    literals = {"NoneType": "null", "date": f"date '{value}'", "float": f"{value}::double"}
    return literals.get(type(value).__name__, str(value))
