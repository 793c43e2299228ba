"""What all command lines share: common flags, and how errors become exit statuses."""

import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from features.errors import InputError, RunError


def add_input_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument
    flag("--data", type=Path, metavar="DIR", help="folder of T-mall files (default: data/raw)")
    flag("--config", type=Path, metavar="FILE", help="TOML settings; a shop's own log is mapped there")
    flag("--out", type=Path, metavar="DIR", help="where everything is written (default: data/processed)")
    flag("--as-of", metavar="DATE", help="replay an earlier day, such as 2011-12-08: later events are not seen")
    flag("--max-bad-rows", type=int, metavar="N", help="set aside up to N malformed rows instead of stopping")
    flag("--memory", metavar="SIZE", help="memory for building features, such as 4GB")
    flag("--threads", type=int, metavar="N", help="threads to use (default: all that the machine allows)")


@contextmanager
def plain_errors() -> Iterator[None]:
    """Ends with a message instead of a traceback: status 2 for wrong input, 1 for other known faults."""
    try:
        yield
    except (InputError, RunError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
