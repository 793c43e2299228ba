"""One candidate, or one simple rule, fitted and judged on a study's folds."""

from dataclasses import dataclass, field, replace
from statistics import fmean

import numpy as np
import polars as pl
from scipy.special import expit

from features.schema import KEYS
from flows.modeling.evaluation.calibration import Calibration, calibrate, fit_intercept
from flows.modeling.evaluation.metrics import best_threshold, measure
from flows.modeling.evaluation.splits import Fold
from flows.modeling.evaluation.study import FEWEST_FITTED, Study
from flows.modeling.forecasts.level import Level
from flows.modeling.recipes.classic import Classic
from flows.modeling.recipes.ranker import FitParams
from flows.modeling.rows import Rows
from flows.store.models import Candidate
from flows.store.runs import Auc, FitFacts

METRICS = (
    *("rows", "positives", "precision", "recall", "f1", "f2", "auc", "auc_low", "auc_high"),
    *("average_precision", "brier", "lift_top10", "threshold"),
)
# From so many rows on, adding the validation rows gains less than a second fit is worth.
REFIT_BELOW = 100_000
# In a backtest they are the most recent, which only a model with so many older cutoffs can do without.
ENOUGH_CUTOFFS = 6
# Unsampled, the full recipe's log-odds are nearly calibrated already. Those of the others can be far off.
SLOPE_PRIOR_SDS, SLOPE_PRIOR_SD = {Candidate("full", "none"): 0.05}, 2.0


@dataclass(frozen=True)
class FoldResult:
    """One fold's margins, and what its validation rows chose."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    calibration: Calibration
    threshold: float
    level: Level | None = None

    def prob(self, margins: np.ndarray, rows: Rows) -> np.ndarray:
        return expit(self.calibration.log_odds(margins) + (self.level(rows) if self.level else 0))


@dataclass(frozen=True)
class Trial:
    recipe: str
    sampler: str
    fold_results: list[FoldResult]
    # Train and test rows of the metric table.
    metrics: pl.DataFrame
    predictions: pl.DataFrame
    # A rule has neither.
    params: list[FitParams] = field(default_factory=list)
    facts: FitFacts | None = None

    @property
    def name(self) -> str:
        return f"{self.recipe}/{self.sampler}"

    @property
    def held_out(self) -> Auc:
        """With the other figures of its test row."""
        return Auc(**self.metrics.row(-1, named=True))

    @property
    def users(self) -> np.ndarray:
        """An integer for the user of each row of `predictions`."""
        return self.predictions["user_id"].rank("dense").to_numpy()


def try_candidate(study: Study, candidate: Candidate) -> Trial:
    params, fold_results, fits = study.fit_params(candidate), [], []
    slope_prior_sd = SLOPE_PRIOR_SDS.get(candidate, SLOPE_PRIOR_SD) if study.estimator is None else SLOPE_PRIOR_SD
    for fold in study.folds:
        fit = study.fit(candidate.recipe, fold.fit, params, study.rows[fold.validation])
        validation = fit.ranker.margins(study.rows[fold.validation])
        if _gains_from_validation_rows(study, fold):
            fit = study.fit(candidate.recipe, fold.train, fit.params)
        train, test = (fit.ranker.margins(study.rows[part]) for part in (fold.train, fold.test))
        fold_results.append(fold_result(study, fold, train, validation, test, slope_prior_sd))
        fits.append(fit)

    first = fits[0]
    facts = FitFacts(
        left_out_of_fitting={why: int(rows.sum()) for why, rows in study.left_out(candidate.recipe).items()},
        classes_before=np.bincount(first.labels).tolist(),
        classes_after=np.bincount(first.sampled_labels).tolist(),
    )
    if isinstance(first.ranker, Classic) and (loadings := first.ranker.projection.loadings) is not None:
        variance = first.ranker.projection.variance_explained.tolist()
        by_feature = dict(zip(first.ranker.features, loadings.tolist(), strict=True))
        facts = facts.model_copy(update={"variance_explained": variance, "loadings": by_feature})
    trial = trial_of(study, candidate.recipe, candidate.sampler, fold_results)
    return replace(trial, params=[fit.params for fit in fits], facts=facts)


def _gains_from_validation_rows(study: Study, fold: Fold) -> bool:
    if not study.is_backtest:
        return len(fold.fit) < REFIT_BELOW
    return len(fold.fit) < FEWEST_FITTED or study.rows[fold.fit].cutoffs.max() + 1 < ENOUGH_CUTOFFS


def fold_result(
    study: Study,
    fold: Fold,
    train: np.ndarray,
    validation: np.ndarray,
    test: np.ndarray,
    slope_prior_sd: float = SLOPE_PRIOR_SD,
) -> FoldResult:
    labels = study.rows.labels[fold.validation]
    calibration = calibrate(labels, validation, slope_prior_sd)
    threshold = best_threshold(labels, calibration(validation))
    if study.is_backtest:
        # The inner model knew a much younger log, so its level says nothing of the refitted model's.
        calibration = fit_intercept(study.rows.labels[fold.train], train, calibration.slope)
    level = Level.of_buying_again(study.rows[fold.train], calibration.log_odds(train)) if study.has_forecasts else None
    return FoldResult(train, validation, test, calibration, threshold, level)


def trial_of(study: Study, recipe: str, sampler: str, fold_results: list[FoldResult]) -> Trial:
    """Test figures pool all folds' held-out rows. Train figures are the folds' mean, since their rows overlap."""
    names = {"recipe": pl.lit(recipe), "sampler": pl.lit(sampler)}
    trained, tested = [], []
    for number, (fold, result) in enumerate(zip(study.folds, fold_results, strict=True)):
        prob = result.prob(result.train, study.rows[fold.train])
        trained.append(
            measure(study.rows.labels[fold.train], prob, prob >= result.threshold, study.rows.users[fold.train])
        )
        held_out = study.rows[fold.test].frame([*KEYS, "label"])
        held_out = held_out.with_columns(**names, fold=number, prob=result.prob(result.test, study.rows[fold.test]))
        tested.append(held_out.with_columns(decision=pl.col("prob") >= result.threshold))

    pooled = pl.concat(tested)
    labels, prob, decisions = (pooled[name].to_numpy() for name in ("label", "prob", "decision"))
    test = measure(labels, prob, decisions, study.rows.users[np.concatenate([fold.test for fold in study.folds])])
    metrics = pl.concat([pl.DataFrame(trained).mean(), pl.DataFrame([test])], how="vertical_relaxed").with_columns(
        pl.col("rows", "positives").round().cast(pl.Int64),
        **names,
        split=pl.Series(["train", "test"]),
        threshold=fmean(result.threshold for result in fold_results),
    )
    predictions = pooled.select(*KEYS, *names, "fold", "label", "prob")
    return Trial(recipe, sampler, fold_results, metrics.select(*names, "split", *METRICS), predictions)
