"""Whether the live lists are as new as they should be."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from features.errors import InputError, RunError, explained
from features.settings import Nightly, Settings
from flows.store.nights import NIGHTLY
from flows.store.records import Record
from flows.store.scorings import live_scoring

# For a night that takes longer than the one before.
LONGEST_GRACE = timedelta(hours=3)


class LastNight(Record, frozen=True):
    """A night with nothing new, or one that fails, leaves no scoring to tell of it."""

    FILE, REMEDY = "last-night.json", NIGHTLY

    ended: datetime
    failure: str | None = None


@contextmanager
def noting_the_end(settings: Settings) -> Iterator[None]:
    """Around a night, unless it is of another day."""

    def note(failure: str | None) -> None:
        if not settings.as_of:
            LastNight(ended=datetime.now(UTC), failure=failure).write(settings.out)

    try:
        yield
    except Exception as error:
        with suppress(OSError, InputError):
            note(explained(error) or f"Its log has the {type(error).__name__}.")
        raise
    note(None)


def night_status(settings: Settings) -> str:
    """Raises unless all is well. Without a config, the schedule is the one that the live scoring ran under."""
    if not (live := live_scoring(settings.out)):
        raise RunError(f"{settings.out} has no live list. Check --out, or run `{NIGHTLY}`.")
    nightly = live.settings.resumed(settings).nightly
    lists, night, confirmed = f"The live lists are as of {live.as_of}", LastNight.find(settings.out), live.finished
    if night and night.ended >= confirmed:
        if night.failure:
            raise RunError(f"{lists}, and the night of {_shown(night.ended, nightly)} failed. {night.failure}")
        confirmed = night.ended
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
