"""One training run, from the staged log to its finished folder."""

from pathlib import Path
from typing import Any

from features.cohorts import today, training_cohorts
from features.engine.atomic import atomic_write
from features.engine.cache import checksums
from features.engine.spreadsheet import write_csv
from features.settings import Recipe, Settings
from features.staging.log import Log
from features.table.build import FeatureTable, build_table
from features.table.selection import labelled
from flows.modeling.evaluation.study import Study
from flows.modeling.model import Candidate
from flows.modeling.training import Training, candidates_of, train
from flows.reporting.summary import findings, summary
from flows.reporting.training_page import write_training_page
from flows.runtime.steps import attach, say
from flows.runtime.workspace import Workspace
from flows.store.documents import library_versions, new_id, write_document
from flows.store.runs import Run, model_folder

CLASSIC_NEEDS = {"profile": "age and gender", "category": "categories", "brand": "brands"}


def train_run(workspace: Workspace, log: Log) -> tuple[Run, Training]:
    settings, workers, steps = workspace.settings, workspace.workers, workspace.steps
    candidates = candidates_of(settings)
    recipe: Recipe = "full" if any(candidate.recipe == "full" for candidate in candidates) else "classic"

    cohorts = steps("Choose the cohorts", training_cohorts, settings, log, workers)
    table = steps("Build features", build_table, settings, log, cohorts, recipe, workers)
    study = steps("Split the labelled rows", _study, table, settings, workers.threads)
    training = train(study, candidates, _unsupported(candidates, settings, log), steps)

    folder = settings.out / "runs" / new_id()
    record = _record(workspace, log, table, training)
    text = summary(training, record)
    with atomic_write(folder) as temporary:
        steps("Write the tables", _write, temporary, training, text)
        steps("Write the report", write_training_page, temporary / "report.html", training, record, log)
        write_document(temporary / "run.json", record | {"seconds": steps.seconds, "files": checksums(temporary)})
    say(f"\n{text}")
    attach("metrics", text)
    return Run.read(folder), training


def _study(table: FeatureTable, settings: Settings, threads: int) -> Study:
    return Study.of(labelled(table.scan(), settings.limit), settings, threads)


def _unsupported(candidates: list[Candidate], settings: Settings, log: Log) -> dict[str, str]:
    """The classic recipe is tried on a log without its columns only when it is asked for."""
    lacking = [words for need, words in CLASSIC_NEEDS.items() if need not in log.has]
    if not lacking or settings.recipe or settings.sampler:
        return {}
    reason = f"The classic recipe needs what this input lacks: {', '.join(lacking)}."
    return {str(candidate): reason for candidate in candidates if candidate.recipe == "classic"}


def _record(workspace: Workspace, log: Log, table: FeatureTable, training: Training) -> dict[str, Any]:
    study, all_labelled = training.study, table.scan().select("label").count().collect().item()
    return {
        "is_demo": log.is_demo,
        "as_of": min(today(workspace.settings, log), log.last_day),
        "seen_until": max(one.label_until or one.cutoff for one in table.cohorts),
        "chosen": training.chosen.name,
        "held_out": training.chosen.held_out,
        "findings": findings(training),
        "settings": workspace.settings.model_dump(mode="json"),
        "inputs": log.describe(),
        "versions": library_versions(),
        "cohorts": [{"cutoff": one.cutoff, "label_until": one.label_until} | one.size for one in table.cohorts],
        "rows": {
            "events_after_the_last_cutoff": sum(n for day, _, n in log.daily if day > table.cohorts[0].cutoff),
            "labelled": all_labelled,
            "past_the_limit": all_labelled - len(study.rows),
            "used": len(study.rows),
            "folds": [{part: len(rows) for part, rows in vars(fold).items()} for fold in study.folds],
        },
        "candidates": {trial.name: trial.facts for trial in training.trials},
        "skipped": training.skipped,
    }


def _write(folder: Path, training: Training, text: str) -> None:
    training.model.save(model_folder(folder, training.chosen.name))
    write_csv(training.metrics, folder / "metrics.csv")
    (folder / "metrics.md").write_text(f"# Repeat buyers\n\n{text}", encoding="utf-8")
    training.predictions.write_parquet(folder / "predictions.parquet")
