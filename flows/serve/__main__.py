"""Registers the train, score and nightly deployments, and runs them on request and on schedule until stopped."""

from argparse import ArgumentParser
from pathlib import Path

from features.settings.flags import checked_settings, plain_errors


def main(argv: list[str] | None = None) -> None:
    parser = ArgumentParser(prog="repeat-buyers serve", description=__doc__)
    flag = parser.add_argument
    flag("--data", type=Path, metavar="DIR", help="the deployments' default folder of T-mall files")
    flag("--config", type=Path, metavar="FILE", help="their default TOML settings")
    flag("--out", type=Path, metavar="DIR", help="their default output folder")
    flag("--port", type=int, default=4200, help="of the server started when PREFECT_API_URL is not set (default: 4200)")
    flag("--cron", help='when nightly runs (default: "0 2 * * *")')
    flag("--timezone", metavar="ZONE", help="of the schedule, such as Europe/London (default: UTC)")
    flags = vars(parser.parse_args(argv))
    if not 0 < flags["port"] < 2**16:
        parser.error("--port must be from 1 to 65535")
    paths = {name: flags[name] for name in ("data", "config", "out") if flags[name]}
    timing = {name: flags[name] for name in ("cron", "timezone") if flags[name] is not None}
    with plain_errors():
        settings = checked_settings(paths | {"nightly": timing})

        from flows.serve.deployments import serve

        serve(paths, settings.nightly, flags["port"])


if __name__ == "__main__":
    main()
