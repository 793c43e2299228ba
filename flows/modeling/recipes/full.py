"""The full recipe: XGBoost sized to the data, averaged with a linear model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xgboost as xgb
from scipy import sparse
from scipy.special import expit, logit

from features.catalog.drivers import drivers
from features.catalog.encoded import ENCODED
from features.table.own_columns import own_columns
from flows.modeling.recipes.encoding import Encoding
from flows.modeling.recipes.linear import Linear, clipped
from flows.modeling.recipes.model_inputs import Inputs, Standardiser
from flows.modeling.recipes.objectives import Problem, logistic
from flows.modeling.recipes.ranker import Fit, FitParams, arrays, lists
from flows.modeling.recipes.samplers import SYNTHETIC, resample
from flows.modeling.recipes.sizing import LONGEST_PATH, LOOSE, PATIENCE, SHORTEST_PATH, Sizing
from flows.modeling.recipes.trees import Batch, contributions, fit_trees, margins
from flows.modeling.recipes.validation import CLEAR_GAIN, Watched
from flows.modeling.rows import Rows

BINNED_ROWS = 10_000
MOST_LINEAR_ROWS = 300_000
# XGBoost needs under half the memory for rows without blanks, which matters from here on.
MOST_ROWS_WITH_BLANKS = 500_000


@dataclass(frozen=True)
class Full:
    inputs: Inputs
    trees: xgb.Booster
    linear: Linear
    linear_share: float

    @classmethod
    def fit(cls, rows: Rows, params: FitParams, validation: Rows | None = None) -> Fit:
        fills_blanks = params.sampler in SYNTHETIC or len(rows) > MOST_ROWS_WITH_BLANKS
        inputs, members, rates = Inputs.fit(rows, params, fills_blanks=fills_blanks)
        sizing, features = Sizing.of(rows, params.own_xgboost.get("eta")), inputs.features
        # Whoever adds a column has a reason, so it is not shrunk with the hundreds of weak ones.
        is_driver = np.isin(features, [*drivers(params.columns.numbers), *own_columns(list(features))])
        kinds = inputs.encoding.groups["key"].to_list()
        some = rows.evenly_spaced(MOST_LINEAR_ROWS)
        matrix = inputs.matrix(rows[some], rates[some])
        watched = Watched.of(inputs, validation) if validation else None

        def fit_linear(looseness: float, matrix: np.ndarray = matrix) -> tuple[Linear, np.ndarray]:
            prior_sds, problem = sizing.prior_sds(is_driver, kinds, looseness), Problem.of(logistic, rows.labels[some])
            return Linear.fit_apart_from(
                rows.cutoffs[some], matrix[:, : len(features)], members[some], prior_sds, problem
            )

        linear, levels = fit_linear(params.looseness)
        if watched and sizing.may_loosen:
            loose = fit_linear(LOOSE)
            if watched.loss(watched.margins(loose[0])) < watched.loss(watched.margins(linear)) - CLEAR_GAIN:
                (linear, levels), params = loose, replace(params, looseness=LOOSE)

        # A sampler balances the classes, and so the trees start from even odds.
        start = float(logit(rows.labels.mean())) if params.sampler == "none" else 0.0
        batches = partial(_batches, inputs, rows, rates, start + levels[rows.cutoffs], params)
        whole = list(batches(matrix)) if len(matrix) == len(rows) else None
        labels = rows.labels if params.sampler == "none" else np.concatenate([one.labels for one in whole or batches()])
        binned_by = matrix[:: len(matrix) // BINNED_ROWS].copy() if len(matrix) >= 2 * BINNED_ROWS else None
        del matrix, fit_linear
        parameters = sizing.trees | params.own_xgboost | params.xgboost | {"base_score": expit(start)}
        grow = partial(fit_trees, lambda: whole or batches(), parameters, binned_by=binned_by)
        if watched is None:
            trees = grow(params.rounds)
            return Fit(cls(inputs, trees, linear, params.linear_share), params, rows.labels, labels)

        of_linear = watched.margins(linear)
        if params.own_rounds:
            trees = grow(params.own_rounds)
        else:
            longest, patience, shortest = map(sizing.rounds, (LONGEST_PATH, PATIENCE, SHORTEST_PATH))
            trees = grow(longest, watched.batch(start, of_linear), patience, shortest)
        share = watched.linear_share(margins(trees, watched.matrix), of_linear, sizing.linear_share)
        tuned = replace(params, rounds=trees.num_boosted_rounds(), linear_share=share)
        return Fit(cls(inputs, trees, linear, share), tuned, rows.labels, labels)

    @property
    def features(self) -> tuple[str, ...]:
        return self.inputs.columns

    @property
    def explained(self) -> tuple[str, ...]:
        return (
            *self.inputs.features,
            *(ENCODED[key].name if key in ENCODED else key for key in self.inputs.encoding.keys),
        )

    def margins(self, rows: Rows) -> np.ndarray:
        return np.concatenate([self._margins(*self.inputs(rows[span])) for span in rows.spans()])

    def explain(self, rows: Rows, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each split's change in the expected margin goes to its feature. A row's parts add up to its margin."""
        width, sums = len(self.inputs.features), groups.T.astype(np.float32)
        weights, explained = sums[:width] * self.linear.weights.astype(np.float32)[:, None], []
        for span in rows.spans():
            matrix, members = self.inputs(rows[span])
            of_trees = contributions(self.trees, matrix) @ sums
            of_groups = self.inputs.encoding.by_key(members.sqrt(), self.linear.effects)
            of_linear = clipped(matrix[:, :width]) @ weights + of_groups @ sums[width:]
            explained.append((self._margins(matrix, members), self._blend(of_trees, of_linear)))
        return np.concatenate([one for one, _ in explained]), np.concatenate([one for _, one in explained])

    def save(self, folder: Path) -> dict[str, Any]:
        inputs = self.inputs
        inputs.encoding.groups.with_columns(effect=self.linear.effects).write_parquet(folder / "groups.parquet")
        return {
            "features": inputs.features,
            "own_categories": own_columns(inputs.encoding.keys),
            "base_rate": inputs.encoding.base_rate,
            "standardiser": lists(inputs.standardiser),
            "fills_blanks": inputs.fills_blanks,
            "weights": self.linear.weights.tolist(),
            "intercept": self.linear.intercept,
            "linear_share": self.linear_share,
        }

    @classmethod
    def load(cls, folder: Path, document: dict[str, Any], trees: xgb.Booster) -> "Full":
        groups = pl.read_parquet((folder / "groups.parquet").read_bytes())
        encoding = Encoding(groups.drop("effect"), document["base_rate"])
        standardiser = Standardiser(**arrays(document["standardiser"]))
        inputs = Inputs(tuple(document["features"]), encoding, standardiser, document["fills_blanks"])
        linear = Linear(np.array(document["weights"]), groups["effect"].to_numpy(), document["intercept"])
        return cls(inputs, trees, linear, document["linear_share"])

    def _margins(self, matrix: np.ndarray, members: sparse.csr_array) -> np.ndarray:
        linear = self.linear.margins(matrix[:, : len(self.inputs.features)], members)
        return self._blend(margins(self.trees, matrix), linear)

    def _blend(self, of_trees: np.ndarray, of_linear: np.ndarray) -> np.ndarray:
        return (1 - self.linear_share) * of_trees + self.linear_share * of_linear


def _batches(
    inputs: Inputs,
    rows: Rows,
    rates: np.ndarray,
    offsets: np.ndarray,
    params: FitParams,
    whole: np.ndarray | None = None,
) -> Iterator[Batch]:
    """The sampled rows. Those too many to hold `whole` are prepared and sampled batch by batch."""
    for span in rows.strides() if whole is None else [slice(None)]:
        matrix = inputs.matrix(rows[span], rates[span]) if whole is None else whole
        if params.sampler == "none":
            yield Batch(matrix, rows.labels[span], offsets[span])
        else:
            # As a column, a row's offset goes through the sampler with it.
            both = np.column_stack([matrix, offsets[span].astype(np.float32)])
            both, labels = resample(params.sampler, both, rows.labels[span], params.seed)
            yield Batch(both[:, :-1], labels, both[:, -1])
