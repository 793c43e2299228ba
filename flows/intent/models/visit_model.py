"""A whole model, from raw visits to calibrated probabilities, and its saved form."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from features.errors import InputError
from flows.intent.models.preparation import ROWS_AT_ONCE, Preparation
from flows.intent.models.scorers import RETRAIN, SCORERS, Scorer
from flows.intent.settings import ModelName
from flows.modeling.evaluation.calibration import Calibration
from flows.store.records import Record


class _Saved(Record, frozen=True):
    FILE, REMEDY = "model.json", RETRAIN

    name: ModelName
    threshold: float
    preparation: Preparation
    calibration: Calibration


@dataclass(frozen=True)
class VisitModel:
    """The decision is "will buy" where the probability is at least `threshold`."""

    name: str
    preparation: Preparation
    scorer: Scorer
    calibration: Calibration
    threshold: float

    def probabilities(self, visits: pl.DataFrame) -> np.ndarray:
        margins = [self.scorer.margins(self.preparation(part)) for part in visits.iter_slices(ROWS_AT_ONCE)]
        return self.calibration(np.concatenate([np.empty(0), *margins]))

    def save(self, folder: Path) -> None:
        _Saved.model_validate(self, from_attributes=True).write(folder)
        self.scorer.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = _Saved.read(folder)
        try:
            scorer = SCORERS[saved.name].load(folder)
        except (OSError, ValueError, pl.exceptions.PolarsError):
            raise InputError(f"The model in {folder} is damaged. Restore it, or run `{RETRAIN}` again.") from None
        return cls(saved.name, saved.preparation, scorer, saved.calibration, saved.threshold)
