"""Which pairs get a row, at which cutoffs, and where their labels come from."""

from datetime import date

from features.cohorts.backtest import CUTOFFS_PER_HORIZON, backtest_cohorts, current_cohort
from features.cohorts.cohort import Cohort, load_cohort
from features.cohorts.listed import listed_cohort
from features.engine.workers import Workers
from features.errors import InputError
from features.settings import Settings
from features.staging.log import Log

__all__ = ["CUTOFFS_PER_HORIZON", "Cohort", "load_cohort", "scoring_cohort", "today", "training_cohorts"]


def training_cohorts(settings: Settings, log: Log, workers: Workers) -> list[Cohort]:
    if log.labels_from_log:
        return backtest_cohorts(settings.target, log.last_day_until(settings.as_of), log, workers)
    if not log.labelled:
        raise InputError(f"{settings.tmall_folder} has no labelled pairs. Add train_format1.csv to train.")
    return [listed_cohort(settings, log, workers)]


def scoring_cohort(settings: Settings, log: Log, workers: Workers) -> Cohort:
    if log.to_score:
        return listed_cohort(settings, log, workers)
    if not log.labels_from_log:
        raise InputError(f"{settings.tmall_folder} has no pairs to score. Add test_format1.csv, or pass --pairs FILE.")
    return current_cohort(settings.target, today(settings, log), log, workers)


def today(settings: Settings, log: Log) -> date:
    return settings.as_of or log.last_day
