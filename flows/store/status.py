"""Whether the live lists are as new as they should be."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from socket import gethostname
from typing import Any
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from features.errors import InputError, RunError, explained
from features.settings import Nightly, Settings
from flows.store.nights import NIGHTLY, Night
from flows.store.records import Record
from flows.store.scorings import live_scoring

# For a night that takes longer than the one before.
LONGEST_GRACE = timedelta(hours=3)


class LastNight(Record, frozen=True):
    """A night with nothing new, or one that fails, leaves no scoring to tell of it."""

    FILE, REMEDY = "last-night.json", NIGHTLY

    began: datetime
    # Of the last one that went well.
    ended: datetime | None = None
    failure: str | None = None
    # The machine and the process, until it has ended.
    running_in: tuple[str, int] | None = None

    @property
    def fault(self) -> str | None:
        machine, process = self.running_in or ("", 0)
        if machine == gethostname():
            try:
                os.kill(process, 0)
            except ProcessLookupError:
                return "Its process was killed."
            except PermissionError:
                pass  # it runs as another user
        return self.failure


@contextmanager
def noting_the_end(settings: Settings) -> Iterator[None]:
    """Around a night, unless it is of another day."""
    began = datetime.now(UTC)

    def note(**facts: Any) -> None:
        # On a full disk the night must still get as far as deleting its leftovers.
        with suppress(OSError, InputError):
            if not settings.as_of:
                before = LastNight.find(settings.out)
                LastNight(began=began, **{"ended": before and before.ended} | facts).write(settings.out)

    note(running_in=(gethostname(), os.getpid()))
    try:
        yield
    except BaseException as error:
        note(failure=explained(error) or f"It ended with {type(error).__name__}.")
        raise
    note(ended=datetime.now(UTC))


def night_status(settings: Settings) -> str:
    """Raises unless all is well. Without a config, the schedule is the one that the live scoring ran under."""
    if not (live := live_scoring(settings.out)):
        raise RunError(f"{settings.out} has no live list. Check --out, or run `{NIGHTLY}`.")
    nightly = (settings if settings.config else live.settings.resumed(settings.out)).nightly
    lists, night, confirmed = f"The live lists are as of {live.as_of}", LastNight.find(settings.out), live.finished
    # A `score` since then has made up for a failed night.
    if night and night.fault and (night.began > confirmed or Night.FILE in live.files):
        raise RunError(f"{lists}, and the night of {_shown(night.began, nightly)} failed. {night.fault}")
    confirmed = max(confirmed, (night and night.ended) or confirmed)
    deadline, last = _deadline(confirmed, nightly), _shown(confirmed, nightly)
    if datetime.now(UTC) > deadline:
        raise RunError(f'{lists}, and no night has ended since {last}. Check what runs it at "{nightly.cron}".')
    return f"{lists}, and were last confirmed at {last}. The next night must end by {_shown(deadline, nightly)}."


def _deadline(confirmed: datetime, nightly: Nightly) -> datetime:
    """One turn of the schedule later, so that it also holds where plain cron starts the nights at another hour."""
    start = confirmed.astimezone(ZoneInfo(nightly.timezone))
    try:
        before, due = (next(CronSim(nightly.cron, start, reverse)).astimezone(UTC) for reverse in (True, False))
    except (CronSimError, StopIteration):
        raise InputError(
            f'Cannot read the schedule {nightly.cron!r}. Give cron five fields, such as "0 2 * * *".'
        ) from None
    return confirmed + (due - before) + min((due - before) / 2, LONGEST_GRACE)


def _shown(moment: datetime, nightly: Nightly) -> str:
    return f"{moment.astimezone(ZoneInfo(nightly.timezone)):%Y-%m-%d %H:%M %Z}"
