"""Scores pairs with the champion, and writes scores.csv and campaign.csv."""

from argparse import ArgumentParser
from pathlib import Path

from features.settings.flags import add_input_flags, add_scheduler_flag, checked_settings, plain_errors


def main(argv: list[str] | None = None) -> None:
    parser = ArgumentParser(prog="repeat-buyers score", description=__doc__)
    add_input_flags(parser)
    add_scheduler_flag(parser)
    parser.add_argument(
        "--pairs", type=Path, metavar="FILE", help="pairs to score (default: T-mall's test file, or the shop's cohort)"
    )
    flags = vars(parser.parse_args(argv))
    with plain_errors():
        settings = checked_settings(flags)

        from flows.score.preflight import preflight

        preflight(settings)

        from flows.score.flow import score

        score(**flags)


if __name__ == "__main__":
    main()
