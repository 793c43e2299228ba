"""What every recipe is asked for, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import xgboost as xgb

from features.settings import Sampler
from features.settings.own import ROUNDS
from flows.modeling.columns import Columns
from flows.modeling.rows import Rows


@dataclass(frozen=True)
class FitParams:
    """How to fit. Validation rows fill in the last three, so that a refit needs no validation."""

    sampler: Sampler
    seed: int
    threads: int
    columns: Columns
    # The user's own choices: the classic recipe's components, and XGBoost's parameters for this recipe.
    components: int
    own: dict[str, Any]
    rounds: int = 0
    linear_share: float = 0.0
    # What the linear model's prior spreads are multiplied by.
    looseness: float = 1.0

    @property
    def xgboost(self) -> dict[str, Any]:
        return {"seed": self.seed, "nthread": self.threads}

    @property
    def own_xgboost(self) -> dict[str, Any]:
        return {name: value for name, value in self.own.items() if name != ROUNDS}

    @property
    def own_rounds(self) -> int:
        """0 unless the user set them."""
        return int(self.own.get(ROUNDS, 0))


class Ranker(Protocol):
    """Anything fitted that ranks rows."""

    @property
    def features(self) -> Sequence[str]:
        """The columns that it reads."""

    def margins(self, rows: Rows) -> np.ndarray:
        """Uncalibrated log-odds."""


@runtime_checkable
class FittedRecipe(Ranker, Protocol):
    """One of ours, which can also be explained and stored."""

    @property
    def trees(self) -> xgb.Booster: ...

    @property
    def explained(self) -> Sequence[str]:
        """The features that `explain` speaks of, target encodings included."""

    def explain(self, rows: Rows, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The margins, and what each group of features adds to them. A row of `groups` marks some of `explained`."""

    def save(self, folder: Path) -> dict[str, Any]:
        """Writes its tables and returns the rest of itself, but for the trees, as JSON values."""


@dataclass(frozen=True)
class Fit:
    ranker: Ranker
    params: FitParams
    labels: np.ndarray
    sampled_labels: np.ndarray


def lists(numbers: object) -> dict[str, Any]:
    """A dataclass of arrays as JSON values."""
    return {name: np.asarray(value).tolist() for name, value in vars(numbers).items()}


def arrays(document: dict[str, Any]) -> dict[str, Any]:
    return {name: np.array(value) if isinstance(value, list) else value for name, value in document.items()}
