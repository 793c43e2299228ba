"""`python -m flows.intent train | predict | export`. Libraries are imported only once the flags are known good."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from features.errors import InputError
from features.settings import SAMPLERS
from features.settings.flags import limit_threads, plain_errors
from features.settings.loading import load
from flows.intent.settings import EXPORTABLE, MODELS, PREPARATIONS, IntentSettings


def main(argv: list[str] | None = None) -> None:
    flags = _parser().parse_args(argv)
    with plain_errors():
        names = IntentSettings.model_fields
        settings = load(IntentSettings, flags.config, **{k: v for k, v in vars(flags).items() if k in names})
        limit_threads(settings.threads)
        flags.command(flags, settings)


def _train(flags: Namespace, settings: IntentSettings) -> None:
    from flows.intent.layout import LABEL
    from flows.intent.visits import demo_visits, read_visits

    wanted = [*settings.columns, LABEL]
    path = flags.source
    visits = read_visits(path, wanted, settings.max_bad_rows) if path else demo_visits(wanted, settings.seed)

    from flows.intent.models.comparison import Comparison

    comparison = Comparison(visits.table, settings)

    from flows.intent.flow import train

    train(comparison, visits, settings)


def _predict(flags: Namespace, settings: IntentSettings) -> None:
    if flags.source is None and sys.stdin.isatty():
        raise InputError("There are no visits to score. Name a FILE, or pipe rows to standard input.")
    from flows.intent.use import predict

    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `| head` is no error
    predict(flags.source or Path("-"), flags.name, flags.to, settings)


def _export(flags: Namespace, settings: IntentSettings) -> None:
    from flows.intent.use import export

    export(flags.name, flags.to, settings)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="repeat-buyers intent", description="Will this visit end in a purchase?")
    commands = parser.add_subparsers(required=True, metavar="{train,predict,export}")
    train, predict, export = (
        commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        for name, purpose in {
            "train": "compare five models on the same held-out visits, and save them",
            "predict": "write a probability and a decision for each visit",
            "export": "write a model as C source, and compile it",
        }.items()
    )
    visits = "visits in the layout of UCI Online Shoppers"

    flag = train.add_argument
    flag("source", nargs="?", type=Path, metavar="FILE", help=f"labelled {visits} (default: a generated demo)")
    flag("--model", action="append", choices=MODELS, help="fit only this model; may be repeated")
    flag("--sampler", choices=SAMPLERS, help="balance the training rows (default: none; smote under `selected`)")
    flag("--prepare", choices=PREPARATIONS, help="how columns become inputs (default: whichever validates best)")
    flag("--without", action="append", metavar="COLUMN", help="leave a column out; may be repeated")
    flag("--folds", type=int, metavar="K", help="hold out each of K folds in turn")
    flag("--test-size", type=float, metavar="X", help="the share of visits to hold out (default: 0.1)")
    flag("--seed", type=int, metavar="N", help="seed of the split and the models (default: 0)")
    flag("--promote", action="store_true", default=None, help="let a narrowed run replace the models that predict")

    flag = predict.add_argument
    flag("source", nargs="?", type=Path, metavar="FILE", help=f"{visits} (default: standard input)")
    flag("--model", dest="name", choices=MODELS, help="default: the one that training chose")
    flag("--to", type=Path, metavar="FILE", help="where the CSV goes (default: standard output)")

    flag = export.add_argument
    flag("--model", dest="name", choices=EXPORTABLE, default=EXPORTABLE[0], help="default: %(default)s")
    flag("--to", type=Path, metavar="FILE", help="the executable, with FILE.c beside it (default: OUT/export/MODEL)")

    for command in (train, predict):
        command.add_argument("--max-bad-rows", type=int, metavar="N", help="set aside up to N malformed rows")
        command.add_argument("--threads", type=int, metavar="N", help="threads to use (default: all)")
    for command, action in ((train, _train), (predict, _predict), (export, _export)):
        command.add_argument("--config", type=Path, metavar="FILE", help="TOML settings; see docs/intent.md")
        command.add_argument("--out", type=Path, metavar="DIR", help="the output folder (default: data/processed)")
        command.set_defaults(command=action)
    return parser


if __name__ == "__main__":
    main()
