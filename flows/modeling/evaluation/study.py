"""The labelled rows of a run, their folds, and which of them each recipe may fit on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from features.catalog import ACTION_CODES
from features.errors import InputError
from features.settings import Recipe, Settings, refuse_folds_in_time
from flows.modeling.columns import Columns
from flows.modeling.evaluation.splits import (
    FEWEST_TEST_POSITIVES,
    HELD_OUT,
    Fold,
    require_both_classes,
    split_by_group,
    split_by_time,
)
from flows.modeling.forecasts.forecaster import NEEDED
from flows.modeling.model import RANKERS
from flows.modeling.recipes.estimator import Estimated
from flows.modeling.recipes.ranker import Fit, FitParams
from flows.modeling.rows import Rows
from flows.store.models import Candidate

DEFAULT_FOLDS = 5
MOST_BLANK_PROFILES = 0.2
# A backtest's rows repeat the same customers. The level needs them all, but a ranker only enough for about so many of
# the rarer class, within these bounds.
FITTED_VARIANCE, FEWEST_FITTED, MOST_FITTED = 10_000, 50_000, 200_000


@dataclass(frozen=True)
class Study:
    """What all candidates share, so that their figures can be compared."""

    rows: Rows
    folds: list[Fold]
    columns: Columns
    settings: Settings
    threads: int
    # A scikit-learn classifier to judge in place of the recipes' models.
    estimator: Any = None

    @classmethod
    def of(cls, table: pl.DataFrame, settings: Settings, threads: int, columns: Columns | None = None) -> "Study":
        """`table` has labelled rows only."""
        rows = Rows.in_key_order(table)
        labels, positives = rows.labels, int(rows.labels.sum())
        if positives in (0, len(rows)):
            raise InputError(
                f"All {len(rows):,} labelled pairs have the label {int(positives > 0)}, and a model needs both "
                "classes. Check the labels, and --limit or horizon_days."
            )
        if table["label_until"].has_nulls():
            is_small = positives * HELD_OUT < FEWEST_TEST_POSITIVES
            count = settings.folds or (DEFAULT_FOLDS if is_small else None)
            folds = split_by_group(labels, rows.users, settings.seed, count)
        else:
            refuse_folds_in_time(settings.folds, is_backtest=True)
            cutoffs, ends = (rows.column(name).to_numpy() for name in ("cutoff", "label_until"))
            folds = [split_by_time(cutoffs, ends, labels, rows.users, settings.seed)]
        require_both_classes(labels, folds)
        return cls(rows, folds, Columns.of(table) if columns is None else columns, settings, threads)

    @property
    def is_backtest(self) -> bool:
        return not self.rows.table["label_until"].has_nulls()

    @property
    def has_forecasts(self) -> bool:
        return self.is_backtest and set(NEEDED) <= set(self.rows.table.columns)

    def fit_params(self, candidate: Candidate) -> FitParams:
        settings = self.settings
        own = (settings.classic if candidate.recipe == "classic" else settings.full).xgboost
        return FitParams(candidate.sampler, settings.seed, self.threads, self.columns, settings.classic.components, own)

    def fit(self, recipe: Recipe, numbers: np.ndarray, params: FitParams, validation: Rows | None = None) -> Fit:
        rows = self.fittable(recipe, numbers)
        if self.estimator is not None:
            return Estimated.fit(self.estimator, recipe, rows, params)
        return RANKERS[recipe].fit(rows, params, validation)

    def why_unsupported(self, recipe: Recipe) -> str | None:
        """The classic recipe is tried on a log without its columns only when it is asked for."""
        if recipe == "full":
            return None if self.columns else 'The table holds the classic features only. Build it with recipe="full".'
        if self.settings.recipe or self.settings.sampler or not self.columns:
            return None
        is_unknown = {
            "age and gender": pl.col("has_blank_profile") & (pl.col("age_range") == 0) & (pl.col("gender") == 2),
            "categories": pl.col("category_id").is_null(),
            "brands": pl.col("brand_id").is_null(),
        }
        lacking = [words for words, unknown in is_unknown.items() if self.rows.table.select(unknown.all()).item()]
        return f"The classic recipe needs what this input lacks: {', '.join(lacking)}." if lacking else None

    def left_out(self, recipe: Recipe) -> dict[str, np.ndarray]:
        """The rows that a recipe does not fit on, by reason. They are still evaluated and scored."""
        outliers, blank = (self.rows.column(name).to_numpy() for name in ("is_outlier", "has_blank_profile"))
        reasons = {}
        if recipe == "classic" or self.settings.outliers.drop_in_full:
            reasons["click farming"] = outliers
        if recipe == "classic" and blank.mean() <= MOST_BLANK_PROFILES:
            reasons["blank age or gender"] = blank & ~outliers
        return reasons

    def fittable(self, recipe: Recipe, numbers: np.ndarray) -> Rows:
        reasons = self.left_out(recipe)
        if "click farming" in reasons and reasons["click farming"].mean() > 0.5:
            raise InputError(self._blame_a_limit())
        kept = np.ones(len(self.rows), bool)
        for rows in reasons.values():
            kept &= ~rows
        fittable = self.rows[numbers[kept[numbers]]]
        if self.is_backtest and len(fittable) > FEWEST_FITTED:
            most = np.clip(FITTED_VARIANCE / max(fittable.labels.var(), 1e-9), FEWEST_FITTED, MOST_FITTED)
            fittable = fittable[fittable.mostly_recent(int(most), self.settings.seed)]
        if len(np.unique(fittable.labels)) < 2:
            raise InputError(
                f"One class is gone from the training rows once {' and '.join(reasons)} are left out. "
                "Use more labelled pairs, or --recipe full."
            )
        return fittable

    def _blame_a_limit(self) -> str:
        table = self.rows.table
        passed = {
            (of, action, limit): int((table[f"{of}_{action}"] > limit).sum())
            for of in ("user", "merchant")
            for action in ACTION_CODES
            if (limit := self.settings.limits(of)[action]) is not None
        }
        (of, action, limit), pairs = max(passed.items(), key=lambda item: item[1])
        return (
            f"{table['is_outlier'].sum():,} of {len(table):,} pairs count as click farming, {pairs:,} of them by the "
            f"limit of {limit:,} {action} a {of}. Raise `{action}` under [outliers.{of}] in the TOML."
        )
