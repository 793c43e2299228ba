"""What a shop would do without our model, judged on the same backtest."""

import numpy as np
import polars as pl
from scipy.special import logit

from features.table.build import SPEND
from flows.modeling.evaluation.calibration import Calibration
from flows.modeling.evaluation.metrics import best_threshold
from flows.modeling.evaluation.study import Study
from flows.modeling.evaluation.trials import FoldResult, Trial, fold_result, trial_of
from flows.modeling.forecasts.btyd import BgNbd
from flows.modeling.rows import Rows

# By their `recipe` in the tables.
BASELINE_NAMES = {
    "recency": "the recency rule",
    "frequency": "the frequency rule",
    "rfm": "the RFM score",
    "bgnbd": "BG/NBD",
}
RECENCY, FREQUENCY = -pl.col("pair_recency_days").log1p(), pl.col("pair_buy_days").log()


def try_rules(study: Study) -> list[Trial]:
    """Each is a margin, calibrated like a candidate's."""
    parts = [RECENCY, FREQUENCY, *([pl.col(SPEND)] if SPEND in study.rows.table.columns else [])]
    fifths = [(5 * (part.rank() - 0.5) / pl.len()).floor().over("cutoff") for part in parts]
    [fold], trials = study.folds, []
    for name, rule in {"recency": RECENCY, "frequency": FREQUENCY, "rfm": pl.mean_horizontal(fifths)}.items():
        margins = study.rows.table.select(rule).to_series().to_numpy()[study.rows.numbers]
        result = fold_result(study, fold, margins[fold.train], margins[fold.validation], margins[fold.test])
        trials.append(trial_of(study, name, "none", [result]))
    return trials


def try_bgnbd(study: Study, bgnbd: BgNbd) -> Trial:
    """With its own probabilities. It was fitted on the test rows' histories, which hold no label of theirs."""

    def log_odds(rows: Rows) -> np.ndarray:
        return logit(bgnbd.chance(rows, rows.horizon_days or 0).clip(1e-12, 1 - 1e-12))

    [fold], as_it_is = study.folds, Calibration(1.0, 0.0)
    train, validation, test = (log_odds(study.rows[part]) for part in (fold.train, fold.validation, fold.test))
    threshold = best_threshold(study.rows.labels[fold.validation], as_it_is(validation))
    return trial_of(study, "bgnbd", "none", [FoldResult(train, validation, test, as_it_is, threshold)])
