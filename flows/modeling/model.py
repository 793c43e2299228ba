"""A fitted candidate that gives probabilities, and its stored form."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import expit

from features.errors import InputError
from features.settings import Recipe
from flows.modeling.evaluation.calibration import Calibration
from flows.modeling.forecasts.forecaster import Forecaster
from flows.modeling.recipes.classic import Classic
from flows.modeling.recipes.full import Full
from flows.modeling.recipes.ranker import FittedRecipe, Ranker
from flows.modeling.recipes.trees import load_trees, save_trees
from flows.modeling.rows import Rows
from flows.store.models import RETRAIN, Candidate, ModelRecord

NAMED_COLUMNS = 5
RANKERS: dict[Recipe, type[Classic] | type[Full]] = {"classic": Classic, "full": Full}


@dataclass(frozen=True)
class Model:
    candidate: Candidate
    ranker: Ranker
    calibration: Calibration
    threshold: float
    # The features that move its margins most, each with its mean absolute contribution.
    leading: dict[str, float]
    # Only a shop's model has one, and none from format 1.
    forecaster: Forecaster | None = None

    @property
    def features(self) -> tuple[str, ...]:
        """The columns that it reads."""
        return tuple(dict.fromkeys([*self.ranker.features, *(self.forecaster.features if self.forecaster else ())]))

    @property
    def recipe(self) -> FittedRecipe:
        if not isinstance(self.ranker, FittedRecipe):
            raise InputError(
                "A model with estimator= is for comparison. It cannot be saved, since we store no pickles."
            )
        return self.ranker

    def limit_threads(self, threads: int) -> None:
        regressions = self.forecaster.regressions.values() if self.forecaster else ()
        for trees in filter(None, [self.recipe.trees, *(one.margins.trees for one in regressions)]):
            trees.set_param({"nthread": threads})

    def forecast(self, table: pl.DataFrame) -> pl.DataFrame:
        """`prob` for each row, and whichever other forecasts it has."""
        rows = self._rows(table)
        return self._forecast(rows, self.ranker.margins(rows) if len(rows) else np.empty(0))

    def explain(self, table: pl.DataFrame, groups: dict[str, list[str]]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The forecasts, and the log-odds that each named group of features adds to each row's `prob`."""
        rows, marks = self._rows(table), np.array([np.isin(self.recipe.explained, one) for one in groups.values()])
        margins, parts = self.recipe.explain(rows, marks) if len(rows) else (np.empty(0), np.empty((0, len(groups))))
        added = pl.DataFrame(self.calibration.slope * parts, dict.fromkeys(groups, pl.Float32), orient="row")
        return self._forecast(rows, margins), added

    def predict(self, table: pl.DataFrame) -> np.ndarray:
        return self.forecast(table)["prob"].to_numpy()

    def save(self, folder: Path) -> None:
        recipe = self.recipe
        folder.mkdir(parents=True, exist_ok=True)
        save_trees(recipe.trees, folder)
        ModelRecord(
            **asdict(self.candidate),
            calibration=asdict(self.calibration),
            threshold=self.threshold,
            leading=self.leading,
            ranker=recipe.save(folder),
            forecaster=self.forecaster.save(folder) if self.forecaster else None,
        ).write(folder)

    @classmethod
    def load(cls, folder: Path) -> "Model":
        saved = ModelRecord.read(folder)
        try:
            ranker = RANKERS[saved.recipe].load(folder, saved.ranker, load_trees(folder, RETRAIN))
            calibration = Calibration(**saved.calibration)
            forecaster = Forecaster.load(folder, saved.forecaster) if saved.forecaster else None
        except (KeyError, TypeError, FileNotFoundError, pl.exceptions.PolarsError):
            raise InputError(f"The model in {folder} is damaged. Restore it, or run `{RETRAIN}`.") from None
        candidate = Candidate(saved.recipe, saved.sampler)
        return cls(candidate, ranker, calibration, saved.threshold, saved.leading, forecaster)

    def _rows(self, table: pl.DataFrame) -> Rows:
        if missing := [name for name in self.features if name not in table.columns]:
            more = f" and {len(missing) - NAMED_COLUMNS} more" * (len(missing) > NAMED_COLUMNS)
            raise InputError(
                f"The model reads columns that this table lacks: {', '.join(missing[:NAMED_COLUMNS])}{more}. "
                "Add them, or build the table with the input and settings that it was trained with."
            )
        return Rows.of(table)

    def _forecast(self, rows: Rows, margins: np.ndarray) -> pl.DataFrame:
        log_odds = self.calibration.log_odds(margins)
        return self.forecaster.predict(rows, log_odds) if self.forecaster else pl.DataFrame({"prob": expit(log_odds)})
