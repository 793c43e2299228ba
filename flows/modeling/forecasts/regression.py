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
MOST_ROWS = 40_000
# A chance levels off among the keenest buyers, but their orders do not.
MAX_Z_SCORE = 6.0
# The trees stop by every fifth user, and need so many rows of those to tell when.
FEWEST_STOPPING_ROWS, MOST_ROUNDS, PATIENCE = 100, 50, 5
# One giant order must not set everyone's forecast. The ceiling is a multiple of what all but a few buyers stay under.
CEILING_MULTIPLE, ABOVE_SHARE, FEWEST_ABOVE = 3, 0.002, 3
# A buyer's own response is at least this share of the typical one, since it may be 0.
FLOOR_SHARE = 0.01


@dataclass(frozen=True)
class Margins:
    """Without the level. A `frame` has what the estimation reads, and a `matrix` the standardised inputs."""

    estimation: Estimation
    typical: float
    ceiling: float
    linear: Linear | None = None
    trees: xgb.Booster | None = None

    @classmethod
    def scaled_to(cls, estimation: Estimation, responses: np.ndarray, users: np.ndarray) -> "Margins":
        positive = pl.DataFrame({"response": responses, "user": users}).filter(pl.col("response") > 0)
        if positive.is_empty():
            return cls(estimation, 1.0, 1.0)
        largest = np.sort(positive.group_by("user").max()["response"].to_numpy())[::-1]
        usual = largest[min(max(int(ABOVE_SHARE * len(largest)), FEWEST_ABOVE), len(largest) - 1)]
        return cls(estimation, float(np.median(positive["response"])), CEILING_MULTIPLE * float(usual))

    def __call__(self, frame: pl.DataFrame, matrix: np.ndarray) -> np.ndarray:
        total = np.zeros(len(frame)) if self.estimation.own is None else np.log(self._own(frame))
        if self.linear:
            total += self.linear.margins(matrix, sparse.csr_array((len(matrix), 0)))
        return margins(self.trees, matrix, total) if self.trees else total

    def bounded(self, frame: pl.DataFrame, problem: Problem, *, is_summed: bool = False) -> Problem:
        """No row weighs more than one at the ceiling, and no label lies far above both that and the buyer's own.

        `is_summed` says that each label is a response times its weight.
        """
        if self.estimation.own is None:
            return problem
        own, units = self._own(frame), _values(frame, self.estimation.weight) if is_summed else 1
        labels = np.minimum(problem.labels, units * np.maximum(self.ceiling, CEILING_MULTIPLE * own))
        return replace(problem, labels=labels, weights=problem.weights * np.minimum(self.ceiling / own, 1))

    def _own(self, frame: pl.DataFrame) -> np.ndarray:
        own = _values(frame.with_columns(ceiling=self.ceiling), self.estimation.own)
        return np.nan_to_num(own, nan=self.typical).clip(FLOOR_SHARE * self.typical)


@dataclass(frozen=True)
class Regression:
    margins: Margins
    level: Level

    @classmethod
    def fit(
        cls, estimation: Estimation, rows: Rows, frame: pl.DataFrame, matrix: np.ndarray, params: FitParams
    ) -> "Regression":
        labels = _values(frame, estimation.response)
        if not (is_known := ~np.isnan(labels)).all():
            return cls.fit(estimation, rows[is_known], frame.filter(is_known), matrix[is_known], params)
        model = Margins.scaled_to(estimation, labels, rows.users)
        problem = Problem(estimation.objective, labels, model(frame, matrix), _values(frame, estimation.weight))
        problem = model.bounded(frame, problem)
        problem = replace(problem, weights=problem.weights / problem.shifted(problem.constant()).dispersion())

        some = rows.mostly_recent(MOST_ROWS, params.seed)
        cutoffs, prior_sds = rows[some].cutoffs, np.full(matrix.shape[1], estimation.prior_sd)
        no_groups = sparse.csr_array((len(some), 0))
        linear, levels = Linear.fit_apart_from(cutoffs, matrix[some], no_groups, prior_sds, problem[some], MAX_Z_SCORE)
        model = replace(model, linear=linear)

        is_stopping = rows.users[some] % 5 == 0
        if estimation.trees and FEWEST_STOPPING_ROWS <= is_stopping.sum() < len(some):
            offsets = model(frame[some], matrix[some]) + levels[cutoffs]
            fit, stopping = (
                Batch(matrix[some[at]], problem.labels[some[at]], offsets[at]) for at in (~is_stopping, is_stopping)
            )
            parameters = estimation.trees | params.xgboost | {"max_bin": 128}
            model = replace(model, trees=fit_trees(lambda: [fit], parameters, MOST_ROUNDS, stopping, PATIENCE))

        problem = replace(problem, offsets=model(frame, matrix))
        return cls(model, Level.fit(rows, problem, estimation.sensitivity))

    def save(self, folder: Path, name: str) -> dict[str, Any]:
        model = self.margins
        if model.trees:
            save_trees(model.trees, folder, name)
        stored = {"typical": model.typical, "ceiling": model.ceiling, "has_trees": bool(model.trees)}
        return stored | {"linear": lists(model.linear), "level": self.level.save()}

    @classmethod
    def load(cls, folder: Path, name: str, estimation: Estimation, document: dict[str, Any]) -> "Regression":
        trees = load_trees(folder, RETRAIN, name) if document["has_trees"] else None
        linear = Linear(**arrays(document["linear"]))
        model = Margins(estimation, document["typical"], document["ceiling"], linear, trees)
        return cls(model, Level.load(document["level"]))


def _values(frame: pl.DataFrame, expression: pl.Expr | None) -> np.ndarray:
    return frame.with_columns(value=expression)["value"].cast(pl.Float64).to_numpy()
