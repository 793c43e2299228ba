"""What `python -m flows.runs` shows and does."""

from pathlib import Path

from features.engine.lock import locked
from features.errors import InputError
from flows.reporting.markdown import markdown
from flows.store.differences import differences, find_run, runs_table
from flows.store.runs import Run, promote, require_intact


def listing(out: Path) -> str:
    return markdown(runs_table(out))


def comparison(out: Path, first: str, second: str) -> str:
    # Only now: scikit-learn takes a second to import.
    from flows.modeling.evaluation.comparison import Comparison, held_out

    a, b = find_run(out, first), find_run(out, second)
    changed = "; ".join(differences(a, b)) or "nothing"
    return f"{Comparison.of(held_out(a), held_out(b))}\nA is {a}.\nB is {b}.\nChanged from A to B: {changed}."


def roll_back(out: Path, name: str) -> str:
    if (run := find_run(out, name)).folder.resolve().parent != (out / Run.PARENT).resolve():
        raise InputError(f"{run.folder} is no run of {out}. Give its own --out.")
    with locked(out):
        promote(out, require_intact(run))
    warning = f" Warning: {run.fault}." if run.fault else ""
    return f"The champion, which scores, is now {run}. The lists change with the next nightly or score run.{warning}"
