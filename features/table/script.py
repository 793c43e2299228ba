"""A build's SQL as a script for DuckDB. The build's own steps write it, by running against a recorder."""

import glob
import re
import textwrap
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from features.cohorts import listed_cohort
from features.engine.database import Database
from features.settings import Settings
from features.table.aggregation import Steps
from features.table.build import plan_for
from features.table.export import staged_cohorts
from features.table.latent import FACTOR_COLUMNS

HEADING = """-- Makes `feature_table` at one cutoff, with the values below. A build repeats this for each cutoff,
-- takes the users a bucket at a time, and passes tables between its jobs as Parquet files."""
NO_FACTORS = """-- A build fills this in Python, by an SVD of the sample. Here cosines are NULL and dot products 0.
select merchant_id, {} from cohort limit 0"""


def sql_script(settings: Settings) -> str:
    with staged_cohorts(settings) as (log, [cohort, *_], recipe, workers):
        log = replace(log, buckets=(sum(log.buckets, ()),))
        # A listed pair carries the number of its bucket, and there is now only one.
        plan = plan_for(settings, log, listed_cohort(settings, log, workers) if cohort.listed else cohort, recipe)
    recorder = Recorder(plan.values)
    steps = Steps(recorder, plan)
    recorder.keep("bucket_features", steps.summarise(0))
    for name in plan.merged:
        steps.merge(name, recorder.skip_factors)
    recorder.keep("feature_table", steps.join(range(1)))
    values = [f"set variable {name} = {_literal(value)};" for name, value in sorted(recorder.bound.items())]
    return "\n\n".join(["\n".join([HEADING, *values]), *recorder.statements])


class Recorder(Database):
    """Notes statements instead of running them. A file that one job writes for another becomes a table."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values
        self.bound: dict[str, Any] = {}
        self.statements: list[str] = []
        self.tables: set[str] = set()

    def view(self, name: str, files: Path | Iterable[Path]) -> None:
        if name not in self.tables:
            paths = "".join(f"    {_literal(path)},\n" for path in ([files] if isinstance(files, Path) else files))
            source = f"read_parquet([\n{paths}], hive_partitioning = false)"
            self.statements.append(f"-- The staged input.\ncreate or replace view {name} as from {source};")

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

    def skip_factors(self, _: Database, sample: str, path: Path) -> None:
        self.keep(f"{path.parent.name}_sample", sample)
        self.write(path, NO_FACTORS.format(", ".join(f"0.0 as {column}" for column in FACTOR_COLUMNS)))


def _wrapped(line: str) -> str:
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return line if "--" in line else textwrap.fill(line, 120, subsequent_indent=indent, break_long_words=False)


def _literal(value: object) -> str:
    if isinstance(value, Path):
        return "'" + glob.escape(str(value)).replace("'", "''") + "'"
    literals = {"NoneType": "null", "date": f"date '{value}'", "float": f"{value}::double"}
    return literals.get(type(value).__name__, str(value))
