"""Turns a shop's event log into a ranked, explained list of the buyers who will come back."""

from features.__main__ import COMMANDS
from features.settings.flags import command_line, run
from flows.explain.__main__ import explain
from flows.forget.__main__ import forget
from flows.intent.__main__ import intent
from flows.nightly.__main__ import nightly
from flows.runs.__main__ import runs
from flows.score.__main__ import score
from flows.serve.__main__ import serve
from flows.train.__main__ import train


def main(argv: list[str] | None = None) -> None:
    flows = (train, score, explain, nightly, runs, forget, serve, intent)
    run(command_line("repeat-buyers", __doc__, *COMMANDS, *flows), argv)
