"""Turns a shop's event log into a ranked, explained list of the buyers who will come back."""

from argparse import REMAINDER, ArgumentParser, RawDescriptionHelpFormatter
from importlib import import_module
from importlib.metadata import version

FLOWS = {
    "train": "build features, try the candidates and keep a champion",
    "score": "write scores.csv and campaign.csv with the champion",
    "nightly": "stage, check, retrain when due, score and monitor",
    "runs": "list the training runs, or roll the champion back",
    "serve": "register the deployments and run them on schedule",
    "intent": "predict whether a single visit ends in a purchase",
}
FEATURES = {
    "init": "print a TOML for a shop's own file",
    "check": "print what the input holds",
    "build": "write the feature table",
    "demo": "generate T-mall-shaped files",
}


def main(argv: list[str] | None = None) -> None:
    commands = FLOWS | FEATURES
    listing = "commands:\n" + "\n".join(f"  {name:9}{words}" for name, words in commands.items())
    parser = ArgumentParser("repeat-buyers", None, __doc__, listing, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("--version", action="version", version=version("repeat-buyers"))
    parser.add_argument("command", choices=commands, metavar="COMMAND", help="see below; each has its own --help")
    parser.add_argument("rest", nargs=REMAINDER, metavar="...", help="the command's flags")
    given = parser.parse_args(argv)
    if given.command in FEATURES:
        import_module("features.__main__").main([given.command, *given.rest])
    else:
        import_module(f"flows.{given.command}.__main__").main(given.rest)
