"""What is checked before a log is used. Each query in sql/checks/ selects what is wrong, so no rows is a pass."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

import polars as pl

from features.engine.database import Database, ResourceBudget, connect, render
from features.engine.workers import Workers
from features.errors import InputError
from features.schema import KEYS
from features.settings import Settings
from features.staging.log import Log

# The furthest that any shop's clock is ahead of UTC.
EARLIEST_ZONE = timedelta(hours=14)
LIMITS = {"longest_leap_days": 90, "longest_pause_days": 30, "low_share": 0.2, "fewest_usual_events": 20}
ACCEPT = "run once with --accept-log"
# What to say of a check's first row.
MESSAGES = {
    "unique_keys": "{keys:,} pairs have more than one row of features. Delete the output's cache/, and run again.",
    "unknown_actions": (
        "{file} has {rows:,} rows with an unknown action, the first on line {line}. "
        "Correct them, or list the action in `actions` under [events]."
    ),
    "future_dates": (
        "{events:,} events are dated in the future, from {first_day}. "
        "Correct or remove their rows, or check `time_format` and `year` under [events]."
    ),
    "date_leaps": (
        "The log leaps from {day_before} to {day}, far into its future. "
        f"Correct or remove those rows or, if they are real, {ACCEPT}."
    ),
    "stray_days": (
        "The log has nothing between {day_before} and its last rows, of {day}, and every window would count from "
        "those. Correct their dates, or say which day is today with --as-of."
    ),
    "stale_log": (
        "The log is stale: it has had no new day for {nights} nights, and ends on {last_day}. "
        "Check the export that delivers it, or raise `stale_nights` under [nightly]."
    ),
    "low_volume": "{day} has {events:,} events, where a {day:%A} usually has {usual:,.0f}. Is its file whole?",
}
WARNINGS = {"low_volume"}


@dataclass(frozen=True)
class Check:
    name: str
    result: Literal["passed", "warning", "failed"]
    message: str = ""


@dataclass(frozen=True)
class Clock:
    """What only a nightly job knows, from the nights before."""

    # The log's last day when it last passed, and the nights since that day first came.
    known_day: date | None
    waited_nights: int
    # The nights that the log has now gone without a new day.
    idle_nights: int


def check_log(
    settings: Settings,
    log: Log,
    budget: ResourceBudget,
    accepted_day: date | None = None,
    clock: Clock | None = None,
) -> list[Check]:
    """Reads only the daily totals and the rejects, so that its cost does not grow with the events."""
    # A run with --as-of sees no later event, and its user vouches for the day.
    is_vouched = settings.as_of or settings.accept_log
    applies = {
        "unknown_actions": clock,
        "low_volume": clock,
        "future_dates": not settings.as_of,
        # Labels from a file bring their own cutoff, and such a data set is finished.
        "stray_days": log.labels_from_log and not is_vouched,
        "date_leaps": clock and not is_vouched,
        "stale_log": clock and not log.labelled,
    }
    values = {"today": (datetime.now(UTC) + EARLIEST_ZONE).date(), "accepted_day": accepted_day}
    values |= vars(clock) if clock else {}
    with connect(budget, **LIMITS, **values, stale_nights=settings.nightly.stale_nights) as db:
        daily = pl.DataFrame(log.daily, ["day", "action", "events"], orient="row")
        db.connection.register("daily", daily.filter(pl.col("day") <= (settings.as_of or date.max)).to_arrow())
        db.connection.register("rejects", _rejects(log).to_arrow())
        return [_check(db, name) for name, does in applies.items() if does]


def require_passed(checks: list[Check]) -> None:
    if failed := [f"The check {check.name} failed. {check.message}" for check in checks if check.result == "failed"]:
        raise InputError("\n".join([*failed, "Nothing was published."]))


def check_keys(parts: list[Path], workers: Workers) -> Check:
    """Of a feature table. A user's rows are all in one part, so the parts are checked apart."""
    checks = workers.map("Checking keys", _check_part, parts)
    return max(checks, key=lambda check: check.result == "failed")


def _check_part(part: Path, budget: ResourceBudget) -> Check:
    with connect(budget) as db:
        db.view_wide("keyed", [part])
        return _check(db, "unique_keys", keys=KEYS)


def _check(db: Database, name: str, **shape: Any) -> Check:
    faults = db.frame(render(f"checks/{name}", **shape))
    if faults.is_empty():
        return Check(name, "passed")
    return Check(name, "warning" if name in WARNINGS else "failed", MESSAGES[name].format(**faults.row(0, named=True)))


def _rejects(log: Log) -> pl.DataFrame:
    schema = pl.Schema({"line": pl.Int64(), "problem": pl.String(), "file": pl.String()})
    found = [
        pl.read_csv(source.rejects.read_bytes(), infer_schema=False).select(
            pl.col("line").cast(pl.Int64), "problem", file=pl.lit(str(source.path))
        )
        for source in log.sources
        if source.rejects
    ]
    return pl.concat([schema.to_frame(), *found])
