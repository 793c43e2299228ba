"""Where finished runs live. `OUT/intent` is a link to the one that predicts."""

import os
from pathlib import Path
from typing import Any

from features.engine.atomic import remove, swap_symlink
from features.errors import InputError
from flows.intent.models.model import VisitModel
from flows.intent.models.scorers import RETRAIN
from flows.store.documents import read_document

CURRENT, RUNS, DEMO = "intent", "intent-runs", "demo"
KEEP_RUNS = 10


def current_run(out: Path) -> dict[str, Any]:
    return read_document(out / CURRENT / "run.json", RETRAIN)


def publish(out: Path, run: Path, is_experiment: bool) -> bool:
    """Makes `run` the one that predicts, unless an experiment would displace production. The caller holds the lock."""
    takes_over = not (is_experiment and _has_production(out))
    if takes_over:
        swap_symlink(out / CURRENT, run)
    for old in sorted((out / RUNS).iterdir())[:-KEEP_RUNS]:
        if old.resolve() not in ((out / CURRENT).resolve(), run.resolve()):
            remove(old)
    return takes_over


def serving(out: Path) -> Path:
    """The output folder whose models serve: the demo's, until there is a real run."""
    return out / DEMO if (out / DEMO / CURRENT).exists() and not os.path.lexists(out / CURRENT) else out


def load_model(out: Path, name: str | None) -> tuple[VisitModel, bool]:
    """The named model or else the champion, and whether it was fitted to the demo."""
    # Resolved once, so that a run published meanwhile cannot mix its files with these.
    folder = (out / CURRENT).resolve()
    run = read_document(folder / "run.json", RETRAIN)
    if name and name not in run["models"]:
        raise InputError(
            f"{out / CURRENT} holds {', '.join(run['models'])}, but no {name}. "
            f"Choose another --model, or run `{RETRAIN}` to fit them all."
        )
    return VisitModel.load(folder / "models" / (name or run["champion"])), run["is_demo"]


def _has_production(out: Path) -> bool:
    try:
        return not current_run(out)["is_experiment"]
    except InputError:
        return False
