"""Which pairs get a row, at which cutoffs, and where their labels come from."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from features.errors import InputError
from features.gateway import Database, Share, code_version, connect, render
from features.log import BUY, Log, bucket_of
from features.settings import Settings, Target
from features.storage import cached, digest
from features.workers import Workers

CUTOFFS_PER_HORIZON = 3
MOST_TRAINING_CUTOFFS = 7
# Once the training cutoffs hold this many pairs, an older one adds time and little else.
ENOUGH_PAIRS = 200_000
SHORTEST_HISTORY_DAYS = 7


@dataclass(frozen=True)
class Cohort:
    """The pairs that a file lists, or else those that `target` picks from the log at the cutoff."""

    cutoff: date
    listed: Path | None = None
    target: Target | None = None
    # The last day that labels from the log see. None where there are none.
    label_until: date | None = None
    # The first day on which a first purchase is believed to be a customer's first.
    burnt_in: date | None = None
    # Pairs, customers, and the customers that it leaves out.
    size: dict[str, int] = field(default_factory=dict, compare=False, repr=False)

    @property
    def values(self) -> dict[str, Any]:
        window_days = self.target.window_days if self.target else None
        return {name: getattr(self, name) for name in ("cutoff", "label_until", "burnt_in")} | {
            "window_days": window_days
        }


def load_cohort(db: Database, cohort: Cohort, bucket: int) -> None:
    """Makes the table `cohort` for the bucket that the view `events` holds."""
    if cohort.listed:
        db.view("listed", cohort.listed)
        db.keep("cohort", "select * exclude (bucket) from listed where bucket = $bucket", bucket=bucket)
    else:
        db.keep("cohort", f"select * exclude (is_member) from ({_from_log('log_cohort', cohort)}\n) where is_member")


def training_cohorts(settings: Settings, log: Log, workers: Workers) -> list[Cohort]:
    if not settings.events:
        if not log.labelled:
            raise InputError(f"{settings.tmall_folder} has no labelled pairs. Add train_format1.csv to train.")
        return [_listed(settings, log, workers)]

    target, last_day = settings.target, _last_day_seen(settings, log)
    cutoffs = plan_cutoffs(log.first_day, last_day, target)
    horizon = timedelta(target.horizon_days)
    tested, *earlier = _measured([_picked(day, target, log, day + horizon) for day in cutoffs], log, workers)
    between = [cohort for cohort in earlier if cohort.cutoff + horizon > tested.cutoff]
    training: list[Cohort] = []
    for cohort in earlier[len(between) :]:
        if cohort.size["pairs"] and sum(taken.size["pairs"] for taken in training) < ENOUGH_PAIRS:
            training.append(cohort)
    if not training or not tested.size["pairs"]:
        empty = earlier[len(between)] if tested.size["pairs"] else tested
        raise InputError(
            f'Cohort "{target.cohort}" is empty at the cutoff {empty.cutoff}: nobody made such a purchase in the '
            f"{target.window_days} days up to it. Check the actions and statuses, or raise window_days."
        )
    # Only the final refit can use the cutoffs in between, so they are worth building only where rows are scarce.
    return [tested, *(between if tested.size["pairs"] * len(cutoffs) < ENOUGH_PAIRS else []), *training]


def scoring_cohort(settings: Settings, log: Log, workers: Workers) -> Cohort:
    if log.to_score:
        return _listed(settings, log, workers)
    if not settings.events:
        raise InputError(f"{settings.tmall_folder} has no pairs to score. Add test_format1.csv, or pass --pairs FILE.")
    _last_day_seen(settings, log)
    [cohort] = _measured([_picked(today(settings, log), settings.target, log)], log, workers)
    if not cohort.size["pairs"]:
        raise InputError(
            f'Cohort "{settings.target.cohort}" is empty on {cohort.cutoff}, so there is nobody to score. '
            "Check --as-of, or raise window_days."
        )
    return cohort


def today(settings: Settings, log: Log) -> date:
    return settings.as_of or log.last_day


def plan_cutoffs(first_day: date, last_day: date, target: Target) -> list[date]:
    """The backtest's cutoff, then earlier ones. Every label window ends within the log.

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
        raise InputError(
            f"The log covers {days + 1} days ({first_day} to {last_day}), and a {horizon}-day horizon needs "
            f"{_days_needed(target) + 1}: some history, one horizon to train on and one to test on. "
            f"{remedy} older orders."
        )
    steps = range(CUTOFFS_PER_HORIZON + MOST_TRAINING_CUTOFFS)
    backs = sorted({horizon + step * horizon // CUTOFFS_PER_HORIZON for step in steps})
    return [last_day - timedelta(back) for back in backs if days - back >= _days_needed(target) - 2 * horizon]


def _days_needed(target: Target) -> int:
    return _burn_in(target) + SHORTEST_HISTORY_DAYS + 2 * target.horizon_days


def _burn_in(target: Target) -> int:
    """At a log's start every buyer looks new."""
    if target.cohort == "all":
        return 0
    return target.horizon_days if target.burn_in_days is None else target.burn_in_days


def _last_day_seen(settings: Settings, log: Log) -> date:
    """Found among the days up to `as_of`, so that it is the same whether or not later events exist."""
    days = [day for day, _, _ in log.daily if day <= today(settings, log)]
    if not days:
        raise InputError(
            f"--as-of {settings.as_of} is before the log's first day, {log.first_day}. Choose a later day."
        )
    return days[-1]


def _picked(cutoff: date, target: Target, log: Log, label_until: date | None = None) -> Cohort:
    return Cohort(cutoff, None, target, label_until, log.first_day + timedelta(_burn_in(target)))


def _from_log(template: str, cohort: Cohort) -> str:
    assert cohort.target
    return render(f"intermediate/{template}", cohort=cohort.target.cohort, BUY=BUY)


def _measured(cohorts: list[Cohort], log: Log, workers: Workers) -> list[Cohort]:
    buckets = workers.map("Counting cohorts", _measure_bucket, [(cohorts, files) for files in log.buckets])
    return [
        replace(cohort, size={name: sum(size[name] for size in sizes) for name in sizes[0]})
        for cohort, sizes in zip(cohorts, zip(*buckets, strict=True), strict=True)
    ]


def _measure_bucket(job: tuple[list[Cohort], tuple[Path, ...]], share: Share) -> list[dict[str, int]]:
    cohorts, files = job
    with connect(share) as db:
        db.view("staged", files)
        db.keep("events", f"select distinct user_id, merchant_id, day, action from staged where action = {BUY}")
        return [db.row(_from_log("cohort_size", cohort), **cohort.values) for cohort in cohorts]


def _listed(settings: Settings, log: Log, workers: Workers) -> Cohort:
    """Labelled pairs and pairs to score are one cohort, so that training leaves the features that scoring needs."""
    as_of = _last_day_seen(settings, log)
    files = {name: path for name, path in (("labelled", log.labelled), ("to_score", log.to_score)) if path}
    listed = settings.cache / "cohorts" / digest(code_version(), files, len(log.buckets)) / "pairs.parquet"

    def build(spare: Path) -> dict[str, Any]:
        with connect(workers.share()) as db:
            for name, path in files.items():
                db.view(name, path)
            bucket = bucket_of("user_id", len(log.buckets))
            db.write(spare / listed.name, render("intermediate/listed_cohort", files=files, bucket=bucket))
        return {}

    cached(listed.parent, build)
    if settings.events:
        return Cohort(today(settings, log), listed)
    folder = settings.cache / "cohorts" / digest(listed, log.fingerprint, as_of)
    found = cached(folder, lambda _: {"cutoff": _sale_day(listed, as_of, log, workers)})
    return Cohort(date.fromisoformat(found["cutoff"]), listed)


def _sale_day(listed: Path, as_of: date, log: Log, workers: Workers) -> date:
    """The last day on which a labelled pair first bought, so that a log that grows later cannot leak the labels."""
    last_purchase = max((day for day, action, _ in log.daily if action == BUY and day <= as_of), default=as_of)
    for purchases_only in (True, False):
        select = render("intermediate/first_purchases", has_labels=log.labelled, purchases_only=purchases_only, BUY=BUY)
        jobs = [(select, listed, files, bucket, as_of) for bucket, files in enumerate(log.buckets)]
        days = workers.map("Finding the cutoff", _first_purchases, jobs[:1])
        # No other bucket can beat the last day with any purchase, which is the usual answer.
        if not purchases_only or days != [last_purchase]:
            days += workers.map("Finding the cutoff", _first_purchases, jobs[1:])
        if any(days):
            return max(filter(None, days))
    if not log.labelled:
        return as_of
    labels = next((source.path for source in log.sources if source.role == "labels"), log.sources[0].path)
    raise InputError(
        f"None of the pairs in {labels} occurs in the log up to {as_of}. "
        "Check that the files belong together, that user and merchant are not swapped, and --as-of."
    )


def _first_purchases(job: tuple[str, Path, tuple[Path, ...], int, date], share: Share) -> date | None:
    select, listed, files, bucket, as_of = job
    with connect(share, bucket=bucket, as_of=as_of) as db:
        db.view("events", files)
        db.view("listed", listed)
        return db.row(select)["day"]
