"""A whole model, from raw visits to calibrated probabilities, and its saved form."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from features.errors import InputError
from flows.intent.models.preparation import ROWS_AT_ONCE, Preparation
from flows.intent.models.scorers import RETRAIN, SCORERS, Scorer
from flows.modeling.evaluation.calibration import Calibration
from flows.store.documents import read_document, write_document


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
        parts = {"preparation": self.preparation.model_dump(), "calibration": asdict(self.calibration)}
        write_document(folder / "model.json", {"name": self.name, "threshold": self.threshold} | parts)
        self.scorer.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_document(folder / "model.json", RETRAIN)
        try:
            preparation, scorer = Preparation(**saved["preparation"]), SCORERS[saved["name"]].load(folder)
            return cls(saved["name"], preparation, scorer, Calibration(**saved["calibration"]), saved["threshold"])
        except (OSError, KeyError, TypeError, ValueError, pl.exceptions.PolarsError):
            raise InputError(f"The model in {folder} is damaged. Restore it, or run `{RETRAIN}` again.") from None
