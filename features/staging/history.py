"""Whether a log is whole enough to replace a champion or a list."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import polars as pl

from features.settings import Settings
from features.staging.checks import ACCEPT, Check
from features.staging.gaps import KEPT_SHARES, VANISHED_SHARES, Hole, find_holes, find_loss
from features.staging.log import FileReport, Log
from features.staging.outline import daily_counts

# A hole of so many days fails the check, or else is a warning. One that the log ends in is judged by the second pair.
FAILING_DAYS, WARNING_DAYS = 27, 14
FAILING_DAYS_AT_END, WARNING_DAYS_AT_END = 14, 5
# For a record without daily counts: how far late cancellations may move the last day back.
CANCELLED_DAYS = 3


@dataclass(frozen=True)
class AcceptedLog:
    """The log when it was last used. A record without `daily` knows only its totals."""

    last_day: date
    events: int
    # The rows of its files, where they must have fallen as well.
    rows: int | None
    daily: pl.DataFrame | None
    # False under another mapping or with other ids, where only days that have all but vanished tell of a fault.
    is_read_alike: bool


def check_history(
    settings: Settings, log: Log, accepted: AcceptedLog | None, *, may_shrink: bool = False
) -> list[Check]:
    if settings.accept_log:
        return []
    last_day = log.last_day_until(settings.as_of)
    holes = find_holes(log.buyers, last_day) if log.labels_from_log else []
    # Those that matter: within the cohort's window, and no yearly closure.
    holes = [
        one
        for one in holes
        if (last_day - one.last_day).days < settings.target.window_days and not one.recurs_yearly(holes)
    ]
    loss = _loss(log, accepted, holes, settings.as_of or date.max) if accepted else None
    if loss and not may_shrink:
        remedy = f"Export it again in full or, if that is meant, {ACCEPT}."
        return [Check("lost_history", "failed", f"The log has lost history: {loss}. {remedy}")]
    # A log that has lost days may have holes that the accepted one had not.
    known_until = accepted.last_day if accepted and not loss else date.min
    checks = [_check_hole(hole, known_until, hole.last_day == last_day and not settings.as_of) for hole in holes]
    worst = max(filter(None, checks), key=lambda check: check.result == "failed", default=Check("holes", "passed"))
    return [Check("lost_history", "passed"), worst]


def rows_of(files: Iterable[FileReport]) -> int:
    return sum(file.counts["kept"] for file in files if file.role == "events")


def _loss(log: Log, accepted: AcceptedLog, holes: list[Hole], as_of: date) -> str | None:
    if accepted.daily is not None:
        before = accepted.daily.filter(pl.col("day") <= as_of)
        shares = KEPT_SHARES if accepted.is_read_alike else VANISHED_SHARES
        if len(before) and (loss := find_loss(before, daily_counts(log, None), shares)):
            what = "purchases" if loss.what == "buyers" else "other events"
            return f"from {loss.first_day} to {loss.last_day} it had {loss.before:,} {what}, and now has {loss.now:,}"
    elif as_of >= accepted.last_day:
        if (accepted.last_day - log.last_day).days > CANCELLED_DAYS:
            return f"it reached {accepted.last_day}, and now ends on {log.last_day}"
        events = sum(row.events for row in log.daily)
        share = 1 if any(hole.days >= WARNING_DAYS for hole in holes) else KEPT_SHARES["buyers"][1]
        lost_rows = accepted.rows is None or rows_of(log.sources) < share * accepted.rows
        if accepted.is_read_alike and lost_rows and events < share * accepted.events:
            return f"it had {accepted.events:,} events, and now has {events:,}"
    return None


def _check_hole(hole: Hole, known_until: date, is_at_end: bool) -> Check | None:
    failing, warning = (FAILING_DAYS_AT_END, WARNING_DAYS_AT_END) if is_at_end else (FAILING_DAYS, WARNING_DAYS)
    if hole.days_within(known_until, date.max) < warning:
        return None
    found = (
        f"The log has a hole: next to nobody bought in the {hole.days} days from {hole.first_day} to {hole.last_day}."
    )
    remedy = "Export those days again, or correct the dates of any stray rows after them."
    if hole.days < failing:
        return Check("holes", "warning", f"{found} Was the shop closed? If not: {remedy}")
    return Check("holes", "failed", f"{found} {remedy} If the shop was closed, {ACCEPT}.")
