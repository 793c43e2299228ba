"""Training on a table that a user has had in their hands. No column of theirs is ignored without a word."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl
from sklearn.base import is_classifier

from features.engine.workers import Workers
from features.errors import InputError
from features.settings import Settings
from features.table.own_columns import own_columns
from features.table.selection import FRAME_COLUMNS, labelled, misnamed, require_columns
from flows.modeling.columns import Columns
from flows.modeling.evaluation.study import Study
from flows.modeling.forecasts.forecaster import NEEDED
from flows.modeling.training import Training, train


def train_on(
    table: pl.DataFrame, settings: Settings, only: Sequence[str] | None, exclude: Sequence[str], estimator: Any
) -> Training:
    _check_table(table := table.lazy().collect())
    if estimator is not None and not (hasattr(estimator, "__sklearn_tags__") and _is_classifier(estimator)):
        raise InputError("estimator= must be an instance of a scikit-learn classifier, such as LogisticRegression().")
    only, exclude = [only] if isinstance(only, str) else only, [exclude] if isinstance(exclude, str) else exclude or ()
    rows = labelled(table.lazy(), settings.limit)
    columns = Columns.of(rows, only, exclude)
    if not columns and (only is not None or exclude):
        raise InputError("features= and exclude= leave the full recipe no column. Name some of a full table's.")
    if (only is not None or estimator is not None) and not (settings.recipe or settings.sampler):
        settings = settings.model_copy(update={"recipe": ("full",) if columns else ("classic",), "sampler": ("none",)})
    study = Study.of(rows, settings, Workers(settings.cache, settings.threads).threads, columns)
    training = train(replace(study, estimator=estimator))

    wanted = own_columns(table.columns) if only is None else only
    for name in (name for name in wanted if name in rows.columns and name not in exclude):
        if why := _why_unused(name, columns, training):
            warnings.warn(f"The column {name!r} is no feature: {why}.", stacklevel=3)
    if kept := [name for name in exclude if name in training.model.ranker.features]:
        warnings.warn(f"The classic recipe has its ten features, and so still reads {kept[0]!r}.", stacklevel=3)
    return training


def _is_classifier(estimator: Any) -> bool:
    return not isinstance(estimator, type) and is_classifier(estimator)


def _check_table(table: pl.DataFrame) -> None:
    require_columns(table, FRAME_COLUMNS)
    is_shop = not table["label_until"].is_null().all()
    if taken := misnamed(table.columns, is_shop=is_shop):
        raise InputError(f"The column {taken[0]!r} has a name that we keep for one of ours. Rename it.")
    if is_shop:
        if missing := [name for name in ("pair_recency_days", "pair_buy_days") if name not in table.columns]:
            raise InputError(f"The baselines need the column {missing[0]}. Keep it in the table from features.build.")
        if missing := [name for name in NEEDED if name not in table.columns]:
            warnings.warn(f"The table has no column {missing[0]}, so the model gives only prob.", stacklevel=4)


def _why_unused(name: str, columns: Columns, training: Training) -> str | None:
    if name in training.model.ranker.features:
        return None
    if not any(trial.recipe == "full" for trial in training.trials):
        return 'the classic recipe has its ten features and no other. Build and train with recipe="full"'
    if name not in (*columns.numbers, *columns.categories):
        return f"a {training.study.rows.table.schema[name]} is neither a number nor text. Turn it into one"
    if training.chosen.recipe != "full":
        return f"the full recipe read it, but {training.chosen.name} was chosen"
    return "on the labelled rows it is constant in its first seven digits, or a copy of another feature"
