"""Fitting and judging models: recipes/ and evaluation/, behind a few functions. No Prefect and no SQL.

These functions are for notebooks. Each imports the model libraries only when called, so that commands which need none
of them start quickly.
"""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from features.errors import InputError
from features.settings import Recipe, Sampler, load_settings
from features.settings.hints import flags_as_arguments

if TYPE_CHECKING:
    import polars as pl
    from sklearn.base import BaseEstimator

    from flows.modeling.evaluation.comparison import Comparison
    from flows.modeling.model import Model
    from flows.modeling.training import Training

__all__ = ["compare", "load_champion", "runs", "score", "train"]
DEFAULT_OUT = "data/processed"


def train(
    table: "pl.DataFrame",
    config: str | Path | None = None,
    *,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] = (),
    estimator: "BaseEstimator | None" = None,
    recipe: Recipe | Sequence[Recipe] | None = None,
    sampler: Sampler | Sequence[Sampler] | None = None,
    folds: int | None = None,
    seed: int | None = None,
    limit: int | None = None,
    threads: int | None = None,
    classic: dict[str, Any] | None = None,
    full: dict[str, Any] | None = None,
    outliers: dict[str, Any] | None = None,
    data: str | Path | None = None,
    out: str | Path | None = None,
    as_of: str | date | None = None,
    max_bad_rows: int | None = None,
    memory: str | int | None = None,
) -> "Training":
    """Tries candidates on the labelled rows of a table from `features.build`. Nothing is written.

    Any column that you have added is a feature of the full recipe. `features` names all that it is to read, and
    `exclude` some to leave out. `estimator` is a scikit-learn classifier to judge in place of a recipe's models. Any
    other argument beats the TOML's key or table of that name. The last five change nothing here, and let one set of
    keywords serve `features.build` too.

    The result has `metrics`, `predictions` and a shop's `forecast_metrics` (Polars frames), and `model` for `score`.
    """
    given = {
        name: value for name, value in locals().items() if name not in ("table", "features", "exclude", "estimator")
    }
    from flows.modeling.notebook import train_on

    with flags_as_arguments():
        return train_on(table, load_settings(**given), features, exclude, estimator)


def score(model: "Model | Training", table: "pl.DataFrame") -> "pl.DataFrame":
    """`user_id, merchant_id, cutoff, prob` for every row of a table from `features.build`, in its order.

    A shop's model adds `expected_orders`, `next_order_date` and, if the log has amounts, `expected_spend`.
    """
    from features.schema import KEYS
    from features.table.selection import require_columns
    from flows.modeling.training import Training

    table = table.lazy().collect()
    require_columns(table, KEYS)
    return table.select(KEYS).hstack((model.model if isinstance(model, Training) else model).forecast(table))


def compare(a: "Training | str | Path", b: "Training | str | Path", *, out: str | Path = DEFAULT_OUT) -> "Comparison":
    """B's AUC less A's, with its paired interval, on the test rows that they share.

    Each is a result of `train`, a run's folder, or the id of a run in `out`.
    """
    from flows.modeling.evaluation.comparison import Comparison, held_out
    from flows.modeling.training import Training
    from flows.store.differences import find_run

    def predictions(one: "Training | str | Path") -> "pl.DataFrame":
        if isinstance(one, Training):
            return one.chosen.predictions
        if not isinstance(one, str | Path):
            raise InputError("A model alone has no test rows. Compare what `train` returned, or two stored runs.")
        return held_out(find_run(Path(out), one))

    with flags_as_arguments():
        return Comparison.of(predictions(a), predictions(b))


def runs(out: str | Path = DEFAULT_OUT) -> "pl.DataFrame":
    """The stored runs, oldest first, each with its held-out AUC and what `changed` since the one before."""
    from flows.store.differences import runs_table

    with flags_as_arguments():
        return runs_table(Path(out))


def load_champion(out: str | Path = DEFAULT_OUT) -> "Model":
    """The model that `flows.score` would use."""
    from flows.modeling.model import Model
    from flows.store.runs import read_champion, require_intact

    with flags_as_arguments():
        return Model.load(require_intact(read_champion(Path(out))).model_folder)
