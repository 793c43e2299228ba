"""The fitted core of each model: prepared rows in, log-odds out.

XGBoost and scikit-learn take seconds to import, so only a scorer that needs one imports it.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from features.settings.hints import command

if TYPE_CHECKING:
    from sklearn.neighbors import KNeighborsClassifier
    from xgboost import Booster

RETRAIN = command("intent", "train", "FILE")


class _InJson(BaseModel, frozen=True):
    def save(self, folder: Path) -> None:
        (folder / "weights.json").write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / "weights.json").read_bytes())


class Layers(_InJson, frozen=True):
    """Dense layers with ReLU between them. Logistic regression is the case of one layer."""

    weights: list[list[list[float]]]
    biases: list[list[float]]
    # The network's loss and accuracy after each epoch, on training and validation rows.
    epochs: list[dict[str, int | float]] = []

    def margins(self, rows: np.ndarray) -> np.ndarray:
        for depth, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            rows = (np.maximum(rows, 0) if depth else rows) @ np.array(weights) + biases
        return rows[:, 0]


class Gaussians(_InJson, frozen=True):
    """Naive Bayes. Each field has one entry a class."""

    priors: list[float]
    means: list[list[float]]
    variances: list[list[float]]

    def margins(self, rows: np.ndarray) -> np.ndarray:
        negative, positive = (
            np.log(prior) - (np.log(variances) + (rows - np.array(means)) ** 2 / variances).sum(axis=1) / 2
            for prior, means, variances in zip(self.priors, self.means, self.variances, strict=True)
        )
        # Its log-odds run into the thousands. Compressed, they keep their order and can be calibrated.
        return np.arcsinh(positive - negative)


@dataclass(frozen=True)
class Neighbours:
    rows: np.ndarray
    labels: np.ndarray

    @cached_property
    def classifier(self) -> "KNeighborsClassifier":
        from sklearn.neighbors import KNeighborsClassifier

        # Left to itself, scikit-learn compares all pairs of rows at this width.
        return KNeighborsClassifier(n_neighbors=1, algorithm="kd_tree").fit(self.rows, self.labels)

    def margins(self, rows: np.ndarray) -> np.ndarray:
        return 2.0 * self.classifier.predict(rows) - 1

    def save(self, folder: Path) -> None:
        pl.DataFrame({"row": self.rows, "label": self.labels}).write_parquet(folder / "neighbours.parquet")

    @classmethod
    def load(cls, folder: Path) -> Self:
        table = pl.read_parquet(folder / "neighbours.parquet", glob=False)
        return cls(table["row"].to_numpy(), table["label"].to_numpy())


@dataclass(frozen=True)
class Trees:
    booster: "Booster"

    def margins(self, rows: np.ndarray) -> np.ndarray:
        from flows.modeling.recipes.trees import margins

        return margins(self.booster, rows)

    def save(self, folder: Path) -> None:
        from flows.modeling.recipes.trees import save_trees

        save_trees(self.booster, folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        from flows.modeling.recipes.trees import load_trees

        return cls(load_trees(folder, RETRAIN))


Scorer = Layers | Gaussians | Neighbours | Trees
SCORERS: dict[str, type[Scorer]] = {
    "xgboost": Trees,
    "network": Layers,
    "logistic": Layers,
    "bayes": Gaussians,
    "knn": Neighbours,
}
