"""The Prefect flow that compares the models and publishes the run."""

from functools import partial
from pathlib import Path

import polars as pl
from prefect import flow

from features.engine.atomic import remove_unfinished
from features.engine.lock import locked
from features.engine.overwriting import foreign_file
from features.engine.spreadsheet import write_csv
from flows.intent.layout import LEAKY_COLUMN
from flows.intent.models.comparison import Comparison, ComparisonResult
from flows.intent.pages.intent_page import write_intent_page
from flows.intent.pages.intent_tables import describe
from flows.intent.settings import IntentSettings
from flows.intent.store import CURRENT, DEMO, IntentRun, current_run, publish
from flows.intent.visits import Visits
from flows.runtime.steps import Steps, attach, say
from flows.store.records import library_versions


def train(comparison: Comparison, visits: Visits, settings: IntentSettings) -> Path:
    """Runs the flow on input that is already checked, and returns the run's folder."""
    out = settings.out / DEMO if visits.is_demo else settings.out

    # The tables stay in this closure: Prefect would send a flow's arguments to its server.
    @flow(name="intent")
    def compare(settings: IntentSettings) -> Path:
        steps = Steps()
        say(opening := visits.describe())
        for name in settings.models:
            steps(f"Fit {name}", comparison.evaluate, name)
        if comparison.uses_leaky_column:
            steps(f"Fit the best without {LEAKY_COLUMN}", comparison.evaluate_without_leaky_column)
        outcome = steps("Refit on all rows", comparison.finish)
        summary = describe(outcome)
        write = partial(_write, visits, outcome, f"{opening}\n\n{summary}")
        run = _record(visits, outcome, settings).save(
            out, lambda folder: steps("Write the run", write, folder), steps.seconds
        )
        attach("intent-metrics", f"{opening}\n\n{summary}")
        say(f"\n{summary}\n")
        if not publish(out, run):
            say(f"This experiment is in {run.folder}. Repeat it with --promote to have it predict.")
        say(f"Report: {run.folder / 'report.html'}")
        trained_on = ", fitted to the generated demo" if visits.is_demo else ""
        say(f"The model that predicts is {current_run(out).champion}{trained_on}, in {out / CURRENT}.")
        return run.folder

    with locked(out):
        if not IntentRun.may_link(out / CURRENT):
            raise foreign_file(out / CURRENT)
        remove_unfinished(out / IntentRun.PARENT)
        return compare(settings)


def _record(visits: Visits, outcome: ComparisonResult, settings: IntentSettings) -> IntentRun:
    return IntentRun(
        is_demo=visits.is_demo,
        is_experiment=settings.is_experiment,
        champion=outcome.champion,
        models=list(outcome.models),
        settings=settings.model_dump(mode="json"),
        input={"name": visits.name, "fingerprint": visits.fingerprint, **visits.counts},
        columns=visits.summary(),
        split=outcome.split,
        metrics=outcome.metrics.to_dicts(),
        epochs=outcome.epochs,
        versions=library_versions(),
    )


def _write(visits: Visits, outcome: ComparisonResult, text: str, folder: Path) -> None:
    for name, model in outcome.models.items():
        model.save(folder / "models" / name)
    write_csv(outcome.metrics.with_columns(data=pl.lit(visits.name)), folder / "metrics.csv")
    (folder / "metrics.md").write_text(f"# Purchase intent of a visit\n\n{text}\n", encoding="utf-8")
    outcome.predictions.write_parquet(folder / "predictions.parquet", metadata={"data": visits.name})
    if len(visits.rejects):
        write_csv(visits.rejects, folder / "rejects.csv")
    write_intent_page(folder / "report.html", visits, outcome)
