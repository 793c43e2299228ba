"""Gradient-boosted trees: fitting, predicting and storing XGBoost models."""

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xgboost as xgb

from features.errors import InputError


class Batch(NamedTuple):
    rows: np.ndarray
    labels: np.ndarray
    # The margins that the trees start from, in place of a constant.
    offsets: np.ndarray | None = None


class _Batches(xgb.DataIter):
    """XGBoost bins one batch at a time, so the rows never sit in memory as floats all at once."""

    def __init__(self, batches: Callable[[], Iterable[Batch]]) -> None:
        super().__init__()
        self.batches = batches
        self.remaining: Iterator[Batch] = iter(batches())

    def reset(self) -> None:
        self.remaining = iter(self.batches())

    def next(self, input_data: Callable[..., None]) -> bool:
        if batch := next(self.remaining, None):
            input_data(data=batch.rows, label=batch.labels, base_margin=batch.offsets)
        return batch is not None


class _Stopping(xgb.callback.EarlyStopping):
    """Early stopping that looks for the best round only from `fewest_rounds` on."""

    def __init__(self, patience: int, fewest_rounds: int) -> None:
        super().__init__(rounds=patience, save_best=True)
        self.fewest_rounds = fewest_rounds

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        return epoch + 1 >= self.fewest_rounds and super().after_iteration(model, epoch, evals_log)


def fit_trees(
    batches: Callable[[], Iterable[Batch]],
    parameters: dict[str, Any],
    rounds: int,
    validation: Batch | None = None,
    patience: int = 50,
    fewest_rounds: int = 0,
    binned_by: np.ndarray | None = None,
) -> xgb.Booster:
    """Logistic trees, unless `parameters` say otherwise. With `validation`, only the rounds up to its best are kept.

    `binned_by` holds some rows to take the features' bins from, which for all rows costs as much as a hundred rounds.
    """
    bins = parameters.get("max_bin", 256)
    sketch = None if binned_by is None else xgb.QuantileDMatrix(binned_by, max_bin=bins)
    training = xgb.QuantileDMatrix(_Batches(batches), max_bin=bins, ref=sketch)
    # Not binned: XGBoost predicts binned rows several times more slowly.
    watched = [(xgb.DMatrix(*validation[:2], base_margin=validation.offsets), "validation")] if validation else []
    stopping = [_Stopping(patience, fewest_rounds)] if validation else []
    parameters = {"objective": "binary:logistic"} | parameters
    return xgb.train(parameters, training, rounds, evals=watched, callbacks=stopping, verbose_eval=False)


def check_parameters(parameters: dict[str, Any], setting: str) -> None:
    """XGBoost only warns of a name that it does not know, so a misspelt one would change nothing."""
    parameters, rows = parameters | {"validate_parameters": True}, Batch(np.eye(2), np.arange(2))
    with warnings.catch_warnings(record=True, action="always") as warned:
        try:
            fit_trees(lambda: [rows], parameters, 1, rows)
            faults = [str(one.message) for one in warned if "not used" in str(one.message)]
        except (xgb.core.XGBoostError, ValueError, TypeError) as error:
            faults = [str(error)]
    if faults:
        cause = " ".join(re.sub(r"(?s)^\[[\d:]+\] (WARNING: )?\S+ |Stack trace.*", "", faults[0]).split())
        raise InputError(f"XGBoost refuses {setting}: {cause.rstrip('.')}. Correct it.")


def margins(trees: xgb.Booster, rows: np.ndarray, offsets: np.ndarray | None = None) -> np.ndarray:
    return trees.inplace_predict(rows, predict_type="margin", base_margin=offsets)


def contributions(trees: xgb.Booster, rows: np.ndarray) -> np.ndarray:
    """What each column adds to each row's margin."""
    return trees.predict(xgb.DMatrix(rows), pred_contribs=True, approx_contribs=True)[:, :-1]


def save_trees(trees: xgb.Booster, folder: Path, name: str = "trees") -> None:
    (folder / f"{name}.ubj").write_bytes(trees.save_raw("ubj"))


def load_trees(folder: Path, remedy: str, name: str = "trees") -> xgb.Booster:
    path = folder / f"{name}.ubj"
    try:
        return xgb.Booster(model_file=path)
    except xgb.core.XGBoostError:
        raise InputError(f"{path} is missing or damaged. Restore it, or run `{remedy}`.") from None
