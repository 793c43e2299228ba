"""A user's scikit-learn classifier in place of a recipe's models, on that recipe's inputs. It is only ever compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone

from features.catalog import CLASSIC
from features.errors import InputError
from features.settings import Recipe
from flows.modeling.recipes.classic import Projection
from flows.modeling.recipes.model_inputs import Inputs
from flows.modeling.recipes.ranker import Fit, FitParams
from flows.modeling.recipes.samplers import resample
from flows.modeling.rows import Rows

# A tree's leaf may be sure, and a margin must be finite.
SUREST = 1e-6


@dataclass(frozen=True)
class Estimated:
    estimator: Any
    features: Sequence[str]
    prepare: Callable[[Rows], np.ndarray]

    @classmethod
    def fit(cls, estimator: Any, recipe: Recipe, rows: Rows, params: FitParams) -> Fit:
        """It gets standardised numbers without blanks, or the classic recipe's components."""
        if recipe == "classic":
            projection = Projection.fit(rows.matrix(CLASSIC), params.components)
            ranker = cls(clone(estimator), CLASSIC, lambda some: projection(some.matrix(CLASSIC)))
            matrix = ranker.prepare(rows)
        else:
            inputs, _, rates = Inputs.fit(rows, params, fills_blanks=True)
            ranker, matrix = (
                cls(clone(estimator), inputs.columns, lambda some: inputs(some)[0]),
                inputs.matrix(rows, rates),
            )
        unseeded = (
            name for name, value in estimator.get_params().items() if name.endswith("random_state") and value is None
        )
        matrix, labels = resample(params.sampler, matrix, rows.labels, params.seed)
        try:
            ranker.estimator.set_params(**dict.fromkeys(unseeded, params.seed)).fit(matrix, labels)
        except ValueError as error:
            raise InputError(
                f"estimator= cannot be fitted: {str(error).rstrip('.')}. It gets standardised numbers, so one that "
                "needs others belongs in a pipeline, as after MinMaxScaler(clip=True)."
            ) from error
        return Fit(ranker, params, rows.labels, labels)

    def margins(self, rows: Rows) -> np.ndarray:
        return np.concatenate([self._margins(self.prepare(rows[span])) for span in rows.spans()])

    def _margins(self, matrix: np.ndarray) -> np.ndarray:
        if hasattr(self.estimator, "decision_function"):
            return np.asarray(self.estimator.decision_function(matrix), float)
        has_prob = hasattr(self.estimator, "predict_proba")
        prob = self.estimator.predict_proba(matrix)[:, 1] if has_prob else self.estimator.predict(matrix)
        return logit(np.clip(np.asarray(prob, float), SUREST, 1 - SUREST))
