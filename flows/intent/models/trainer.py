"""Fits, tunes and calibrates one model inside one fold. Nothing here reads the fold's test rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from features.settings import Sampler
from flows.intent.models.learners import LEARNERS, TrainingData, fit_logistic
from flows.intent.models.preparation import Preparation, fit_crossed, fit_logs, fit_raw, fit_selected
from flows.intent.models.scorers import Trees
from flows.intent.models.visit_model import VisitModel
from flows.intent.settings import IntentSettings
from flows.modeling.evaluation.calibration import calibrate
from flows.modeling.evaluation.metrics import auc_interval, best_threshold, clearly_better
from flows.modeling.evaluation.splits import Fold, split_by_group
from flows.modeling.recipes.samplers import resample
from flows.modeling.recipes.trees import Batch

# What `--prepare best` tries, in order of preference.
TRIED = {
    "xgboost": ("logs", "selected"),
    "network": ("logs", "selected"),
    "logistic": ("crossed", "logs", "selected"),
    "bayes": ("selected", "raw", "logs"),
}
INNER_FOLDS = 5
C_GRID = (0.03, 0.3, 3.0)
# With fewer validation rows of a class, there is no telling preparations apart, and too little for SMOTE.
FEWEST_TO_CHOOSE = 5
# Choosing among settings needs no more rows than this, and no more of the rarer class than that.
TRIAL_ROWS, TRIAL_RARE = 20_000, 1_000
# Beyond this many rows, fitting again with a ninth more of them gains nothing.
REFIT_BELOW = 200_000
# SMOTE compares all pairs of the rarer class, so rows are resampled in random blocks with at most this many.
BLOCK_RARE = 10_000


@dataclass(frozen=True)
class Fitted:
    model: VisitModel
    # From before any refit, so these rows were not learnt from.
    validation_prob: np.ndarray
    C: float


@dataclass(frozen=True)
class Trainer:
    """`visits` holds the columns that models may use, in random order: its first rows are a fair sample."""

    visits: pl.DataFrame
    labels: np.ndarray
    settings: IntentSettings

    def sampler(self, preparation: str) -> Sampler:
        return self.settings.sampler or ("smote" if preparation == "selected" else "none")

    def fit_best(self, name: str, fold: Fold) -> Fitted:
        """The model under the preparation that the settings name, or else the one that validates best."""
        if name == "knn":
            return self.fit(name, "raw", fold)
        if self.settings.prepare != "best":
            return self.fit(name, self.settings.prepare, fold)
        if self._rare(fold.validation) < FEWEST_TO_CHOOSE:
            return self.fit(name, next(each for each in TRIED[name] if each != "selected"), fold)
        trial = replace(fold, fit=self._sample(fold.fit), validation=self._sample(fold.validation))
        best = self.choose([self.fit(name, preparation, trial) for preparation in TRIED[name]], trial)
        return best if len(trial.fit) == len(fold.fit) else self.fit(name, best.model.preparation.name, fold)

    def choose(self, rivals: Sequence[Fitted], fold: Fold) -> Fitted:
        """The first, unless a later one is clearly better on the validation rows."""
        best = rivals[0]
        for rival in rivals[1:]:
            if clearly_better(self.labels[fold.validation], rival.validation_prob, best.validation_prob):
                best = rival
        return best

    def fit(self, name: str, method: str, fold: Fold) -> Fitted:
        preparation, data = self._prepare(method, fold.fit, fold.validation)
        if name == "logistic":
            C, labels, margins = self._cross_validate(method, self._sample(fold.fit))
            data = replace(data, C=C)
        scorer = LEARNERS[name](data)
        validation_margins = scorer.margins(data.validation[0])
        if name != "logistic":
            labels, margins = data.validation[1], validation_margins
        calibration = calibrate(labels, margins)
        # A nearest neighbour decides by its label: its threshold lies between its only two probabilities.
        threshold = calibration(np.zeros(1)).item() if name == "knn" else best_threshold(labels, calibration(margins))
        model = VisitModel(name, preparation, scorer, calibration, threshold)
        return Fitted(model, calibration(validation_margins), data.C)

    def refit(self, fitted: Fitted, fold: Fold, rows: np.ndarray) -> VisitModel:
        """Learns again from `rows`, with all that was tuned in `fold`."""
        model = fitted.model
        if model.name == "network":
            # New weights need their own stopping point and calibration, so the validation rows stay aside.
            rows = np.setdiff1d(rows, fold.validation)
        if len(fold.fit) > REFIT_BELOW or len(rows) == len(fold.fit):
            return model
        if model.name == "network":
            return self.fit(model.name, model.preparation.name, replace(fold, fit=rows)).model
        preparation, data = self._prepare(model.preparation.name, rows, fold.validation)
        rounds = model.scorer.booster.num_boosted_rounds() if isinstance(model.scorer, Trees) else None
        scorer = LEARNERS[model.name](replace(data, C=fitted.C, rounds=rounds))
        return replace(model, preparation=preparation, scorer=scorer)

    def _prepare(self, method: str, rows: np.ndarray, validation: np.ndarray) -> tuple[Preparation, TrainingData]:
        visits, labels, seed = self.visits[rows], self.labels[rows], self.settings.seed
        if method == "selected":
            preparation, kept = fit_selected(visits, labels, self.settings.selected)
            visits, labels = visits.filter(kept), labels[kept]
        else:
            preparation = {"raw": fit_raw, "logs": fit_logs, "crossed": fit_crossed}[method](visits)
        matrix, sampler = preparation(visits), self.sampler(method)
        if sampler != "none":
            count = -(-self._rare(rows) // BLOCK_RARE)
            blocks = [resample(sampler, matrix[block::count], labels[block::count], seed) for block in range(count)]
            matrix, labels = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
        watched = Batch(preparation(self.visits[validation]), self.labels[validation])
        return preparation, TrainingData(matrix, labels, watched, seed, self.settings.threads, sampler != "none")

    def _cross_validate(self, method: str, rows: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """Logistic regression's best C, with the labels and their out-of-fold log-odds under it."""
        labels = self.labels[rows]
        margins = {C: np.empty(len(rows)) for C in C_GRID}
        for inner in split_by_group(labels, rows, self.settings.seed, INNER_FOLDS):
            _, data = self._prepare(method, rows[inner.train], rows[inner.test])
            for C in C_GRID:
                scorer = fit_logistic(replace(data, C=C))
                margins[C][inner.test] = scorer.margins(data.validation[0])
        best = max(C_GRID, key=lambda C: auc_interval(labels, margins[C])[0])
        return best, labels, margins[best]

    def _sample(self, rows: np.ndarray) -> np.ndarray:
        return rows[: max(TRIAL_ROWS, len(rows) * TRIAL_RARE // self._rare(rows))]

    def _rare(self, rows: np.ndarray) -> int:
        return int(np.bincount(self.labels[rows], minlength=2).min())
