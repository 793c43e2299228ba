"""Which pairs get a row, at which cutoffs, and where their labels come from."""

from dataclasses import replace
from datetime import date

import polars as pl

from features.cohorts.backtest import backtest_cohorts, current_cohort
from features.cohorts.cohort import Cohort
from features.cohorts.listed import listed_cohort
from features.cohorts.sampling import LISTED_CUSTOMERS, Sample, sample_of
from features.engine.workers import Workers
from features.errors import InputError
from features.settings import Settings
from features.staging.log import Log

__all__ = ["Cohort", "scoring_cohort", "today", "training_cohorts"]


def training_cohorts(settings: Settings, log: Log, workers: Workers, *, of_everyone: bool = False) -> list[Cohort]:
    """Of a sample of the customers, if there are many."""
    if log.labels_from_log:
        return backtest_cohorts(settings, log, workers, of_everyone=of_everyone)
    if not log.labelled:
        raise InputError(f"{settings.tmall_folder} has no labelled pairs. Add train_format1.csv to train.")
    cohort, sample = listed_cohort(settings, log, workers), _listed_sample(settings, log)
    return [cohort if of_everyone or sample.share == 1 else replace(cohort, sample=sample, listed_rows="labelled")]


def scoring_cohort(settings: Settings, log: Log, workers: Workers, *, of_everyone: bool = False) -> Cohort:
    if log.to_score:
        # Unless training took a sample, it has left the table of all listed pairs.
        is_shared = of_everyone or _listed_sample(settings, log).share == 1
        return replace(listed_cohort(settings, log, workers), listed_rows="all" if is_shared else "scored")
    if not log.labels_from_log:
        raise InputError(f"{settings.tmall_folder} has no pairs to score. Add test_format1.csv, or pass --pairs FILE.")
    return current_cohort(settings.target, today(settings, log), log, workers)


def today(settings: Settings, log: Log) -> date:
    return settings.as_of or log.last_day


def _listed_sample(settings: Settings, log: Log) -> Sample:
    users = pl.read_parquet(log.labelled, columns=["user_id"], glob=False).n_unique() if log.labelled else 0
    return sample_of(settings, users, LISTED_CUSTOMERS / max(users, 1))
