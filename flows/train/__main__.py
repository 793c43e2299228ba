"""Builds features, tries the candidates, writes the metric tables and keeps a champion."""

from argparse import ArgumentParser

from features.settings import RECIPES, SAMPLERS
from features.settings.flags import add_input_flags, add_scheduler_flag, checked_settings, plain_errors


def main(argv: list[str] | None = None) -> None:
    parser = ArgumentParser(prog="repeat-buyers train", description=__doc__)
    add_input_flags(parser)
    add_scheduler_flag(parser)
    flag = parser.add_argument
    flag("--recipe", action="append", choices=RECIPES, help="may be repeated (default: both)")
    flag("--sampler", action="append", choices=SAMPLERS, help="may be repeated; alone, it means the classic recipe")
    flag("--folds", type=int, metavar="K", help="cross-validate instead of holding a fifth of the users out")
    flag("--seed", type=int, metavar="N", help="default: 0")
    flag("--limit", type=int, metavar="N", help="use the first N labelled pairs")
    flag("--promote", action="store_true", default=None, help="let a narrowed run replace the champion")
    flags = vars(parser.parse_args(argv))
    with plain_errors():
        settings = checked_settings(flags)

        from flows.train.preflight import preflight

        preflight(settings)

        from flows.train.flow import train

        train(**flags)


if __name__ == "__main__":
    main()
