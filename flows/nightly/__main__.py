"""Stages new files, checks them, retrains when due, and publishes scores.csv and campaign.csv."""

from argparse import ArgumentParser

from features.settings.flags import add_input_flags, add_scheduler_flag, checked_settings, plain_errors


def main(argv: list[str] | None = None) -> None:
    parser = ArgumentParser(prog="repeat-buyers nightly", description=__doc__)
    add_input_flags(parser)
    add_scheduler_flag(parser)
    flags = vars(parser.parse_args(argv))
    with plain_errors():
        # The files are first looked at inside the flow, so that a bad delivery is a Failed run in Prefect too.
        checked_settings(flags)

        from flows.nightly.flow import nightly

        nightly(**flags)


if __name__ == "__main__":
    main()
