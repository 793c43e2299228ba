"""Looks at the input, builds feature tables and makes demo files. None of it starts Prefect."""

import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from features.settings import RECIPES
from features.settings.flags import add_input_flags, checked_settings, plain_errors


def check(flags: dict[str, Any]) -> None:
    """print what the input holds, and write nothing"""
    from features.staging.describe import describe, summarise

    as_json = flags.pop("json")
    summary = summarise(checked_settings(flags))
    print(json.dumps(summary, indent=2, default=str) if as_json else describe(summary))


def build(flags: dict[str, Any]) -> None:
    """write the feature table of the training pairs and the pairs to score"""
    path = flags.pop("to")
    settings = checked_settings(flags)

    from features.table.export import export

    rows, features = export(settings, path)
    print(f"Wrote {rows:,} rows with {features} features to {path}")


def init(flags: dict[str, Any]) -> None:
    """print a TOML for a shop's own file"""
    from features.staging.shop.suggest import suggest

    print(suggest(flags["file"]), end="")


def demo(flags: dict[str, Any]) -> None:
    """generate T-mall-shaped files"""
    from features.demo import write_demo

    write_demo(**{name: value for name, value in flags.items() if value is not None})
    print(f"Wrote generated demo files to {flags['folder']}")


def main(argv: list[str] | None = None) -> None:
    parser = ArgumentParser(prog="repeat-buyers", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(action: Any) -> ArgumentParser:
        added = commands.add_parser(action.__name__, help=action.__doc__, description=action.__doc__)
        added.set_defaults(action=action)
        return added

    add_input_flags(checking := command(check))
    checking.add_argument("--json", action="store_true", help="print JSON")

    add_input_flags(building := command(build))
    building.add_argument("--recipe", choices=RECIPES, help="default: full")
    building.add_argument("--to", type=Path, required=True, metavar="FILE", help="a .parquet or .csv file")
    building.add_argument("--limit", type=int, metavar="N", help="take the first N labelled pairs")

    command(init).add_argument("file", type=Path, metavar="FILE", help="an export of orders or events")

    generating = command(demo)
    generating.add_argument("folder", type=Path, metavar="DIR")
    generating.add_argument("--scale", type=float, metavar="X", help="1 is the real size, 1.9 GB (default: 0.04)")
    generating.add_argument("--seed", type=int, metavar="N", help="default: 0")

    flags = vars(parser.parse_args(argv))
    with plain_errors():
        flags.pop("action")(flags)


if __name__ == "__main__":
    main()
