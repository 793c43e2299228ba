"""A small generated shop that has had its first night."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from features.errors import InputError
from flows.nightly.flow import nightly
from flows.store.runs import read_champion
from flows.store.scorings import Scoring, live_scoring
from tests.nightly.shop import Shop, generated_orders

HORIZON = 7
ORDERS = generated_orders()
# The last day of the first night's log, a Sunday, and the days still to come.
FIRST, *LATER = Shop(None, ORDERS).last_days(23)


def night(shop, **flags):
    """Runs the flow in this process, which spares each night the imports."""
    return Scoring.read(Path(nightly(config=shop.config, out=shop.out, threads=1, **flags)))


def fails(shop, words, **flags):
    before = live_scoring(shop.out), read_champion(shop.out)
    with pytest.raises(InputError, match=words):
        night(shop, **flags)
    assert (live_scoring(shop.out), read_champion(shop.out)) == before


@pytest.fixture(scope="session")
def opened(server, tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("shop"), ORDERS)
    shop.open(FIRST, HORIZON)
    night(shop)
    return shop


@pytest.fixture
def shop(opened, tmp_path):
    return replace(opened, folder=shutil.copytree(opened.folder, tmp_path / "shop", symlinks=True))
