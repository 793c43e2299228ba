"""One target's model of those who buy again: a linear model, perhaps trees on top, and a level."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xgboost as xgb
from scipy import sparse

from flows.modeling.forecasts.level import Level
from flows.modeling.forecasts.targets import Estimation
from flows.modeling.recipes.linear import Linear
from flows.modeling.recipes.objectives import Problem
from flows.modeling.recipes.ranker import FitParams, arrays, lists
from flows.modeling.recipes.trees import Batch, fit_trees, load_trees, margins, save_trees
from flows.modeling.rows import Rows
from flows.store.models import RETRAIN

# Two dozen coefficients gain nothing from more.
MOST_ROWS = 20_000
# The trees stop by every fifth user, and need so many rows of those to tell when.
FEWEST_STOPPING_ROWS, MOST_ROUNDS, PATIENCE = 100, 50, 5
# So much of the typical response is added to a buyer's own, which may be 0.
TYPICAL_SHARE = 0.1


@dataclass(frozen=True)
class Margins:
    """Without the level. A `frame` has what the estimation reads, and a `matrix` the standardised inputs."""

    estimation: Estimation
    typical: float
    linear: Linear | None = None
    trees: xgb.Booster | None = None

    def __call__(self, frame: pl.DataFrame, matrix: np.ndarray) -> np.ndarray:
        total = np.zeros(len(frame))
        if (own := self.estimation.own) is not None:
            total += np.log(_values(frame, own.fill_null(self.typical).clip(0)) + TYPICAL_SHARE * self.typical)
        if self.linear:
            total += self.linear.margins(matrix, sparse.csr_array((len(matrix), 0)))
        return margins(self.trees, matrix, total) if self.trees else total


@dataclass(frozen=True)
class Regression:
    margins: Margins
    level: Level

    @classmethod
    def fit(
        cls, estimation: Estimation, rows: Rows, frame: pl.DataFrame, matrix: np.ndarray, params: FitParams
    ) -> "Regression":
        labels = _values(frame, estimation.response)
        model = Margins(estimation, float(np.median(labels[labels > 0])) if (labels > 0).any() else 1.0)
        problem = Problem(estimation.objective, labels, model(frame, matrix), _values(frame, estimation.weight))
        problem = replace(problem, weights=problem.weights / problem.shifted(problem.constant()).dispersion())

        some = rows.mostly_recent(MOST_ROWS, params.seed)
        cutoffs, prior_sds = rows[some].cutoffs, np.full(matrix.shape[1], estimation.prior_sd)
        no_groups = sparse.csr_array((len(some), 0))
        linear, levels = Linear.fit_apart_from(cutoffs, matrix[some], no_groups, prior_sds, problem[some])
        model = replace(model, linear=linear)

        is_stopping = rows.users[some] % 5 == 0
        if estimation.trees and FEWEST_STOPPING_ROWS <= is_stopping.sum() < len(some):
            offsets = model(frame[some], matrix[some]) + levels[cutoffs]
            fit, stopping = (
                Batch(matrix[some[at]], labels[some[at]], offsets[at]) for at in (~is_stopping, is_stopping)
            )
            parameters = estimation.trees | params.xgboost | {"max_bin": 128}
            model = replace(model, trees=fit_trees(lambda: [fit], parameters, MOST_ROUNDS, stopping, PATIENCE))

        problem = replace(problem, offsets=model(frame, matrix))
        return cls(model, Level.fit(rows, problem, estimation.sensitivity))

    def save(self, folder: Path, name: str) -> dict[str, Any]:
        model = self.margins
        if model.trees:
            save_trees(model.trees, folder, name)
        stored = {"typical": model.typical, "linear": lists(model.linear), "has_trees": bool(model.trees)}
        return stored | {"level": self.level.save()}

    @classmethod
    def load(cls, folder: Path, name: str, estimation: Estimation, document: dict[str, Any]) -> "Regression":
        trees = load_trees(folder, RETRAIN, name) if document["has_trees"] else None
        model = Margins(estimation, document["typical"], Linear(**arrays(document["linear"])), trees)
        return cls(model, Level.load(document["level"]))


def _values(frame: pl.DataFrame, expression: pl.Expr) -> np.ndarray:
    return frame.with_columns(value=expression.cast(pl.Float64))["value"].to_numpy()
