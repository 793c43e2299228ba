"""What `python -m flows.runs` shows and does."""

from pathlib import Path

import polars as pl

from features.engine.lock import locked
from features.errors import InputError
from flows.reporting.markdown import markdown
from flows.store.models import TRAIN
from flows.store.runs import Auc, Run, find_champion, promote, require_intact


def listing(out: Path) -> str:
    runs, champion = _runs(out), find_champion(out)
    rows = [
        {"run": run.id, "as_of": run.as_of, "candidate": str(run.chosen)}
        | run.held_out.model_dump(include=set(Auc.model_fields))
        | {"champion": "yes" if run == champion else ""}
        for run in runs
    ]
    return markdown(pl.DataFrame(rows))


def roll_back(out: Path, name: str) -> str:
    matching = [run for run in _runs(out) if name and run.id.endswith(Path(name).name)]
    if len(matching) != 1:
        raise InputError(f"{len(matching)} runs in {out} match {name!r}. Leave out --promote to list their ids.")
    [run] = matching
    with locked(out):
        promote(out, require_intact(run))
    warning = f" Warning: {run.fault}." if run.fault else ""
    return f"The champion, which scores, is now {run}. The lists change with the next nightly or score run.{warning}"


def _runs(out: Path) -> list[Run]:
    if not (runs := Run.all_in(out)):
        raise InputError(f"There are no runs in {out}. Check --out, or run `{TRAIN}` first.")
    return runs
