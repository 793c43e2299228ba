"""One training run, from the staged log to its finished folder."""

from dataclasses import asdict
from pathlib import Path

from features.cohorts import today, training_cohorts
from features.cohorts.cutoffs import LogTooShort
from features.engine.spreadsheet import write_csv
from features.errors import InputError
from features.settings import Recipe, Settings
from features.staging.buyers import HANDFUL, count_orders, doubt_of_user_column
from features.staging.log import Log
from features.staging.outline import Outline
from features.table.build import FeatureTable, build_table
from features.table.selection import labelled
from features.table.snapshots import refuse_leaks
from flows.modeling.evaluation.baselines import BASELINE_NAMES
from flows.modeling.evaluation.study import Study
from flows.modeling.training import Training, candidates_of, train
from flows.reporting.summary import findings, summary
from flows.reporting.training_page import write_training_page
from flows.runtime.steps import attach, say
from flows.runtime.workspace import Workspace
from flows.store.records import library_versions
from flows.store.runs import READING_RULES, CohortRecord, RecordedSettings, RowCounts, Run, write_outline

# A rule that leads by less AUC than this is as good as the model, however sure the lead.
RULE_MARGIN = 0.01


def train_run(workspace: Workspace, log: Log) -> tuple[Run, Training]:
    """With a wrong user column there is little to learn from, and any other message would blame the wrong thing."""
    orders = workspace.steps("Count the orders", count_orders, log, workspace.workers)
    if not (doubt := doubt_of_user_column(orders)):
        return _train(workspace, log)
    if orders and orders.customers <= 2 * HANDFUL and "merchant" not in log.has:
        raise InputError(doubt)
    try:
        trained = _train(workspace, log)
    except InputError as error:
        raise InputError(f"{doubt}\n{error}" if isinstance(error, LogTooShort) else doubt) from None
    say(f"Warning: {doubt}")
    return trained


def _train(workspace: Workspace, log: Log) -> tuple[Run, Training]:
    settings, workers, steps = workspace.settings, workspace.workers, workspace.steps
    recipe: Recipe = "full" if any(one.recipe == "full" for one in candidates_of(settings)) else "classic"
    cohorts = steps("Choose the cohorts", training_cohorts, settings, log, workers)
    table = steps("Build features", build_table, settings, log, cohorts, recipe, workers)
    training = train(steps("Split the labelled rows", study_of, table, settings, workers.threads), steps)
    run = _record(settings, log, table, training)
    text = summary(training, run)

    def write_tables(folder: Path) -> None:
        training.model.save(folder / run.model_path)
        write_csv(training.metrics, folder / "metrics.csv")
        if training.forecast_metrics is not None:
            write_csv(training.forecast_metrics, folder / "forecast_metrics.csv")
        (folder / "metrics.md").write_text(f"# Repeat buyers\n\n{text}", encoding="utf-8")
        training.predictions.write_parquet(folder / "predictions.parquet")
        write_outline(folder, Outline.of(log, settings.as_of, workers))

    def fill(folder: Path) -> None:
        steps("Write the tables", write_tables, folder)
        steps("Write the report", write_training_page, folder / "report.html", training, run, log)

    saved = run.save(settings.out, fill, steps.seconds)
    say(text)
    attach("metrics", text)
    return saved, training


def study_of(table: FeatureTable, settings: Settings, threads: int) -> Study:
    refuse_leaks(table.scan(), settings)
    try:
        return Study.of(labelled(table.scan(), settings.limit), settings, threads)
    except InputError as error:
        raise table.cohorts[0].sample.blamed(error) from None


def _record(settings: Settings, log: Log, table: FeatureTable, training: Training) -> Run:
    study, all_labelled = training.study, table.scan().select("label").count().collect().item()
    return Run(
        reading_rules=READING_RULES,
        is_demo=log.is_demo,
        as_of=min(today(settings, log), log.last_day),
        seen_until=max(one.label_until or one.cutoff for one in table.cohorts),
        chosen=training.model.candidate,
        held_out=training.chosen.held_out,
        findings=findings(training),
        settings=RecordedSettings.of(settings),
        inputs=list(log.sources),
        versions=library_versions(),
        cohorts=[
            CohortRecord(cutoff=one.cutoff, label_until=one.label_until, **asdict(one.size) if one.size else {})
            for one in table.cohorts
        ],
        rows=RowCounts(
            events_after_the_last_cutoff=sum(row.events for row in log.daily if row.day > table.cohorts[0].cutoff),
            sampled_share=table.cohorts[0].sample.share,
            labelled=all_labelled,
            past_the_limit=all_labelled - len(study.rows),
            used=len(study.rows),
            folds=[{part: len(rows) for part, rows in vars(fold).items()} for fold in study.folds],
        ),
        candidates=training.facts,
        skipped=training.skipped,
        beaten_by=tuple(
            BASELINE_NAMES[rule.recipe]
            for rule in training.rules
            if training.is_beaten_by(rule.predictions["prob"], RULE_MARGIN)
        ),
    )
