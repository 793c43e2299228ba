"""Every forecast, declared once: its label, objective, link, measure and baselines.

The ranker gives the chance of buying again. Each other target is fitted on those who did, and its link builds on the
forecasts before it, so that they agree with each other.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from flows.modeling.recipes.objectives import Objective, median, poisson

# The columns that a declaration may use, beside the table's and the earlier forecasts.
MARGIN, HORIZON, CEILING = pl.col("margin"), pl.col("horizon_days"), pl.col("ceiling")
BGNBD, EQUAL = "BG/NBD", pl.lit(1.0)


class Measure(NamedTuple):
    # An aggregate of the label and a forecast.
    of: Callable[[pl.Expr, pl.Expr], pl.Expr]
    # Whether more is better.
    is_gain: bool = False


@dataclass(frozen=True)
class Estimation:
    """How a target is fitted, on the rows that bought again."""

    # A row where it is blank is left out.
    response: pl.Expr
    objective: Objective
    # The forecast, from the fitted MARGIN.
    link: pl.Expr
    # The prior spread of each input's coefficient.
    prior_sd: float
    # How far the shop's trade moves its level, beside that of buying again.
    sensitivity: float
    weight: pl.Expr = EQUAL
    # The buyer's own past response, whose logarithm the margin starts from. It may use the CEILING of usual ones.
    own: pl.Expr | None = None
    # XGBoost's parameters, where trees add to the linear model.
    trees: dict[str, Any] | None = None


@dataclass(frozen=True)
class Target:
    name: str
    label: pl.Expr
    # The first is the one that the verdict goes by.
    measures: dict[str, Measure]
    # They may read `bgnbd_prob`, `bgnbd_orders`, `gamma_gamma_basket`, and the training rows' `median_days`.
    baselines: dict[str, pl.Expr]
    # What its sum is called, if that means anything.
    total: str | None = None
    estimation: Estimation | None = None

    def is_shown_by(self, rows: pl.DataFrame) -> bool:
        """A log without amounts has no spend."""
        own = self.estimation.own if self.estimation else None
        has_columns = own is None or set(own.meta.root_names()) <= {*rows.columns, "ceiling"}
        return has_columns and (not self.total or rows.select(self.label.sum() > 0).item())


def _log_loss(label: pl.Expr, prob: pl.Expr) -> pl.Expr:
    return -pl.when(label == 1).then(prob).otherwise(1 - prob).clip(1e-4).log().mean()


def _rmse(label: pl.Expr, forecast: pl.Expr) -> pl.Expr:
    return ((forecast - label) ** 2).mean().sqrt()


def _gini(label: pl.Expr, forecast: pl.Expr) -> pl.Expr:
    """1 for the true order, 0 for chance."""
    ours, best = ((by.rank() - by.rank().mean()).dot(label) for by in (forecast, label))
    return ours / best


def _days_off(label: pl.Expr, forecast: pl.Expr) -> pl.Expr:
    """Among those who bought again."""
    return (forecast - label).dt.total_days().abs().mean()


def _day(days: pl.Expr) -> pl.Expr:
    return pl.col("cutoff") + pl.duration(days=days.round().clip(1, HORIZON).cast(pl.Int32))


_SHARE_OF_HORIZON = (pl.col("label_days") - 0.5) / HORIZON
_HORIZONS_A_CUSTOMER = (pl.col("pair_tenure_days") + HORIZON) / HORIZON
_PAID = pl.col("pair_basket_mean") * pl.col("pair_buy_days")
_KEPT_BASKET = pl.col("pair_basket_recent") * (1 - pl.col("pair_returned_share").fill_null(0))
# Their mean without the largest: only a buyer with several giant baskets is expected to bring another.
_OTHER_BASKETS = (_PAID - pl.col("pair_basket_max")) / (pl.col("pair_buy_days") - 1)

TARGETS = (
    Target(
        "prob", pl.col("label"), {"log loss": Measure(_log_loss)}, {BGNBD: pl.col("bgnbd_prob")}, "returning_customers"
    ),
    Target(
        "expected_orders",
        pl.col("label_orders"),
        {"RMSE": Measure(_rmse)},
        {BGNBD: pl.col("bgnbd_orders"), "own rate": pl.col("pair_buy_days") / _HORIZONS_A_CUSTOMER},
        "orders",
        Estimation(
            response=pl.col("label_orders") - 1,
            objective=poisson,
            link=pl.col("prob") * (1 + MARGIN.exp()).clip(upper_bound=HORIZON),
            prior_sd=0.07,
            sensitivity=1,
        ),
    ),
    Target(
        "expected_spend",
        pl.col("label_spend").fill_null(0),
        {"Gini": Measure(_gini, is_gain=True)},
        {
            f"{BGNBD} with Gamma-Gamma": pl.col("bgnbd_orders") * pl.col("gamma_gamma_basket"),
            "own rate": _PAID.fill_null(0).clip(0) / _HORIZONS_A_CUSTOMER,
        },
        "spend",
        Estimation(
            response=pl.col("label_spend") / pl.col("label_orders"),
            objective=poisson,
            link=pl.col("expected_orders") * MARGIN.exp(),
            prior_sd=0.05,
            sensitivity=0.2,
            weight=pl.col("label_orders"),
            own=_KEPT_BASKET.clip(upper_bound=pl.max_horizontal(CEILING, 2 * _OTHER_BASKETS.fill_nan(0))),
        ),
    ),
    Target(
        "next_order_date",
        _day(pl.col("label_days")),
        {"days off": Measure(_days_off)},
        {
            "usual gap": _day(pl.col("pair_due_days").fill_null(pl.col("median_days"))),
            "same day for all": _day(pl.col("median_days")),
        },
        estimation=Estimation(
            response=(_SHARE_OF_HORIZON / (1 - _SHARE_OF_HORIZON)).log(),
            objective=median,
            link=_day(HORIZON / (1 + (-MARGIN).exp()) + 0.5),
            prior_sd=0.02,
            sensitivity=0,
            # Only trees can follow a cycle.
            trees={
                "objective": "reg:absoluteerror",
                "eta": 0.15,
                "max_depth": 6,
                "min_child_weight": 40,
                "colsample_bytree": 0.6,
            },
        ),
    ),
)
