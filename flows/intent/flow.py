"""The Prefect flow that compares the models and publishes the run."""

from pathlib import Path

import polars as pl
from prefect import flow

from features.engine.atomic import atomic_write, remove_unfinished
from features.engine.lock import locked
from features.engine.spreadsheet import write_csv
from flows.intent.layout import HINDSIGHT
from flows.intent.models.comparison import Comparison, Outcome
from flows.intent.pages.intent_page import write_intent_page
from flows.intent.pages.intent_tables import describe
from flows.intent.settings import IntentSettings
from flows.intent.store import CURRENT, DEMO, RUNS, current_run, publish
from flows.intent.visits import Visits
from flows.runtime.steps import Steps, attach, say
from flows.store.documents import library_versions, new_id, write_document


def train(comparison: Comparison, visits: Visits, settings: IntentSettings) -> Path:
    """Runs the flow on input that is already checked, and returns the run's folder."""
    out = settings.out / DEMO if visits.is_demo else settings.out

    # The tables stay in this closure: Prefect would send a flow's arguments to its server.
    @flow(name="intent")
    def compare(settings: IntentSettings) -> Path:
        steps, run = Steps(), out / RUNS / new_id()
        say(opening := visits.describe())
        for name in settings.models:
            steps(f"Fit {name}", comparison.enter, name)
        if comparison.uses_hindsight:
            steps(f"Fit the best without {HINDSIGHT}", comparison.enter_without_hindsight)
        outcome = steps("Refit on all rows", comparison.finish)
        summary = describe(outcome)
        steps("Write the run", _write, run, visits, outcome, f"{opening}\n\n{summary}", settings, steps)
        attach("intent-metrics", f"{opening}\n\n{summary}")
        say(f"\n{summary}\n")
        if not publish(out, run, settings.is_experiment):
            say(f"This experiment is in {run}. Repeat it with --promote to have it predict.")
        say(f"Report: {run / 'report.html'}")
        trained_on = ", fitted to the generated demo" if visits.is_demo else ""
        say(f"The model that predicts is {current_run(out)['champion']}{trained_on}, in {out / CURRENT}.")
        return run

    with locked(out):
        remove_unfinished(out / RUNS)
        return compare(settings)


def _write(run: Path, visits: Visits, outcome: Outcome, text: str, settings: IntentSettings, steps: Steps) -> None:
    record = {
        "is_demo": visits.is_demo,
        "is_experiment": settings.is_experiment,
        "champion": outcome.champion,
        "models": list(outcome.models),
        "settings": settings.model_dump(mode="json"),
        "input": {"name": visits.name, "fingerprint": visits.fingerprint, **visits.counts},
        "columns": visits.summary(),
        "split": outcome.split,
        "metrics": outcome.metrics.to_dicts(),
        "epochs": outcome.epochs,
        "versions": library_versions(),
        "seconds": steps.seconds,
    }
    with atomic_write(run) as folder:
        for name, model in outcome.models.items():
            model.save(folder / "models" / name)
        write_csv(outcome.metrics.with_columns(data=pl.lit(visits.name)), folder / "metrics.csv")
        (folder / "metrics.md").write_text(f"# Purchase intent of a visit\n\n{text}\n", encoding="utf-8")
        outcome.predictions.write_parquet(folder / "predictions.parquet", metadata={"data": visits.name})
        if len(visits.rejects):
            write_csv(visits.rejects, folder / "rejects.csv")
        write_intent_page(folder / "report.html", visits, outcome)
        write_document(folder / "run.json", record)
