"""Judges every model on the same held-out rows, and refits each on all rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from flows.intent.layout import LABEL, LEAKY_COLUMN, NUMBERS
from flows.intent.models.scorers import Layers
from flows.intent.models.trainer import Fitted, Trainer
from flows.intent.models.visit_model import VisitModel
from flows.intent.settings import IntentSettings
from flows.modeling.evaluation.metrics import measure
from flows.modeling.evaluation.splits import FEWEST_TEST_POSITIVES, Fold, require_both_classes, split_by_group

# 80/10/10: the validation share is one of the training rows.
TEST_SIZE, VALIDATION_SIZE = 0.1, 1 / 9
PLAIN_THRESHOLD = 0.5


@dataclass(frozen=True)
class ModelResult:
    """One model's showing. `held_out` is `row, model, fold, label, prob, threshold`."""

    title: str
    fits: list[Fitted]
    samplers: list[str]
    held_out: pl.DataFrame

    def metrics(self) -> dict[str, Any]:
        labels, prob, threshold = (self.held_out[name].to_numpy() for name in ("label", "prob", "threshold"))
        return {
            "model": self.title,
            # Each fold chooses for itself.
            "preparation": "/".join(sorted({fit.model.preparation.name for fit in self.fits})),
            "sampler": "/".join(sorted(set(self.samplers))),
            **measure(labels, prob, prob >= threshold),
            "threshold": float(threshold.mean()),
        }

    def at_plain_threshold(self) -> Self:
        held_out = self.held_out.with_columns(threshold=PLAIN_THRESHOLD)
        return replace(self, title=f"{self.title} at {PLAIN_THRESHOLD}", held_out=held_out)


@dataclass(frozen=True)
class ComparisonResult:
    """All that a finished comparison has to show."""

    # One row an entry, with its confusion matrix.
    metrics: pl.DataFrame
    # `row, model, fold, label, prob`, where `row` counts the visits that were read from 0.
    predictions: pl.DataFrame
    # The network's loss and accuracy in the first fold; empty if it did not run.
    epochs: list[dict[str, float]]
    split: dict[str, int]
    champion: str
    models: dict[str, VisitModel]


class Comparison:
    """`evaluate` each model, then `finish`. Labels that cannot be split are refused at once."""

    def __init__(self, visits: pl.DataFrame, settings: IntentSettings) -> None:
        # Sorted before it is shuffled, so that the file's own order changes nothing.
        visits = visits.with_row_index("row").sort(*settings.columns, LABEL, "row")
        visits = visits[np.random.default_rng(settings.seed).permutation(len(visits))]
        self.rows, self.labels = visits["row"].to_numpy(), visits[LABEL].cast(pl.Int8).to_numpy()
        self.trainer = Trainer(visits.select(settings.columns), self.labels, settings)
        self.folds = _split(self.labels, settings)
        self.results: list[ModelResult] = []

    def evaluate(self, name: str) -> None:
        self.results.append(self._fit_and_test(name, name, self.trainer))

    def champion(self) -> str:
        """Chosen on the first fold's validation rows."""
        return self.trainer.choose(list(self._first_fits().values()), self.folds[0]).model.name

    @property
    def uses_leaky_column(self) -> bool:
        numbers = set(self.trainer.visits.columns) & set(NUMBERS)
        return numbers > {LEAKY_COLUMN}

    def evaluate_without_leaky_column(self) -> None:
        name, trainer = self.champion(), replace(self.trainer, visits=self.trainer.visits.drop(LEAKY_COLUMN))
        self.results.append(self._fit_and_test(f"{name} without {LEAKY_COLUMN}", name, trainer))

    def finish(self) -> ComparisonResult:
        fits, first, everything = self._first_fits(), self.folds[0], np.arange(len(self.labels))
        shown = [
            each
            for result in self.results
            for each in ([result, result.at_plain_threshold()] if result.title == "logistic" else [result])
        ]
        scorers = [fit.model.scorer for fit in fits.values()]
        return ComparisonResult(
            metrics=pl.DataFrame([result.metrics() for result in shown]),
            predictions=pl.concat(result.held_out.drop("threshold") for result in self.results),
            epochs=[epoch for scorer in scorers if isinstance(scorer, Layers) for epoch in scorer.epochs],
            split={"folds": len(self.folds), **{part: len(rows) for part, rows in vars(first).items()}},
            champion=self.champion(),
            models={name: self.trainer.refit(fit, first, everything) for name, fit in fits.items()},
        )

    def _first_fits(self) -> dict[str, Fitted]:
        return {result.title: result.fits[0] for result in self.results if result.title in self.trainer.settings.models}

    def _fit_and_test(self, title: str, name: str, trainer: Trainer) -> ModelResult:
        fits, held_out = [trainer.fit_best(name, fold) for fold in self.folds], []
        for number, (fit, fold) in enumerate(zip(fits, self.folds, strict=True)):
            model = trainer.refit(fit, fold, fold.train)
            columns = {
                "row": self.rows[fold.test],
                "model": title,
                "fold": number,
                "label": self.labels[fold.test],
                "prob": model.probabilities(trainer.visits[fold.test]),
                "threshold": model.threshold,
            }
            held_out.append(pl.DataFrame(columns))
        samplers: list[str] = [trainer.sampler(fit.model.preparation.name) for fit in fits]
        return ModelResult(title, fits, samplers, pl.concat(held_out).sort("row"))


def _split(labels: np.ndarray, settings: IntentSettings) -> list[Fold]:
    too_few_to_hold_out = not settings.test_size and labels.sum() * TEST_SIZE < FEWEST_TEST_POSITIVES
    count = settings.folds or (5 if too_few_to_hold_out else None)
    each_alone, test_size = np.arange(len(labels)), settings.test_size or TEST_SIZE
    folds = split_by_group(labels, each_alone, settings.seed, count, test_size, VALIDATION_SIZE)
    require_both_classes(labels, folds)
    return folds
