"""Cohorts that files list: labelled pairs, and pairs to score."""

from datetime import date
from pathlib import Path

from features.cohorts.cohort import Cohort
from features.engine.cache import cached, digest
from features.engine.database import ResourceBudget, code_version, connect, render
from features.engine.workers import Workers
from features.errors import InputError
from features.schema import BUY, bucket_of
from features.settings import Settings
from features.staging.buckets import Bucket, view_buckets, view_names
from features.staging.log import Log


def listed_cohort(settings: Settings, log: Log, workers: Workers) -> Cohort:
    """Labelled pairs and pairs to score are one cohort, so that training leaves the features that scoring needs."""
    as_of = log.last_day_until(settings.as_of)
    files = {name: path for name, path in (("labelled", log.labelled), ("to_score", log.to_score)) if path}
    names = "names" in log.has and log.fingerprint
    listed = settings.cache / "cohorts" / digest(code_version(), files, len(log.buckets), names) / "pairs.parquet"

    def build(temporary: Path) -> None:
        with connect(workers.budget()) as db:
            for name, path in files.items():
                db.view(name, path)
            view_names(db, log.buckets)
            shape = {"files": files, "has": log.has, "bucket": bucket_of("user_id", len(log.buckets))}
            db.write(temporary / listed.name, render("intermediate/listed_cohort", **shape))

    cached(listed.parent, build)
    if log.labels_from_log:
        return Cohort(settings.as_of or as_of, listed)
    folder = settings.cache / "cohorts" / digest(listed, log.fingerprint, as_of)
    return Cohort(cached(folder, lambda _: _sale_day(listed, as_of, log, workers), date), listed)


def _sale_day(listed: Path, as_of: date, log: Log, workers: Workers) -> date:
    """The last day on which a labelled pair first bought, so that a log that grows later cannot leak the labels."""
    last_purchase = max((day for day, action, _ in log.daily if action == BUY and day <= as_of), default=as_of)
    for purchases_only in (True, False):
        select = render("intermediate/first_purchases", has_labels=log.labelled, purchases_only=purchases_only)
        jobs = [(select, listed, bucket, as_of) for bucket in log.buckets]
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


def _first_purchases(job: tuple[str, Path, Bucket, date], budget: ResourceBudget) -> date | None:
    select, listed, bucket, as_of = job
    with connect(budget, bucket=bucket.number, as_of=as_of) as db:
        view_buckets(db, [bucket])
        db.view("listed", listed)
        return db.row(select)["day"]
