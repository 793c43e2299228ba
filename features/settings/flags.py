"""What all command lines share: common flags, and how errors become exit statuses."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from features.errors import InputError, RunError
from features.settings import Settings, load_settings


def add_input_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument
    flag("--data", type=Path, metavar="DIR", help="folder of T-mall files (default: data/raw)")
    flag("--config", type=Path, metavar="FILE", help="TOML settings; a shop's own log is mapped there")
    flag("--out", type=Path, metavar="DIR", help="where everything is written (default: data/processed)")
    flag("--as-of", metavar="DATE", help="replay an earlier day, such as 2011-12-08: later events are not seen")
    flag("--max-bad-rows", type=int, metavar="N", help="set aside up to N malformed rows instead of stopping")
    flag("--memory", metavar="SIZE", help="memory for building features, such as 4GB")
    flag("--threads", type=int, metavar="N", help="threads to use (default: all that the machine allows)")


def add_scheduler_flag(parser: ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on a Dask cluster, such as tcp://127.0.0.1:8786")


def checked_settings(flags: dict[str, Any]) -> Settings:
    settings = load_settings(**flags)
    limit_threads(settings.threads)
    return settings


def limit_threads(threads: int | None) -> None:
    """Call it before importing Polars or NumPy: they size their thread pools as they load."""
    if threads:
        os.environ.update(
            dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), str(threads))
        )


@contextmanager
def plain_errors() -> Iterator[None]:
    """Ends with a message instead of a traceback: status 2 for wrong input, 1 for other known faults."""
    try:
        yield
    except (InputError, RunError, OSError) as error:
        remedy = ". Free some, or move --out." if "No space left" in str(error) else ""
        print(f"Error: {error}{remedy}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
