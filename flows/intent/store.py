"""The finished runs of visit intent. `OUT/intent` is a link to the one that predicts."""

import os
import re
from pathlib import Path
from typing import Any

from features.engine.cache import checksums
from features.errors import InputError
from flows.intent.models.scorers import RETRAIN
from flows.intent.models.visit_model import VisitModel
from flows.store.records import FolderRecord

CURRENT, DEMO = "intent", "demo"
KEEP_RUNS = 10
USUAL_FILE = re.compile(
    r"metrics\.(csv|md)|predictions\.parquet|rejects\.csv|report\.html"
    r"|models/\w+/(model\.json|weights\.json|trees\.ubj|neighbours\.parquet)"
)


class IntentRun(FolderRecord, frozen=True):
    PARENT, FILE, REMEDY = "intent-runs", "run.json", RETRAIN

    is_experiment: bool
    champion: str
    models: list[str]
    # The rest is there for people, and never read back.
    settings: dict[str, Any]
    input: dict[str, Any]
    columns: list[dict[str, Any]]
    split: dict[str, int]
    metrics: list[dict[str, Any]]
    epochs: list[dict[str, int | float]]
    versions: dict[str, str]

    @property
    def is_published(self) -> bool:
        return not self.is_experiment

    def discard(self) -> None:
        """A run that recorded no checksums wrote its usual files, all at the time of its record."""
        written = (self.folder / self.FILE).stat().st_mtime + 60
        usual = {
            name: checksum
            for name, checksum in ({} if self.files else checksums(self.folder)).items()
            if USUAL_FILE.fullmatch(name) and (self.folder / name).stat().st_mtime <= written
        }
        FolderRecord.discard(self.model_copy(update={"files": self.files or usual}))


def current_run(out: Path) -> IntentRun:
    # Resolved once, so that a run published meanwhile cannot mix its files with these.
    return IntentRun.behind(out / CURRENT) or IntentRun.read(out / CURRENT)


def publish(out: Path, run: IntentRun) -> bool:
    """Makes `run` the one that predicts, unless an experiment would displace production. The caller holds the lock."""
    current = IntentRun.behind(out / CURRENT)
    takes_over = not (run.is_experiment and current and not current.is_experiment)
    if takes_over:
        run.link_from(out / CURRENT)
    for old in IntentRun.all_in(out)[:-KEEP_RUNS]:
        if old.id not in (current_run(out).id, run.id):
            old.discard()
    return takes_over


def serving(out: Path) -> Path:
    """The output folder whose models serve: the demo's, until there is a real run."""
    return out / DEMO if (out / DEMO / CURRENT).exists() and not os.path.lexists(out / CURRENT) else out


def load_model(out: Path, name: str | None) -> tuple[VisitModel, bool]:
    """The named model or else the champion, and whether it was fitted to the demo."""
    run = current_run(out)
    if name and name not in run.models:
        raise InputError(
            f"{out / CURRENT} holds {', '.join(run.models)}, but no {name}. "
            f"Choose another --model, or run `{RETRAIN}` to fit them all."
        )
    return VisitModel.load(run.folder / "models" / (name or run.champion)), run.is_demo
