"""Tries the candidates, chooses one and refits it on all labelled rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from features.errors import InputError
from features.settings import RECIPES, SAMPLERS, Settings
from features.settings.own import ROUNDS
from flows.modeling.evaluation.baselines import try_bgnbd, try_rules
from flows.modeling.evaluation.calibration import Calibration, fit_intercept
from flows.modeling.evaluation.metrics import clearly_better
from flows.modeling.evaluation.study import Study
from flows.modeling.evaluation.trials import Trial, try_candidate
from flows.modeling.forecasts.backtest import judge_forecasts, with_baseline_inputs
from flows.modeling.forecasts.btyd import BgNbd
from flows.modeling.forecasts.forecaster import Forecaster
from flows.modeling.model import Model
from flows.modeling.recipes.ranker import FittedRecipe
from flows.modeling.recipes.trees import check_parameters
from flows.modeling.rows import Rows
from flows.store.models import Candidate
from flows.store.runs import FitFacts

DEFAULT_CANDIDATE = Candidate("full", "none")
# Stricter than 95%, since six rivals each get a chance to be lucky.
CLEAR_MARGIN = 2.5
EXPLAINED_ROWS = 5_000
# `step(title, function, *arguments)` calls the function. A flow makes each call a task.
Step = Callable[..., Any]


@dataclass(frozen=True)
class Training:
    """`metrics` and `predictions` are the tables of a run; `model` is the chosen candidate, ready to score."""

    study: Study
    trials: list[Trial]
    rules: list[Trial]
    # The reason, by candidate.
    skipped: dict[str, str]
    chosen: Trial
    model: Model
    # A shop's forecasts on the held-out rows, beside their baselines.
    forecast_metrics: pl.DataFrame | None = None

    @property
    def facts(self) -> dict[str, FitFacts]:
        return {trial.name: trial.facts for trial in self.trials if trial.facts}

    @property
    def metrics(self) -> pl.DataFrame:
        return pl.concat([trial.metrics for trial in self.trials + self.rules])

    @property
    def predictions(self) -> pl.DataFrame:
        return pl.concat([trial.predictions for trial in self.trials + self.rules])

    def is_beaten_by(self, prob: pl.Series, margin: float = 0.0) -> bool:
        """Whether other scores for the held-out rows have a clearly higher AUC, and by more than `margin`."""
        labels, ours = (self.chosen.predictions[name].to_numpy() for name in ("label", "prob"))
        return clearly_better(labels, prob.to_numpy(), ours, self.chosen.users, margin=margin)


def train(
    study: Study,
    step: Step = lambda title, work, *arguments: work(*arguments),
) -> Training:
    """A candidate that the data cannot support is skipped, unless it was asked for by name or none is left."""
    check_recipes(study.settings)
    candidates, trials, skipped = candidates_of(study.settings), {}, {}
    for candidate in candidates:
        outcome = study.why_unsupported(candidate.recipe) or step(f"Fit {candidate}", _attempt, study, candidate)
        if isinstance(outcome, Trial):
            trials[candidate] = outcome
        else:
            skipped[str(candidate)] = outcome
    if not trials:
        raise InputError(skipped[str(candidates[-1])])
    chosen = _choose(study, trials)
    model = step(f"Refit {chosen} on all labelled rows", _refit, study, chosen, trials[chosen])
    rules, forecast_metrics = (
        step("Try the baselines", _backtest, study, trials[chosen]) if study.is_backtest else ([], None)
    )
    return Training(study, list(trials.values()), rules, skipped, trials[chosen], model, forecast_metrics)


def check_recipes(settings: Settings) -> None:
    for name, recipe in (("classic", settings.classic), ("full", settings.full)):
        if parameters := {key: value for key, value in recipe.xgboost.items() if key != ROUNDS}:
            check_parameters(parameters, f"`xgboost` under [{name}]")


def candidates_of(settings: Settings) -> list[Candidate]:
    """--sampler alone means the classic recipe. Without it, classic tries every sampler and full tries none."""
    recipes = settings.recipe or (("classic",) if settings.sampler else RECIPES)
    return [
        Candidate(recipe, sampler)
        for recipe in dict.fromkeys(recipes)
        for sampler in dict.fromkeys(settings.sampler or (SAMPLERS if recipe == "classic" else ("none",)))
    ]


def _attempt(study: Study, candidate: Candidate) -> Trial | str:
    try:
        return try_candidate(study, candidate)
    except InputError as error:
        if study.settings.sampler:
            raise
        return str(error)


def _choose(study: Study, trials: dict[Candidate, Trial]) -> Candidate:
    """By the first fold's validation rows: those of other folds overlap them, and test rows must choose nothing."""
    rows = study.rows[study.folds[0].validation]
    margins = {candidate: trial.fold_results[0].validation for candidate, trial in trials.items()}
    best = DEFAULT_CANDIDATE if DEFAULT_CANDIDATE in trials else next(iter(trials))
    for rival in trials:
        if clearly_better(rows.labels, margins[rival], margins[best], rows.users, z=CLEAR_MARGIN):
            best = rival
    return best


def _backtest(study: Study, trial: Trial) -> tuple[list[Trial], pl.DataFrame | None]:
    """The baselines, and how the chosen candidate's forecasts would have done at the test's cutoff."""
    if not study.has_forecasts:
        return try_rules(study), None
    [fold], [result] = study.folds, trial.fold_results
    train, test = study.rows[fold.train], study.rows[fold.test]
    forecaster = Forecaster.fit(train, result.calibration.log_odds(result.train), trial.params[0])
    forecasts, bgnbd = forecaster.predict(test, result.calibration.log_odds(result.test)), BgNbd.fit(study.rows)
    figures = judge_forecasts(forecaster, forecasts, with_baseline_inputs(test, train, bgnbd))
    return [*try_rules(study), try_bgnbd(study, bgnbd)], figures


def _refit(study: Study, candidate: Candidate, trial: Trial) -> Model:
    """With the mean of what the folds' validation rows chose."""
    rounds = round(np.mean([params.rounds for params in trial.params]))
    linear_share = float(np.mean([params.linear_share for params in trial.params]))
    params = replace(trial.params[0], rounds=rounds, linear_share=linear_share)
    everyone = np.arange(len(study.rows))
    ranker = study.fit(candidate.recipe, everyone, params).ranker

    chosen = [(one.calibration.slope, one.calibration.intercept, one.threshold) for one in trial.fold_results]
    slope, intercept, threshold = np.mean(chosen, axis=0).tolist()
    calibration, forecaster = Calibration(slope, intercept), None
    if study.is_backtest:
        margins = ranker.margins(study.rows)
        calibration = fit_intercept(study.rows.labels, margins, slope)
        forecaster = Forecaster.fit(study.rows, calibration.log_odds(margins), params) if study.has_forecasts else None
    leading = _leading(ranker, study.fittable(candidate.recipe, everyone)) if isinstance(ranker, FittedRecipe) else {}
    return Model(candidate, ranker, calibration, threshold, leading, forecaster)


def _leading(ranker: FittedRecipe, rows: Rows) -> dict[str, float]:
    """A column that is both a number and a category counts once."""
    names = list(dict.fromkeys(ranker.explained))
    _, added = ranker.explain(rows[rows.evenly_spaced(EXPLAINED_ROWS)], np.equal.outer(names, ranker.explained))
    return dict(sorted(zip(names, np.abs(added).mean(axis=0).tolist(), strict=True), key=lambda size: -size[1]))
