"""How the full recipe's two models size themselves to the labels at hand."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from features.catalog.encoded import CATEGORY_MIX
from features.cohorts import CUTOFFS_PER_HORIZON
from flows.modeling.rows import Rows

# The prior spread of a linear coefficient, in log-odds.
DRIVER_PRIOR_SD = 0.08
GROUP_PRIOR_SDS = {"merchant_id": 0.25, "category_id": 0.25, "brand_id": 0.12, "item_id": 0.12, CATEGORY_MIX.name: 0.32}


@dataclass(frozen=True)
class Sizing:
    # About the number of independent rows of the rarer class. T-mall's full size has 12,000.
    effective_rows: float
    # How many rows tell of the same purchases, since the label windows of near cutoffs overlap.
    overlap: int

    @classmethod
    def of(cls, rows: Rows) -> "Sizing":
        cutoffs = rows.frame(["cutoff", "label_until"]).unique().sort("cutoff")
        is_overlapping = (cutoffs["label_until"].shift() > cutoffs["cutoff"]).any()
        overlap = min(len(cutoffs), CUTOFFS_PER_HORIZON) if is_overlapping else 1
        return cls(len(rows) * float(rows.labels.var()) / overlap, overlap)

    @property
    def linear_share(self) -> float:
        return self._interpolate({100: 0.85, 300: 0.5})

    @property
    def most_rounds(self) -> int:
        return round(self._interpolate({100: 150, 5_000: 800}))

    def prior_sds(self, directions: np.ndarray, keys: list[str]) -> np.ndarray:
        """For each feature, then for each group of the kind in `keys`."""
        features = np.where(directions, DRIVER_PRIOR_SD, self._interpolate({100: 0.012, 500: 0.016, 5_000: 0.03}))
        return np.r_[features, [GROUP_PRIOR_SDS[key] for key in keys]] / np.sqrt(self.overlap)

    def feature_weights(self, directions: np.ndarray) -> np.ndarray:
        """How often a tree may consider each feature."""
        return np.where(directions, self._interpolate({100: 10, 300: 1}), 1.0)

    def trees(self, directions: np.ndarray) -> dict[str, Any]:
        """Deeper trees, larger leaves and longer steps as the evidence grows."""
        return {
            "max_depth": 3 + int(np.digitize(self.effective_rows, [150, 3_000, 6_000])),
            "min_child_weight": self._interpolate({80: 1, 16_000: 200}) * self.overlap,
            "eta": self._interpolate({3_000: 0.04, 100_000: 0.12}),
            "colsample_bytree": self._interpolate({100: 0.12, 300: 0.25}),
            "monotone_constraints": tuple(directions.tolist()),
            "lambda": 30,
            "subsample": 0.7,
            "max_bin": 64,
        }

    def _interpolate(self, at_rows: dict[int, float]) -> float:
        return float(np.interp(self.effective_rows, list(at_rows), list(at_rows.values())))
