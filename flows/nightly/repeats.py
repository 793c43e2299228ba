"""Telling that tonight would only repeat the live lists."""

from pathlib import Path

import flows
from features.engine.cache import digest, file_digest
from features.engine.database import code_version
from features.settings import Settings
from features.staging.log import Log
from flows.store.nights import Night
from flows.store.runs import find_champion
from flows.store.scorings import Scoring, live_scoring


def up_to_date(settings: Settings, log: Log) -> Scoring | None:
    """The live scoring, if it is undamaged and nothing that it depends on has changed."""
    out, live, champion = settings.out, live_scoring(settings.out), find_champion(settings.out)
    if not live or not champion or not live.is_intact(Night.FILE, *live.files):
        return None
    is_linked = all((out / name).resolve() == live.folder / name for name in live.published_files)
    is_same = Night.read(live.folder).fingerprint == fingerprint(settings, log) and live.run == champion.id
    day = settings.calendar_day
    due = {name: one for name, one in settings.all_campaigns.items() if one.next_draw(day) == day}
    if not (is_linked and is_same):
        return None
    return live if all(live.lists[name].day == one.day_of_list(live.as_of, day) for name, one in due.items()) else None


def fingerprint(settings: Settings, log: Log) -> str:
    """Of all that the lists depend on, but for the champion."""
    return digest(
        log.fingerprint,
        settings.model_dump(mode="json", exclude={"config", "memory", "threads", "scheduler", "accept_log", "publish"}),
        [path.is_file() and file_digest(path) for path in settings.do_not_contact_files],
        code_version(),
        [file_digest(path) for path in sorted(Path(flows.__file__).parent.rglob("*.py"))],
    )
