"""Commands and flags in a message, in the form that the user types them."""

import re
import shlex
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager

from features.errors import InputError, RunError
from features.settings import RECIPES, SAMPLERS, Settings

FLOWS = ("train", "score", "nightly", "runs", "serve", "explain", "forget", "intent")
# Without these, a suggested command would work on another input or folder.
PLACES = ("--config", "--data", "--out")


def command(name: str, *arguments: object) -> str:
    """`repeat-buyers train`, or `python -m flows.train` if this process was started in that way."""
    module = sys.orig_argv[sys.orig_argv.index("-m") + 1] if "-m" in sys.orig_argv[:-1] else ""
    start = f"repeat-buyers {name}"
    if module.partition(".")[0] in ("flows", "features"):
        start = f"python -m flows.{name}" if name in FLOWS else f"python -m features {name}"
    return f"{start} {shlex.join(map(str, arguments))}".rstrip()


def as_typed(*flags: str) -> list[str]:
    """Those of the flags that this process was given, each with its value."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    for flag in flags:
        parser.add_argument(flag, dest=flag, nargs="?")
    return [word for flag, value in vars(parser.parse_known_args()[0]).items() if value for word in (flag, value)]


def command_here(name: str, *arguments: object) -> str:
    """Likewise, on this process's input and output folder."""
    return command(name, *arguments, *as_typed(*PLACES))


@contextmanager
def flags_as_arguments() -> Iterator[None]:
    """For the functions of a notebook: an error then says `as_of=` where a command's would say --as-of."""
    try:
        yield
    except (InputError, RunError) as error:
        error.args = (_as_arguments(str(error)),)
        if isinstance(error, InputError):
            error.in_full = _as_arguments(error.in_full)
        raise


def _as_arguments(message: str) -> str:
    def argument(found: re.Match[str]) -> str:
        name, value = (found["flag"] or "").replace("-", "_"), found["value"]
        return found[0] if name not in Settings.model_fields else f'{name}="{value}"' if value else f"{name}="

    # A command in backticks is still one.
    choices = "|".join((*RECIPES, *SAMPLERS, r"[\d-]{10}"))
    return re.sub(rf"`[^`]*`|(?<![\w/-])--(?P<flag>[a-z-]+)(?: = (?=\S)| (?P<value>{choices})\b)?", argument, message)
