"""Which pairs get a row, at which cutoffs, and where their labels come from."""

from dataclasses import replace
from datetime import date

import polars as pl

from features.cohorts.backtest import CUTOFFS_PER_HORIZON, backtest_cohorts, current_cohort
from features.cohorts.cohort import Cohort, Sample
from features.cohorts.listed import listed_cohort
from features.engine.workers import Workers
from features.errors import InputError
from features.settings import Settings
from features.staging.log import Log

__all__ = ["CUTOFFS_PER_HORIZON", "Cohort", "scoring_cohort", "today", "training_cohorts"]

# The default of `sample_customers`. A shop's customer gives a row at each cutoff, and a listed one only one.
SAMPLE_FROM_LOG, SAMPLE_FROM_FILE = 30_000, 500_000


def training_cohorts(settings: Settings, log: Log, workers: Workers, *, of_everyone: bool = False) -> list[Cohort]:
    most = None if of_everyone else _most_customers(settings, log)
    if log.labels_from_log:
        return backtest_cohorts(settings.target, log.last_day_until(settings.as_of), log, workers, most, settings.seed)
    if not log.labelled:
        raise InputError(f"{settings.tmall_folder} has no labelled pairs. Add train_format1.csv to train.")
    cohort, sample = listed_cohort(settings, log, workers), Sample.of(_labelled_users(log), most, settings.seed)
    return [replace(cohort, sample=sample, listed_rows="labelled") if sample.share < 1 else cohort]


def scoring_cohort(settings: Settings, log: Log, workers: Workers, *, of_everyone: bool = False) -> Cohort:
    if log.to_score:
        # Unless training took a sample, it has left the table of all listed pairs.
        most = None if of_everyone else _most_customers(settings, log)
        is_shared = not most or _labelled_users(log) <= most
        return replace(listed_cohort(settings, log, workers), listed_rows="all" if is_shared else "scored")
    if not log.labels_from_log:
        raise InputError(f"{settings.tmall_folder} has no pairs to score. Add test_format1.csv, or pass --pairs FILE.")
    return current_cohort(settings.target, today(settings, log), log, workers)


def today(settings: Settings, log: Log) -> date:
    return settings.as_of or log.last_day


def _most_customers(settings: Settings, log: Log) -> int | None:
    """--limit takes the first pairs of all, so it has no sample by default."""
    default = SAMPLE_FROM_LOG if log.labels_from_log else SAMPLE_FROM_FILE
    return settings.sample_customers or (None if settings.limit else default)


def _labelled_users(log: Log) -> int:
    return pl.read_parquet(log.labelled, columns=["user_id"], glob=False).n_unique() if log.labelled else 0
