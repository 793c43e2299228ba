"""What can be done with a saved model: predict, and export. Neither needs Prefect."""

import sys
from collections.abc import Callable
from pathlib import Path

import polars as pl

from features.engine.atomic import atomic_write
from features.engine.overwriting import require_replaceable
from features.engine.progress import stderr
from features.engine.spreadsheet import write_csv
from features.errors import InputError
from features.reading.opening import open_cells
from flows.intent.c_export import c_source, compile_c, compiler, is_exported
from flows.intent.settings import IntentSettings
from flows.intent.store import load_model, serving
from flows.intent.visits import read_visits

ON_THE_DEMO = "It was fitted to the generated demo, and says nothing about real visits."


def predict(source: Path, name: str | None, to: Path | None, settings: IntentSettings) -> None:
    """Writes CSV: the file's own extra columns or else `row`, then `prob` and `decision`."""
    if to:
        require_replaceable(to, [source], _has_columns("prob", "decision"))
    out = serving(settings.out)
    model, is_demo = load_model(out, name)
    visits = read_visits(source, model.preparation.columns, settings.max_bad_rows)
    prob = model.probabilities(visits.table)
    ids = visits.others.drop("prob", "decision", strict=False).to_dict() or {"row": pl.int_range(len(prob), eager=True)}
    scored = pl.DataFrame({**ids, "prob": prob, "decision": (prob >= model.threshold).astype("int8")})

    stderr.print(visits.describe())
    if unseen := [f"{count:,} in {column}" for column, count in model.preparation.unseen(visits.table).items()]:
        stderr.print(f"Rare or unseen categories, taken as blank: {', '.join(unseen)}.")
    if len(visits.rejects):
        require_replaceable(rejects := out / "intent-rejects.csv", [source], _has_columns(*visits.rejects.columns))
        with atomic_write(rejects) as temporary:
            write_csv(visits.rejects, temporary)
        stderr.print(f"The bad rows are in {rejects}.")
    stderr.print(f"Model: {model.name}; decision 1 from prob {model.threshold:.3f}.", *[ON_THE_DEMO] * is_demo)
    if to:
        with atomic_write(to) as temporary:
            write_csv(scored, temporary)
    else:
        write_csv(scored, sys.stdout.buffer)


def export(name: str, to: Path | None, settings: IntentSettings) -> None:
    out = serving(settings.out)
    executable = to or out / "export" / name
    if executable.is_dir():
        raise InputError(f"--to {executable} is a folder. Name the executable, as in {executable / name}.")
    model, is_demo = load_model(out, name)
    source = executable.with_name(f"{executable.name}.c")
    for path in (executable, source):
        require_replaceable(path, [], is_exported)
    with atomic_write(source) as temporary:
        temporary.write_text(c_source(model, is_demo), encoding="utf-8")
    print(f"Wrote {source}.", *[ON_THE_DEMO] * is_demo)
    if command := compiler():
        compile_c(command, source, executable)
        print(f"Compiled {executable}. Give it a CSV file, or rows with their header on standard input.")
    else:
        print(
            f"No C compiler was found, so only the source is there. Build it with: cc -O3 -o {name} {source.name} -lm"
        )


def _has_columns(*last: str) -> Callable[[Path], bool]:
    return lambda path: tuple(open_cells(path, []).header[-len(last) :]) == last
