"""Writes a network or logistic model as one C file, and compiles it."""

import os
import shlex
import shutil
import string
import subprocess
from pathlib import Path

import jinja2

from features.engine.atomic import atomic_write
from features.errors import RunError
from features.reading.words import BLANK, NO, YES
from flows.intent import layout
from flows.intent.models.scorers import Layers
from flows.intent.models.visit_model import VisitModel

FLAG_SPELLINGS = dict.fromkeys(YES, "1") | dict.fromkeys(NO, "0")
SAFE_IN_A_LITERAL = frozenset((string.ascii_letters + string.digits + "_-. ").encode())


def c_source(model: VisitModel, is_demo: bool) -> str:
    assert isinstance(model.scorer, Layers)
    preparation = model.preparation
    levels = [(column, level) for column, each in preparation.levels.items() for level in each]
    inputs = {level: position for position, level in enumerate(levels, len(preparation.terms))}
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "c"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["quoted"] = _quoted
    return templates.get_template("program.c.j2").render(
        model=model,
        preparation=preparation,
        layers=list(zip(model.scorer.weights, model.scorer.biases, strict=True)),
        width=len(preparation.terms) + len(levels),
        spellings={column: _spellings(column, inputs) for column in preparation.levels},
        layout=layout,
        blanks=("", *BLANK),
        is_demo=is_demo,
    )


def is_exported(path: Path) -> bool:
    """Both the source and the program hold this message of the CSV reader."""
    return path.stat().st_size < 50_000_000 and b"a quote opens and is never closed" in path.read_bytes()


def compiler() -> list[str] | None:
    """The command in $CC, or else the system's."""
    commands = [shlex.split(os.environ.get("CC", "")), ["cc"], ["gcc"], ["clang"]]
    return next((command for command in commands if command and shutil.which(command[0])), None)


def compile_c(command: list[str], source: Path, executable: Path) -> None:
    with atomic_write(executable) as temporary:
        done = subprocess.run([*command, "-O3", "-o", temporary, source, "-lm"], capture_output=True, text=True)
        if done.returncode:
            raise RunError(f"{command[0]} could not compile {source}. Set CC to a C99 compiler.\n{done.stderr}")


def _spellings(column: str, inputs: dict[tuple[str, str], int]) -> dict[str, int]:
    """The input that each spelling of a category turns on, or -1 for none."""
    own = {level: level for name, level in inputs if name == column}
    spellings = {"Month": layout.MONTH_SPELLINGS, "Weekend": FLAG_SPELLINGS}.get(column, own)
    return {spelling: inputs.get((column, level), -1) for spelling, level in spellings.items()}


def _quoted(text: str) -> str:
    return '"' + "".join(chr(byte) if byte in SAFE_IN_A_LITERAL else f"\\{byte:03o}" for byte in text.encode()) + '"'
