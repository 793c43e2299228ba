"""Each forecast on the backtest's held-out rows, beside its baselines."""

import polars as pl

from flows.modeling.forecasts.btyd import BgNbd, gamma_gamma_baskets
from flows.modeling.forecasts.forecaster import Forecaster
from flows.modeling.forecasts.targets import TARGETS
from flows.modeling.rows import Rows

MODEL = "model"
SCHEMA = pl.Schema(
    dict.fromkeys(("forecast", "by", "measure"), pl.String())
    | dict.fromkeys(("value", "expected", "low", "high", "actual"), pl.Float64())
)


def with_baseline_inputs(test: Rows, train: Rows, bgnbd: BgNbd) -> pl.DataFrame:
    """The test rows, with the columns that the targets' baselines read."""
    horizon = train.horizon_days or 0
    return test.frame(test.table.columns).with_columns(
        horizon_days=horizon,
        bgnbd_prob=bgnbd.chance(test, horizon),
        bgnbd_orders=bgnbd.purchases(test, horizon),
        gamma_gamma_basket=gamma_gamma_baskets(test) if "pair_basket_mean" in test.table.columns else None,
        median_days=train.column("label_days").median(),
    )


def judge_forecasts(forecaster: Forecaster, forecasts: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """One row a target, forecaster and measure. `rows` come from `with_baseline_inputs`."""
    ranges = forecaster.totals(forecasts, Rows.of(rows.head(1))).rows_by_key("total", named=True, unique=True)
    rows, results = rows.with_columns(forecasts), []
    for target in (target for target in TARGETS if target.name in forecasts.columns):
        for by, forecast in ({MODEL: pl.col(target.name)} | target.baselines).items():
            if not set(forecast.meta.root_names()) <= set(rows.columns):
                continue
            sums = {"expected": forecast.sum(), "actual": target.label.sum()} if target.total else {}
            for name, measure in target.measures.items():
                figures = rows.select(value=measure.of(target.label, forecast).fill_nan(None), **sums).row(
                    0, named=True
                )
                ours = ranges[target.total] if target.total and by == MODEL else {}
                results.append(ours | {"forecast": target.name, "by": by, "measure": name} | figures)
    return pl.DataFrame(results, SCHEMA)
