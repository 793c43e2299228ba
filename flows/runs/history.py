"""What `python -m flows.runs` shows and does."""

from contextlib import suppress
from pathlib import Path

import polars as pl

from features.engine.cache import unchanged
from features.engine.lock import locked
from features.errors import InputError
from flows.reporting.markdown import markdown
from flows.store.runs import TRAIN, Run, list_runs, promote, read_champion


def listing(out: Path) -> str:
    runs, champion = _runs(out), None
    # A lost champion is when this list is needed most.
    with suppress(InputError):
        champion = read_champion(out).id
    rows = [
        {"run": run.id, "as_of": run.as_of, "candidate": run.candidate}
        | {figure: run.record["held_out"][figure] for figure in ("auc", "auc_low", "auc_high")}
        | {"champion": "yes" if run.id == champion else ""}
        for run in runs
    ]
    return markdown(pl.DataFrame(rows))


def roll_back(out: Path, name: str) -> str:
    matching = [run for run in _runs(out) if name and run.id.endswith(Path(name).name)]
    if len(matching) != 1:
        raise InputError(f"{len(matching)} runs in {out} match {name!r}. Leave out --promote to list their ids.")
    [run] = matching
    with locked(out):
        model = {name: checksum for name, checksum in run.record["files"].items() if name.startswith("models/")}
        if len(unchanged(run.folder, model)) < len(model):
            raise InputError(f"The model in {run.folder} is damaged. Restore it, or choose another run.")
        promote(out, run)
    return f"The champion, which scores, is now {run}. The lists change with the next nightly or score run."


def _runs(out: Path) -> list[Run]:
    if not (runs := list_runs(out)):
        raise InputError(f"There are no runs in {out}. Check --out, or run `{TRAIN}` first.")
    return runs
