"""Looks at the input, builds feature tables and makes demo files. None of it starts Prefect."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from features.errors import InputError
from features.settings import Settings
from features.settings.flags import INPUT_FLAGS, checked_settings, command_line, run, takes
from features.settings.hints import command


def init(
    file: Annotated[Path | None, Parameter(help="an export of orders or events")] = None,
    /,
    *,
    database: Annotated[
        str | None, Parameter(help="in its place: an environment variable with a database's URL")
    ] = None,
    query: Annotated[str | None, Parameter(help="the SELECT of the orders there")] = None,
) -> None:
    """Print a TOML for a shop's own file or query."""
    if re.match(r"[\w+]+:/", str(file)) or not (bool(database) == bool(query) != bool(file)):
        raise InputError("Give either a FILE, or --database VARIABLE and --query SQL. The variable holds the URL.")

    from features.staging.shop.suggest import suggest, suggest_for_query

    print(suggest(file) if file else suggest_for_query(database or "", query or ""), end="")


@takes(Settings, *INPUT_FLAGS)
def check(*, as_json: Annotated[bool, Parameter("--json", help="print JSON")] = False, **flags: Any) -> None:
    """Print what the input holds, and write nothing."""
    settings = checked_settings(flags)

    from features.staging.describe import describe, summarise

    summary = summarise(settings)
    print(json.dumps(summary, indent=2, default=str) if as_json else describe(summary))


@takes(Settings, *INPUT_FLAGS, "recipe", "limit")
def build(
    *,
    to: Annotated[Path | None, Parameter(help="a .parquet or .csv file")] = None,
    show_sql: Annotated[bool, Parameter(help="print the SQL instead of running it")] = False,
    **flags: Any,
) -> None:
    """Write the feature table of the training pairs and the pairs to score."""
    if not to and not show_sql:
        raise InputError("Give --to FILE to write the feature table, or --show-sql to print its SQL.")
    settings = checked_settings(flags)

    from features.table.export import export
    from features.table.script import sql_script

    if show_sql:
        print(sql_script(settings))
    elif to:
        rows, features = export(settings, to)
        print(f"Wrote {rows:,} rows with {features} features to {to}")


def demo(
    folder: Path,
    /,
    *,
    shop: Annotated[bool, Parameter(help="a shop's order export and its TOML, in place of T-mall's files")] = False,
    scale: Annotated[float | None, Parameter(help="1 is full size: 1.9 GB, or 1.2 for a shop (default: 0.04)")] = None,
    seed: int = 0,
) -> None:
    """Generate files to try the other commands on."""
    from features.demo import DEMO_SCALE, write_demo

    write_demo(folder, DEMO_SCALE if scale is None else scale, seed, is_shop=shop)
    flag = ("--config", folder / "shop.toml") if shop else ("--data", folder)
    print(f"Wrote generated demo files to {folder}. Try `{command('train', *flag)}`.")


COMMANDS = (init, check, build, demo)

if __name__ == "__main__":
    run(command_line("repeat-buyers", __doc__, *COMMANDS))
