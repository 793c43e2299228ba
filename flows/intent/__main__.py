"""The command `repeat-buyers intent`. Libraries are imported only once the flags are known to be good."""

import signal
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from features.errors import InputError
from features.settings.flags import command_line, limit_threads, run, takes
from features.settings.loading import load
from flows.intent.settings import IntentSettings, ModelName
from flows.runtime.interrupts import interruptible
from flows.runtime.server import prefect_server

COMMON = ("config", "out", "max_bad_rows", "threads")
VISITS = "visits in the layout of UCI Online Shoppers"


@takes(IntentSettings, *COMMON, "model", "sampler", "prepare", "without", "folds", "test_size", "seed", "promote")
@interruptible()
def train(
    file: Annotated[Path | None, Parameter(help=f"labelled {VISITS} (default: a generated demo)")] = None,
    /,
    **flags: Any,
) -> None:
    """Compare five models on the same held-out visits, and save them."""
    settings = _settings(**flags)

    from flows.intent.layout import LABEL
    from flows.intent.visits import demo_visits, read_visits

    wanted = [*settings.columns, LABEL]
    visits = read_visits(file, wanted, settings.max_bad_rows) if file else demo_visits(wanted, settings.seed)

    from flows.intent.models.comparison import Comparison

    comparison = Comparison(visits.table, settings)

    with prefect_server() as server:
        from flows.intent import flow

        server.run(flow.train, comparison, visits, settings)


@takes(IntentSettings, *COMMON)
def predict(
    file: Annotated[Path | None, Parameter(help=f"{VISITS} (default: standard input)")] = None,
    /,
    *,
    model: Annotated[ModelName | None, Parameter(help="default: the one that training chose")] = None,
    to: Annotated[Path | None, Parameter(help="where the CSV goes (default: standard output)")] = None,
    **flags: Any,
) -> None:
    """Write a probability and a decision for each visit."""
    settings = _settings(**flags)
    if file is None and sys.stdin.isatty():
        raise InputError("There are no visits to score. Name a FILE, or pipe rows to standard input.")

    from flows.intent import use

    usual = signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `| head` is no error
    try:
        use.predict(file or Path("-"), model, to, settings)
        sys.stdout.flush()
    finally:
        signal.signal(signal.SIGPIPE, usual)


@takes(IntentSettings, "config", "out")
def export(
    *,
    model: Annotated[Literal["network", "logistic"], Parameter(help="default: network")] = "network",
    to: Annotated[
        Path | None, Parameter(help="the executable, with FILE.c beside it (default: OUT/export/MODEL)")
    ] = None,
    **flags: Any,
) -> None:
    """Write a model as C source, and compile it."""
    settings = _settings(**flags)

    from flows.intent import use

    use.export(model, to, settings)


def _settings(config: Path | None = None, **flags: Any) -> IntentSettings:
    settings = load(IntentSettings, config, **flags)
    limit_threads(settings.threads)
    return settings


intent = command_line("intent", "Predict whether a single visit ends in a purchase.", train, predict, export)

if __name__ == "__main__":
    run(intent)
