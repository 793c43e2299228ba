import tempfile
from pathlib import Path

import polars as pl
import pytest

from features.engine.database import _TEMPLATES
from features.engine.workers import Workers
from features.settings import load_settings
from features.staging import stage
from features.staging.buckets import query_buckets

EVENT = ["user_id", "merchant_id", "item_id", "category_id", "brand_id", "day", "action", "quantity", "amount"]


class Desk:
    """A scratch folder to put input files in and to stage them from."""

    def __init__(self, root):
        self.folder, self.out = root / "in [1]", root / "out"
        self.folder.mkdir()
        self.workers = Workers(root / "spill")

    def put(self, name, *lines):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return path

    def settings(self, events=None, **flags):
        source = {"events": {"path": self.folder} | events} if events else {"data": self.folder}
        return load_settings(**{"out": self.out} | source | flags)

    def stage(self, events=None, **flags):
        return stage(self.settings(events, **flags), self.workers)


def events_of(log, *columns):
    """With their ids as the input has them."""
    named = "{% from 'staging/names.sql' import name_of with context %}"
    named += ", ".join(f"{{{{ name_of('{name[:-3]}') }}}} as {name}" for name in EVENT[:5])
    select = f"select * replace ({_TEMPLATES.from_string(named).render(has=log.has)}) from events"
    with tempfile.TemporaryDirectory() as spill:
        events = query_buckets("", select, log.buckets, Workers(Path(spill)))
    events = events.select(events.columns[: len(EVENT)])
    assert events.columns in (EVENT, EVENT[:-2])
    assert events.height == sum(count for _, _, count in log.daily)
    return events.select(columns or events.columns).sort(pl.all()).rows()


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
