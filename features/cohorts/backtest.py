"""Cohorts picked from a shop's own log: the backtest's cutoffs, and the day to score."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from features.cohorts.cohort import Cohort, CohortSize, cohort_values
from features.cohorts.sampling import sample_of_log
from features.engine.workers import Workers
from features.errors import InputError
from features.settings import Settings, Target
from features.staging.gaps import Hole, find_holes
from features.staging.log import Log
from features.staging.rollups import query_days

CUTOFFS_PER_HORIZON = 3
MOST_TRAINING_CUTOFFS = 7
# Once the training cutoffs hold this many pairs, an older one adds time and little else.
ENOUGH_PAIRS = 200_000
# One to fit on, and one to validate on.
SAMPLED_TRAINING_CUTOFFS = 2
SHORTEST_HISTORY_DAYS = 7
# Of a label window's days.
MOST_IN_HOLES = 0.4


class LogTooShort(InputError):
    """The log has too few days for the horizon."""


def backtest_cohorts(settings: Settings, log: Log, workers: Workers, *, of_everyone: bool) -> list[Cohort]:
    """The one to test on, then earlier ones."""
    target, last_day = settings.target, log.last_day_until(settings.as_of)
    cutoffs = plan_cutoffs(log.first_day, last_day, target, find_holes(log.buyers, last_day))
    horizon = timedelta(target.horizon_days)
    cohorts = [_cohort_at(day, target, log, day + horizon) for day in cutoffs]
    if not of_everyone:
        everyone = _sizes(cohorts[:1], log, workers)[0]
        sample = sample_of_log(settings, everyone["customers"], everyone["pairs"], everyone["positives"])
        if sample.share < 1:
            cohorts = [replace(one, sample=sample) for one in _a_horizon_apart(cohorts)[: 1 + SAMPLED_TRAINING_CUTOFFS]]
    tested, *earlier = _with_sizes(cohorts, log, workers)
    between = [cohort for cohort in earlier if cohort.cutoff + horizon > tested.cutoff]
    training: list[Cohort] = []
    for cohort in earlier[len(between) :]:
        if cohort.pairs and sum(taken.pairs for taken in training) < ENOUGH_PAIRS:
            training.append(cohort)
    if not training or not tested.pairs:
        empty = earlier[len(between)] if tested.pairs else tested
        error = InputError(
            f'Cohort "{target.cohort}" is empty at the cutoff {empty.cutoff}: nobody made such a purchase in the '
            f"{target.window_days} days up to it. Check the actions and statuses, or raise window_days."
        )
        raise empty.sample.blamed(error)
    # Only the final refit can use the cutoffs in between, so they are worth building only where rows are scarce.
    return [tested, *(between if tested.pairs * len(cutoffs) < ENOUGH_PAIRS else []), *training]


def current_cohort(target: Target, day: date, log: Log, workers: Workers) -> Cohort:
    [cohort] = _with_sizes([_cohort_at(day, target, log)], log, workers)
    if not cohort.pairs:
        raise InputError(
            f'Cohort "{target.cohort}" is empty on {cohort.cutoff}, so there is nobody to score. '
            "Check --as-of, or raise window_days."
        )
    return cohort


def plan_cutoffs(first_day: date, last_day: date, target: Target, holes: Sequence[Hole] = ()) -> list[date]:
    """The backtest's cutoff, then earlier ones. Every label window ends within the log, and is mostly outside its
    `holes`, where nobody can be seen to come back.

    With a 30-day horizon and a log that ends on 14 August, the backtest's features end on 15 July and its labels on
    14 August. Training cutoffs are those up to 15 June, whose labels end by 15 July.

    >>> cutoffs = plan_cutoffs(date(2013, 5, 20), date(2013, 8, 14), Target(horizon_days=30))
    >>> [f"{day:%d %b}" for day in cutoffs]
    ['15 Jul', '05 Jul', '25 Jun', '15 Jun', '05 Jun']
    """
    horizon, days = target.horizon_days, (last_day - first_day).days
    if days < _days_needed(target):
        fitting = (
            h for h in range(days // 2, 0, -1) if days >= _days_needed(target.model_copy(update={"horizon_days": h}))
        )
        longest = next(fitting, None)
        remedy = f"Set horizon_days = {longest} or less under [target], or add" if longest else "Add"
        raise LogTooShort(
            f"The log covers {days + 1} days ({first_day} to {last_day}), and a {horizon}-day horizon needs "
            f"{_days_needed(target) + 1}: some history, one horizon to train on and one to test on. "
            f"{remedy} older orders."
        )
    backs = sorted(
        {horizon + step * horizon // CUTOFFS_PER_HORIZON for step in range(CUTOFFS_PER_HORIZON * days // horizon)}
    )
    cutoffs = [last_day - timedelta(back) for back in backs if days - back >= _days_needed(target) - 2 * horizon]
    span = timedelta(horizon)
    clear = [
        day for day in cutoffs if sum(hole.days_within(day, day + span) for hole in holes) <= MOST_IN_HOLES * horizon
    ]
    training = [day for day in clear if day + span <= clear[0]][:MOST_TRAINING_CUTOFFS]
    if not training:
        hole = max(holes, key=lambda hole: hole.days)
        raise InputError(
            f"The log has a hole from {hole.first_day} to {hole.last_day}, and too few days beside it to train and "
            "test on. Export those days again, add older orders, or lower horizon_days under [target]."
        )
    return [day for day in clear if day >= training[-1]]


def _a_horizon_apart(cohorts: list[Cohort]) -> list[Cohort]:
    """Where customers abound, labels that overlap would add more time than evidence."""
    apart = cohorts[:1]
    for cohort in cohorts:
        if cohort.label_until and cohort.label_until <= apart[-1].cutoff:
            apart.append(cohort)
    return apart


def _days_needed(target: Target) -> int:
    return _burn_in(target) + SHORTEST_HISTORY_DAYS + 2 * target.horizon_days


def _burn_in(target: Target) -> int:
    """At a log's start every buyer looks new."""
    if target.cohort == "all":
        return 0
    return target.horizon_days if target.burn_in_days is None else target.burn_in_days


def _cohort_at(cutoff: date, target: Target, log: Log, label_until: date | None = None) -> Cohort:
    return Cohort(cutoff, None, target, label_until, log.first_day + timedelta(_burn_in(target)))


def _with_sizes(cohorts: list[Cohort], log: Log, workers: Workers) -> list[Cohort]:
    return [
        replace(cohort, size=CohortSize(size["pairs"], size["customers"], size["customers_left_out"]))
        for cohort, size in zip(cohorts, _sizes(cohorts, log, workers), strict=True)
    ]


def _sizes(cohorts: list[Cohort], log: Log, workers: Workers) -> list[dict[str, int]]:
    shape, values = cohorts[0].shape, cohort_values(cohorts)
    sizes = query_days("Counting cohorts", "intermediate/cohort_size", shape, log.buckets, log.has, workers, **values)
    return [sizes.filter(cutoff=one.cutoff).drop("cutoff").sum().row(0, named=True) for one in cohorts]
