"""Fitting and judging models: recipes/ and evaluation/, behind three functions. No Prefect and no SQL.

`train`, `score` and `load_champion` are for notebooks. Each imports the model libraries only when called, so that
commands which need none of them start quickly.
"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

    from flows.modeling.model import Model
    from flows.modeling.training import Training

__all__ = ["load_champion", "score", "train"]


def train(table: "pl.DataFrame", config: str | Path | None = None, **settings: Any) -> "Training":
    """Tries candidates on the labelled rows of a table from `features.build`. Nothing is written.

    `settings` are those of `flows.train`, such as `recipe`, `sampler`, `folds` and `seed`. The result has `metrics`,
    `predictions` and a shop's `forecast_metrics` (Polars frames), and `model` for `score`.
    """
    from features.engine.workers import Workers
    from features.errors import InputError
    from features.settings import load_settings
    from features.table.selection import FRAME_COLUMNS, labelled
    from flows.modeling import training
    from flows.modeling.evaluation.study import Study
    from flows.modeling.forecasts.forecaster import NEEDED

    if missing := [name for name in FRAME_COLUMNS if name not in table.columns]:
        raise InputError(f"The table has no column {missing[0]}. Pass a table from features.build.")
    if "sample_customers" in settings:
        raise InputError("modeling.train learns from every row of its table. Filter the table to take a sample.")
    if not table["label_until"].is_null().all():
        if missing := [name for name in ("pair_recency_days", "pair_buy_days") if name not in table.columns]:
            raise InputError(f"The baselines need the column {missing[0]}. Keep it in the table from features.build.")
        if missing := [name for name in NEEDED if name not in table.columns]:
            warnings.warn(f"The table has no column {missing[0]}, so the model gives only prob.", stacklevel=2)
    chosen = load_settings(config, **settings)
    study = Study.of(labelled(table.lazy(), chosen.limit), chosen, Workers(chosen.cache, chosen.threads).threads)
    return training.train(study)


def score(model: "Model | Training", table: "pl.DataFrame") -> "pl.DataFrame":
    """`user_id, merchant_id, cutoff, prob` for every row of a table from `features.build`, in its order.

    A shop's model adds `expected_orders`, `next_order_date` and, if the log has amounts, `expected_spend`.
    """
    from features.schema import KEYS
    from flows.modeling.training import Training

    return table.select(KEYS).hstack((model.model if isinstance(model, Training) else model).forecast(table))


def load_champion(out: str | Path = "data/processed") -> "Model":
    """The model that `flows.score` would use."""
    from flows.modeling.model import Model
    from flows.store.runs import read_champion, require_intact

    return Model.load(require_intact(read_champion(Path(out))).model_folder)
