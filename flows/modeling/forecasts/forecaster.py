"""All of a shop's forecasts for each pair, from the ranker's log-odds, and their totals with a range."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import polars.selectors as cs
from scipy.special import expit, ndtri

from features.catalog import TRADE
from features.table.build import BASKETS, HABITS
from flows.modeling.forecasts.level import Level
from flows.modeling.forecasts.regression import Regression
from flows.modeling.forecasts.targets import TARGETS
from flows.modeling.recipes.model_inputs import Standardiser
from flows.modeling.recipes.objectives import Problem, poisson
from flows.modeling.recipes.ranker import FitParams, arrays, lists
from flows.modeling.rows import Rows

# What a table must have to be forecast from. One from a labels file has not.
NEEDED = (*TRADE, "pair_tenure_days", "label_orders", "label_spend", "label_days", "label_last_days")
RANGE = 0.8
# A total moves under half as far as the log-odds: see `Level`.
TOTAL_SCALE = 0.4
MOST_SCALING_ROWS = 10_000
ESTIMATIONS = {target.name: target.estimation for target in TARGETS if target.estimation}


@dataclass(frozen=True)
class Forecaster:
    # Of the log-odds.
    level: Level
    inputs: tuple[str, ...]
    standardiser: Standardiser
    regressions: dict[str, Regression]
    # The level of each total itself, which serves only to say how sure it is.
    ranges: dict[str, Level]

    @classmethod
    def fit(cls, rows: Rows, log_odds: np.ndarray, params: FitParams) -> "Forecaster":
        inputs = tuple(name for name in (*HABITS, *BASKETS) if name in rows.table.columns)
        bought = np.flatnonzero(rows.column("label_orders") > 0)
        some = bought[:: -(-len(bought) // MOST_SCALING_ROWS)]
        standardiser = Standardiser.fit(_raw(rows[some], inputs, log_odds[some]))
        forecaster = cls(Level.of_buying_again(rows, log_odds), inputs, standardiser, {}, {})
        frame, matrix = forecaster._read(rows, log_odds)
        regressions = {
            target.name: Regression.fit(target.estimation, rows[bought], frame[bought], matrix[bought], params)
            for target in TARGETS
            if target.estimation and target.is_shown_by(frame)
        }

        ranges = _ranges(rows, frame.with_columns(prob=expit(log_odds)), matrix, regressions)
        return replace(forecaster, regressions=regressions, ranges=ranges)

    @property
    def features(self) -> tuple[str, ...]:
        return ("cutoff", *TRADE, *self.inputs)

    def predict(self, rows: Rows, log_odds: np.ndarray) -> pl.DataFrame:
        """One column for each target that the log supports."""
        frame, matrix = self._read(rows, log_odds)
        frame = frame.with_columns(prob=expit(log_odds + self.level(rows)))
        for name, regression in self.regressions.items():
            frame = _linked(frame, name, regression.margins(frame, matrix) + regression.level(rows))
        # They were fitted on buyers alone, and a list of pairs may name others.
        return frame.select("prob", *(pl.when(pl.col("pair_buy_days") > 0).then(name) for name in self.regressions))

    def totals(self, forecasts: pl.DataFrame, row: Rows) -> pl.DataFrame:
        """The sums of one cutoff's forecasts, each with its range. `row` is any row of that cutoff."""
        cutoff, totals = row.column("cutoff")[0], []
        for target in TARGETS:
            if target.name in self.ranges:
                total = forecasts[target.name].sum()
                reach = np.exp(ndtri(0.5 + RANGE / 2) * self.ranges[target.name].spread(row, len(forecasts)))
                high = min(total * reach, len(forecasts)) if target.name == "prob" else total * reach
                totals.append({"total": target.total, "expected": total, "low": total / reach, "high": high})
        days = {"first_day": cutoff + timedelta(1), "last_day": cutoff + timedelta(self.level.horizon_days)}
        return pl.DataFrame([total | days for total in totals])

    def save(self, folder: Path) -> dict[str, Any]:
        return {
            "level": self.level.save(),
            "inputs": self.inputs,
            "standardiser": lists(self.standardiser),
            "regressions": {name: one.save(folder, name) for name, one in self.regressions.items()},
            "ranges": {name: one.save() for name, one in self.ranges.items()},
        }

    @classmethod
    def load(cls, folder: Path, document: dict[str, Any]) -> "Forecaster":
        return cls(
            Level.load(document["level"]),
            tuple(document["inputs"]),
            Standardiser(**arrays(document["standardiser"])),
            {
                name: Regression.load(folder, name, ESTIMATIONS[name], one)
                for name, one in document["regressions"].items()
            },
            {name: Level.load(one) for name, one in document["ranges"].items()},
        )

    def _read(self, rows: Rows, log_odds: np.ndarray) -> tuple[pl.DataFrame, np.ndarray]:
        labels = cs.expand_selector(rows.table, cs.starts_with("label"))
        frame = rows.frame(["cutoff", *self.inputs, *labels]).with_columns(horizon_days=self.level.horizon_days)
        return frame, self.standardiser(_raw(Rows.of(frame), self.inputs, log_odds))


def _ranges(
    rows: Rows, frame: pl.DataFrame, matrix: np.ndarray, regressions: dict[str, Regression]
) -> dict[str, Level]:
    """From how far each cutoff's totals were from their forecasts without any level."""
    ranges = {}
    for target in TARGETS:
        regression = regressions.get(target.name)
        if not target.total or (target.estimation and not regression):
            continue
        if regression:
            frame = _linked(frame, target.name, regression.margins(frame, matrix))
        labels, means = (frame.select(one).to_series().to_numpy() for one in (target.label, target.name))
        problem = Problem.of(poisson, labels.astype(float), np.log(means))
        if regression:
            problem = regression.margins.bounded(frame, problem, is_summed=True)
        ranges[target.name] = Level.fit(rows, problem, TOTAL_SCALE, TOTAL_SCALE)
    return ranges


def _raw(rows: Rows, inputs: Sequence[str], log_odds: np.ndarray) -> np.ndarray:
    return np.column_stack([rows.matrix(inputs), log_odds.astype(np.float32)])


def _linked(frame: pl.DataFrame, name: str, margins: np.ndarray) -> pl.DataFrame:
    return frame.with_columns(margin=margins).with_columns(ESTIMATIONS[name].link.alias(name))
