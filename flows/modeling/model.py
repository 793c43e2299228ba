"""A fitted candidate that gives probabilities, and its stored form."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl

from features.errors import InputError
from features.settings import Recipe
from flows.modeling.evaluation.calibration import Calibration
from flows.modeling.recipes.classic import Classic
from flows.modeling.recipes.full import Full
from flows.modeling.recipes.ranker import Ranker
from flows.modeling.recipes.trees import load_trees, save_trees
from flows.modeling.rows import Rows
from flows.store.models import RETRAIN, Candidate, ModelRecord

RANKERS: dict[Recipe, type[Classic] | type[Full]] = {"classic": Classic, "full": Full}


@dataclass(frozen=True)
class Model:
    candidate: Candidate
    ranker: Ranker
    calibration: Calibration
    threshold: float
    # The features that move its margins most, each with its mean absolute contribution.
    leading: dict[str, float]

    def predict(self, table: pl.DataFrame) -> np.ndarray:
        if missing := [name for name in self.ranker.features if name not in table.columns]:
            raise InputError(
                f"The model reads {len(missing)} features that this input does not give, such as {missing[0]}. "
                f"Use the input and settings that it was trained with, or run `{RETRAIN}`."
            )
        return self.calibration(self.ranker.margins(Rows.of(table))) if len(table) else np.empty(0)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_trees(self.ranker.trees, folder)
        ModelRecord(
            **asdict(self.candidate),
            calibration=asdict(self.calibration),
            threshold=self.threshold,
            leading=self.leading,
            ranker=self.ranker.save(folder),
        ).write(folder)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        saved = ModelRecord.read(folder)
        try:
            ranker = RANKERS[saved.recipe].load(folder, saved.ranker, load_trees(folder, RETRAIN))
            calibration = Calibration(**saved.calibration)
        except (KeyError, TypeError, FileNotFoundError, pl.exceptions.PolarsError):
            raise InputError(f"The model in {folder} is damaged. Restore it, or run `{RETRAIN}`.") from None
        return cls(Candidate(saved.recipe, saved.sampler), ranker, calibration, saved.threshold, saved.leading)
