"""Command lines derived from the settings, and how errors become exit statuses."""

import inspect
import io
import os
import signal
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

from cyclopts import App, CycloptsError, Parameter
from pydantic import ByteSize

from features.errors import exit_status, explained
from features.settings import Settings, load_settings
from features.settings.loading import Section

Command = TypeVar("Command", bound=Callable[..., Any])
INPUT_FLAGS = ("config", "data", "out", "as_of", "max_bad_rows", "memory", "threads")
_CONFIG = "TOML settings, which flags beat"


def takes(section: type[Section], *names: str) -> Callable[[Command], Command]:
    """Spells out a function's `**flags` as these settings, each None unless given.

    Cyclopts derives a command line from the new signature, and Prefect a flow's parameters.
    """
    kinds = get_type_hints(section) | {"config": Path}
    words = {name: field.description for name, field in section.model_fields.items()} | {"config": _CONFIG}

    def decorate(function: Any) -> Any:
        signature = inspect.signature(function)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        added = {name: _annotation(kinds[name], words[name]) for name in names}
        keywords = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=added[name])
            for name in names
        ]
        function.__signature__ = signature.replace(parameters=[*own, *keywords])
        function.__annotations__ |= added
        function.__annotations__.pop("flags", None)
        return function

    return decorate


def _annotation(kind: Any, words: str | None) -> Any:
    """A size is given as text, and one name may stand for a list of them."""
    # Cyclopts would round 1.7 to an integer, where `int` refuses it.
    flag = Parameter(
        help=words, converter=(lambda _, tokens: int(tokens[-1].value)) if int in (kind, *get_args(kind)) else None
    )
    if get_origin(kind) is tuple:
        one: Any = get_args(kind)[0]
        kind, flag = list[one] | one, Parameter(help=words, metavar="NAME...", choices=get_args(one) or None)
    return Annotated[(str if ByteSize in get_args(kind) else kind) | None, flag]


def command_line(name: str, summary: str | None, *commands: Callable[..., None] | App) -> App:
    """A program whose subcommands are functions, named and described as in Python."""
    app = App(
        name,
        summary,
        version=lambda: version("repeat-buyers"),
        help_format="plaintext",
        default_parameter=Parameter(negative=(), show_default=False, allow_repeating=True),
    )
    for command in commands:
        app.command(command)
    return app


def run(app: App, argv: list[str] | None = None) -> None:
    """Ends with a message instead of a traceback: status 2 for wrong input, 1 for other known faults."""
    # A TOML or a CSV that is printed must be UTF-8 whatever the locale, and cron's is often ASCII.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    # While the program loaded, Ctrl-C simply ended it. A command has temporary files to remove first.
    if is_abrupt := signal.getsignal(signal.SIGINT) == signal.SIG_DFL:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        app(argv, print_error=False, exit_on_error=False, result_action="return_none")
    except CycloptsError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        if not (words := explained(error, in_full=True)):
            raise
        print(f"Error: {words}", file=sys.stderr)
        sys.exit(exit_status(error))
    finally:
        if is_abrupt:
            signal.signal(signal.SIGINT, signal.SIG_DFL)


def run_alone(command: Callable[..., None]) -> None:
    """For `python -m flows.train` and the like."""
    run(command_line("repeat-buyers", None, command), [command.__name__, *sys.argv[1:]])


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
