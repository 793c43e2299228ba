"""Running the checks, and remembering from night to night when the log last gained a day."""

from features.staging.checks import Check, Clock
from features.staging.log import Log
from flows.runtime.workspace import Workspace
from flows.store.nights import Freshness


def checked_log(workspace: Workspace, log: Log) -> list[Check]:
    """Nights are counted on the calendar, from the night on which the log's last day was first seen.

    So a log from 2011 is fresh on its first night, and five runs in one night are one night. With --as-of they are
    counted up to that day instead.
    """
    settings = workspace.settings
    tonight, known = settings.nightly.tonight, Freshness.find(settings.out)
    last_day = log.last_day_until(settings.as_of)
    # A lost record only restarts the count.
    known_day, known_since = (known.last_day, known.seen_on) if known else (None, tonight)
    seen_on = known_since if known_day and last_day <= known_day else tonight
    idle = settings.as_of - last_day if settings.as_of else tonight - seen_on
    clock = Clock(known_day, (tonight - known_since).days, idle.days)

    checks = workspace.check(log, clock)
    if last_day == log.last_day and last_day != known_day:
        Freshness(last_day=last_day, seen_on=seen_on).write(settings.out)
    return checks
