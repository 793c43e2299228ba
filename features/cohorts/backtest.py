"""Cohorts picked from a shop's own log: the backtest's cutoffs, and the day to score."""

from dataclasses import replace
from datetime import date, timedelta

from features.cohorts.cohort import Cohort, CohortSize, cohort_values
from features.cohorts.cutoffs import burn_in, by_priority, plan_cutoffs
from features.cohorts.sampling import Sample, rows_wanted, sample_of
from features.engine.workers import Workers
from features.errors import InputError
from features.settings import Settings, Target
from features.staging.gaps import find_holes
from features.staging.log import Log
from features.staging.rollups import query_days

# A dozen cutoffs show the seasons of three years, so training rather takes fewer customers than fewer of those.
SAMPLED_CUTOFFS = 12
# A table of everyone has fewer cutoffs instead, so that it fits in memory. Any table has the first three by priority.
MOST_ROWS, FEWEST_CUTOFFS = 1_000_000, 3


def backtest_cohorts(settings: Settings, log: Log, workers: Workers, *, of_everyone: bool) -> list[Cohort]:
    """The one to test on, then earlier ones."""
    target, last_day = settings.target, log.last_day_until(settings.as_of)
    horizon = timedelta(target.horizon_days)
    cutoffs = plan_cutoffs(log.first_day, last_day, target, find_holes(log.buyers, last_day))
    [everyone] = _sizes([_cohort_at(cutoffs[0], target, log, cutoffs[0] + horizon)], log, workers)
    sample, wanted = Sample(), MOST_ROWS
    if not of_everyone:
        wanted = rows_wanted(everyone["pairs"], everyone["positives"])
        share = wanted / min(len(cutoffs), SAMPLED_CUTOFFS) / max(everyone["pairs"], 1)
        sample = sample_of(settings, everyone["customers"], share)
    pairs = max(everyone["pairs"] * sample.share, 1)
    count = max(int(min(max(wanted / pairs, SAMPLED_CUTOFFS), MOST_ROWS / pairs)), FEWEST_CUTOFFS)
    cutoffs = sorted(by_priority(cutoffs, last_day, target.horizon_days)[:count], reverse=True)
    cohorts = [replace(_cohort_at(day, target, log, day + horizon), sample=sample) for day in cutoffs]

    tested, *earlier = _with_sizes(cohorts, log, workers)
    training = [cohort for cohort in earlier if cohort.cutoff + horizon <= tested.cutoff]
    if not tested.pairs or not any(cohort.pairs for cohort in training):
        empty = training[0] if tested.pairs else tested
        error = InputError(
            f'Cohort "{target.cohort}" is empty at the cutoff {empty.cutoff}: nobody made such a purchase in the '
            f"{target.window_days} days up to it. Check the actions and statuses, or raise window_days."
        )
        raise sample.blamed(error)
    return [tested, *(cohort for cohort in earlier if cohort.pairs)]


def current_cohort(target: Target, day: date, log: Log, workers: Workers) -> Cohort:
    [cohort] = _with_sizes([_cohort_at(day, target, log)], log, workers)
    if not cohort.pairs:
        raise InputError(
            f'Cohort "{target.cohort}" is empty on {cohort.cutoff}, so there is nobody to score. '
            "Check --as-of, or raise window_days."
        )
    return cohort


def _cohort_at(cutoff: date, target: Target, log: Log, label_until: date | None = None) -> Cohort:
    return Cohort(cutoff, None, target, label_until, log.first_day + timedelta(burn_in(target)))


def _with_sizes(cohorts: list[Cohort], log: Log, workers: Workers) -> list[Cohort]:
    return [
        replace(cohort, size=CohortSize(size["pairs"], size["customers"], size["customers_left_out"]))
        for cohort, size in zip(cohorts, _sizes(cohorts, log, workers), strict=True)
    ]


def _sizes(cohorts: list[Cohort], log: Log, workers: Workers) -> list[dict[str, int]]:
    shape, values = cohorts[0].shape, cohort_values(cohorts)
    sizes = query_days("Counting cohorts", "intermediate/cohort_size", shape, log.buckets, log.has, workers, **values)
    return [sizes.filter(cutoff=one.cutoff).drop("cutoff").sum().row(0, named=True) for one in cohorts]
