"""The page of a training run."""

from pathlib import Path

import numpy as np
import polars as pl

from features.staging.log import Log
from flows.modeling.evaluation.baselines import BASELINE_NAMES
from flows.modeling.evaluation.trials import Trial
from flows.modeling.training import Training
from flows.reporting import summary
from flows.reporting.charts import Axis, Chart, chart
from flows.reporting.curves import curves
from flows.reporting.forecasts import forecast_findings, in_whole_units
from flows.reporting.log_charts import activity, click_farming
from flows.reporting.marks import RED, Bars, Line
from flows.reporting.page import TEMPLATES, files_read, in_words, write_page
from flows.store.runs import Run

LEADING = 12


def write_training_page(path: Path, training: Training, record: Run, log: Log) -> None:
    trials = {_title(trial): trial for trial in training.trials + training.rules}
    metrics = pl.concat(
        trial.metrics.select(pl.lit(title).alias("model"), pl.exclude("recipe", "sampler"))
        for title, trial in trials.items()
    )
    # The user wants to see how their own did, however little that is.
    sizes, own = training.model.leading.items(), training.study.settings.own_meanings
    chosen, leading = training.chosen.name, [one for at, one in enumerate(sizes) if at < LEADING or one[0] in own]
    figures = training.forecast_metrics
    write_page(
        path,
        TEMPLATES / "training.html",
        is_demo=record.is_demo,
        record=record,
        chosen=chosen,
        is_backtest=training.study.is_backtest,
        held_out=metrics.filter(split="test").drop("split"),
        trained=metrics.filter(split="train").drop("split"),
        curves=curves({title: trial.predictions for title, trial in trials.items()}, chosen, "repeat buyers"),
        forecasts=None
        if figures is None
        else {"table": in_whole_units(figures), "findings": forecast_findings(figures)},
        leading=[(in_words(name, record), name, size) for name, size in leading if size],
        files=files_read(record.inputs),
        steps=summary.inputs(record) + summary.method(training),
        activity=activity(log),
        click_farming=click_farming(training.study),
        class_counts=summary.class_counts(training).to_dicts(),
        scree=_scree(training),
        loadings=_loadings(training),
    )


def _title(trial: Trial) -> str:
    return BASELINE_NAMES.get(trial.recipe, trial.name).removeprefix("the ")


def _scree(training: Training) -> Chart | None:
    shares = next(filter(None, (facts.variance_explained for facts in training.facts.values())), None)
    if shares is None:
        return None
    numbers = np.arange(1, len(shares) + 1)
    marks = [
        Bars(np.r_[0, numbers] + 0.5, shares, name="each component"),
        Line(numbers, np.cumsum(shares), has_dots=True, name="cumulative", color=RED),
    ]
    x, y = Axis("principal component", "whole", 0.5), Axis("variance explained", "share", 0, 1.04)
    return chart(
        "PCA scree plot",
        x,
        y,
        marks,
        f"The classic recipe keeps the first {training.study.settings.classic.components}.",
    )


def _loadings(training: Training) -> pl.DataFrame | None:
    loadings = next(filter(None, (facts.loadings for facts in training.facts.values())), None)
    if loadings is None:
        return None
    return pl.DataFrame(
        {"feature": name} | {f"component_{number}": value for number, value in enumerate(values, 1)}
        for name, values in loadings.items()
    )
