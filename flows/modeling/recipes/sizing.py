"""How the full recipe's two models size themselves to the labels at hand. Validation rows choose the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from features.catalog.encoded import CATEGORY_MIX
from features.schema import PAIR
from flows.modeling.rows import Rows

# The prior spread of a linear coefficient, in log-odds. A dozen drivers then make up a third of a unit together.
DRIVER_PRIOR_SD = 0.1
# Merchants and what they sell differ about twice as much as the brands and items within them.
GROUP_PRIOR_SDS = {"merchant_id": 0.25, "category_id": 0.25, "brand_id": 0.12, "item_id": 0.12, CATEGORY_MIX.name: 0.32}
OWN_PRIOR_SD = 0.32
# Where the labels are less noisy than T-mall's, spreads so much wider do better. Many rows outweigh any prior.
LOOSE, PRIORS_MATTER_BELOW = 3.0, 10_000
# Under about so many effective rows, trees find mostly noise.
TREES_FROM = 150
# The length of all the trees' steps together. A small validation set often stops far too early by chance.
SHORTEST_PATH, PATIENCE, LONGEST_PATH = 4, 1.6, 32


@dataclass(frozen=True)
class Sizing:
    # About the number of independent rows of the rarer class. T-mall's full size has 12,000.
    effective_rows: float
    # How many rows tell of the same purchases, since the label windows of near cutoffs overlap.
    overlap: float
    # The learning rate. A shop scores everyone each night, and loses nothing by half as many trees.
    eta: float

    @classmethod
    def of(cls, rows: Rows, own_eta: float | None = None) -> "Sizing":
        overlap, eta = 1.0, 0.04
        if horizon := rows.horizon_days:
            periods = rows.frame([*PAIR, "cutoff"]).with_columns(pl.col("cutoff").cast(pl.Int32) // horizon)
            overlap, eta = len(rows) / periods.n_unique(), 2 * eta
        return cls(len(rows) * float(rows.labels.var()) / overlap, overlap, float(own_eta or eta))

    @property
    def linear_share(self) -> float:
        """Before validation: a half, and nearly all where the labels are too few for trees."""
        return 0.5 + 0.5 / (1 + (self.effective_rows / TREES_FROM) ** 4)

    @property
    def may_loosen(self) -> bool:
        """Whether validation can tell which prior is better, and that matters."""
        return TREES_FROM < self.effective_rows < PRIORS_MATTER_BELOW

    def rounds(self, path: float) -> int:
        return max(round(path / self.eta), 1)

    def prior_sds(self, is_driver: np.ndarray, keys: list[str], looseness: float) -> np.ndarray:
        """For each feature, then for each group of the kind in `keys`.

        The other features share one spread, however many they are. It grows with the evidence.
        """
        together = min(0.04 * self.effective_rows**0.3, 0.6)
        features = looseness * np.where(is_driver, DRIVER_PRIOR_SD, together / np.sqrt(max(len(is_driver), 1)))
        return np.r_[features, [GROUP_PRIOR_SDS.get(key, OWN_PRIOR_SD) for key in keys]] / np.sqrt(self.overlap)

    @property
    def trees(self) -> dict[str, Any]:
        """At T-mall's size, these come to about what the contest's winners used."""
        return {
            # One more level for five times the evidence, and no leaf with under an eightieth of it.
            "max_depth": int(np.clip(round(np.log(max(self.effective_rows, 1)) / np.log(5)), 3, 6)),
            "min_child_weight": float(np.clip(self.effective_rows / 80, 1, 200)) * self.overlap,
            "eta": self.eta,
            # Most features have near copies, so each tree needs few of them, and coarse bins.
            "colsample_bytree": 0.25,
            "max_bin": 64,
            # Labels are mostly noise: shrink small leaves, and let each tree see other rows.
            "lambda": 30,
            "subsample": 0.7,
        }
