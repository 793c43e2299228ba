"""Lists the training runs, or makes an earlier one the champion again."""

from argparse import ArgumentParser
from pathlib import Path

from features.settings.flags import checked_settings, plain_errors


def main(argv: list[str] | None = None) -> None:
    parser = ArgumentParser(prog="repeat-buyers runs", description=__doc__)
    flag = parser.add_argument
    flag("--config", type=Path, metavar="FILE", help="TOML settings, if they name the output folder")
    flag("--out", type=Path, metavar="DIR", help="the output folder (default: data/processed)")
    flag("--promote", dest="run", metavar="RUN", help="make this run the champion; the end of its id is enough")
    flags = vars(parser.parse_args(argv))
    with plain_errors():
        run, out = flags.pop("run"), checked_settings(flags).out

        from flows.runs.history import listing, roll_back

        print(listing(out) if run is None else roll_back(out, run))


if __name__ == "__main__":
    main()
