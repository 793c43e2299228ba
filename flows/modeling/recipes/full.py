"""The full recipe: XGBoost sized to the data, averaged with a linear model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import xgboost as xgb
from xxhash import xxh3_64_intdigest

from features.catalog.drivers import drivers
from features.catalog.encoded import ENCODED
from features.errors import InputError
from flows.modeling.evaluation.metrics import Z_95, clearly_better
from flows.modeling.recipes.encoding import Encoding
from flows.modeling.recipes.linear import Linear, clipped
from flows.modeling.recipes.model_inputs import Inputs, Standardiser
from flows.modeling.recipes.ranker import Fit, FitParams, arrays, lists
from flows.modeling.recipes.samplers import SYNTHETIC, resample
from flows.modeling.recipes.sizing import Sizing
from flows.modeling.recipes.trees import Batch, fit_trees, margins
from flows.modeling.rows import Rows

# A small validation set often stops far too early by chance, and too few rounds cost more than too many.
FEWEST_ROUNDS, PATIENCE = 100, 40
MOST_SCALING_ROWS = 30_000
BINNED_ROWS = 10_000
MOST_LINEAR_ROWS = 300_000
MOST_STOPPING_ROWS = 100_000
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
        encoding = Encoding.fit(rows)
        members = encoding.members(rows)
        rates = encoding.rates_out_of_fold(rows, members, params.seed)
        known = drivers(params.features)
        # Drivers first, so that of two equal columns the driver is kept.
        features = _distinct_features(rows, sorted(params.features, key=lambda name: name not in known))
        few = rows.evenly_spaced(MOST_SCALING_ROWS)
        standardiser = Standardiser.fit(np.hstack([rows[few].matrix(features), rates[few]]))
        inputs = Inputs(
            features, encoding, standardiser, params.sampler in SYNTHETIC or len(rows) > MOST_ROWS_WITH_BLANKS
        )

        sizing = Sizing.of(rows)
        directions = np.array([known.get(name, 0) for name in features] + [1] * len(encoding.keys))
        prior_sds = sizing.prior_sds(directions[: len(features)], encoding.groups["key"].to_list())
        some = rows.evenly_spaced(MOST_LINEAR_ROWS)
        matrix = inputs.matrix(rows[some], rates[some])
        linear = Linear.fit(matrix[:, : len(features)], members[some], prior_sds, rows.labels[some])

        batches, labels = _batches(inputs, rows, rates, params, matrix if len(matrix) == len(rows) else None)
        binned_by = matrix[:: len(matrix) // BINNED_ROWS].copy() if len(matrix) >= 2 * BINNED_ROWS else None
        del matrix, members
        grow = partial(
            fit_trees,
            batches,
            sizing.trees(directions) | params.xgboost,
            weights=sizing.feature_weights(directions),
            binned_by=binned_by,
        )
        if validation is None:
            trees = grow(params.rounds)
            return Fit(cls(inputs, trees, linear, params.linear_share), params, rows.labels, labels)

        validation = validation[validation.evenly_spaced(MOST_STOPPING_ROWS)]
        watched, watched_members = inputs(validation)
        trees = grow(sizing.most_rounds, (watched, validation.labels), PATIENCE, FEWEST_ROUNDS)
        alone, share = margins(trees, watched), sizing.linear_share
        averaged = (1 - share) * alone + share * linear.margins(watched[:, : len(features)], watched_members)
        # Averaging gains so reliably that only a clear loss on validation, not noise, may overrule it.
        # Clustering by user is erratic where few users repeat, so the bar rises with the cutoffs' overlap instead.
        if clearly_better(validation.labels, alone, averaged, z=Z_95 * sizing.overlap**0.5):
            share = 0.0
        tuned = replace(params, rounds=trees.num_boosted_rounds(), linear_share=share)
        return Fit(cls(inputs, trees, linear, share), tuned, rows.labels, labels)

    @property
    def features(self) -> tuple[str, ...]:
        return (*self.inputs.features, *self.inputs.encoding.keys)

    @property
    def explained(self) -> tuple[str, ...]:
        return (*self.inputs.features, *(ENCODED[key].name for key in self.inputs.encoding.keys))

    def margins(self, rows: Rows) -> np.ndarray:
        def of(batch: Rows) -> np.ndarray:
            matrix, members = self.inputs(batch)
            linear = self.linear.margins(matrix[:, : len(self.inputs.features)], members)
            return self._blend(margins(self.trees, matrix), linear)

        return np.concatenate([of(rows[span]) for span in rows.spans()])

    def explain(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Each split's change in the expected margin goes to its feature. A row's parts add up to its margin."""
        encoding = self.inputs.encoding
        matrix, members = self.inputs(rows)
        of_trees = self.trees.predict(xgb.DMatrix(matrix), pred_contribs=True, approx_contribs=True)[:, :-1]
        of_features = clipped(matrix[:, : len(self.inputs.features)]) * self.linear.weights.astype(np.float32)
        of_linear = np.hstack([of_features, encoding.by_key(members.sqrt(), self.linear.effects)])
        is_known = encoding.by_key(members, np.ones(len(encoding.groups))) > 0
        rates = np.where(is_known, encoding.rates(members), np.nan)
        return self.inputs.raw(rows, rates), self._blend(of_trees, of_linear)

    def save(self, folder: Path) -> dict[str, Any]:
        inputs = self.inputs
        inputs.encoding.groups.with_columns(effect=self.linear.effects).write_parquet(folder / "groups.parquet")
        return {
            "features": inputs.features,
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

    def _blend(self, of_trees: np.ndarray, of_linear: np.ndarray) -> np.ndarray:
        return (1 - self.linear_share) * of_trees + self.linear_share * of_linear


def _distinct_features(rows: Rows, features: list[str]) -> tuple[str, ...]:
    """Leaves out each feature that is constant, or a copy of an earlier one, in these rows."""
    kept: dict[int, str] = {}
    for name in features:
        column = rows.column(name).cast(pl.Float32)
        if column.min() != column.max() or 0 < column.null_count() < len(column):
            kept.setdefault(xxh3_64_intdigest(column.to_numpy().tobytes()), name)
    if not kept:
        raise InputError("Every feature is the same for all labelled pairs. Check that the log holds their events.")
    return tuple(kept.values())


def _batches(
    inputs: Inputs, rows: Rows, rates: np.ndarray, params: FitParams, whole: np.ndarray | None
) -> tuple[Callable[[], Iterator[Batch]], np.ndarray]:
    """The sampled rows and their labels. Rows too many to hold `whole` are prepared and sampled batch by batch."""
    if whole is not None:
        sampled = resample(params.sampler, whole, rows.labels, params.seed)
        return lambda: iter([sampled]), sampled[1]

    def batches() -> Iterator[Batch]:
        for span in rows.strides():
            yield resample(params.sampler, inputs.matrix(rows[span], rates[span]), rows.labels[span], params.seed)

    return batches, rows.labels if params.sampler == "none" else np.concatenate([labels for _, labels in batches()])
