"""Logs with their full feature tables, each built once."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
import pytest

import features
from features.settings import load_settings
from features.table.build import build_table
from features.table.export import staged_cohorts
from tests.logs import random_tmall, write_shop, write_tmall

MARKETPLACE = """merchant = "store"
item = "sku"
category = "department"
brand = "maker"
action = "type"
[target]
horizon_days = 190
[outliers]
user = { buys = 40, clicks = 25 }
merchant = { clicks = 30, carts = 5 }
"""


@dataclass
class Tmall:
    log: pl.DataFrame
    profiles: pl.DataFrame
    pairs: pl.DataFrame
    flags: dict
    table: pl.DataFrame

    def build(self, recipe):
        """Another table of the same staged log. `recipe` may be the names of some features."""
        settings = load_settings(**self.flags)
        with staged_cohorts(settings) as (log, cohorts, _, workers):
            return build_table(settings, log, cohorts, recipe, workers).scan().sort("position").collect()


@dataclass
class Shop:
    lines: pl.DataFrame
    flags: dict
    table: pl.DataFrame


@pytest.fixture(scope="session")
def tmall(tmp_path_factory):
    """It is staged in several buckets. Its last pairs never bought, or never met."""
    log, profiles, pairs = random_tmall(0)
    everyone = profiles.select("user_id").join(
        pl.DataFrame({"merchant_id": [8, 19]}), how="cross", maintain_order="left_right"
    )
    others = everyone.join(pairs, on=everyone.columns, how="anti", maintain_order="left").head(20)
    pairs = pl.concat([pairs, others.with_columns(label=pl.lit(0, pl.Int64))])
    folder = tmp_path_factory.mktemp("tmall")
    flags = {"data": write_tmall(folder / "in", log, profiles, pairs), "out": folder / "out"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("features.staging.buckets.BUCKET_EVENTS", 2_500)
        return Tmall(log, profiles, pairs, flags, features.build(**flags))


@pytest.fixture(scope="session")
def marketplace(tmp_path_factory):
    """Text ids, browsing, money and returns, in a folder whose name SQL and a glob must both escape."""
    random, size = np.random.default_rng(0), 3_000
    sku, kind = (
        random.integers(60, size=size),
        random.choice(["buy", "click", "cart", "favorite"], size, p=[0.6, 0.3, 0.05, 0.05]),
    )
    sign = np.where((kind == "buy") & (random.random(size) < 0.15), -1, 1)
    lines = pl.DataFrame(
        {
            "customer": [f"c{number}" for number in random.integers(25, size=size)],
            "day": np.datetime64(date(2022, 1, 1)) + 3 * random.integers(200, size=size),
            "store": [f"s{number % 16}" for number in random.zipf(1.3, size)],
            "sku": [f"i{number}" for number in sku],
            "department": [f"d{number % 10}" for number in sku],
            "maker": [f"m{number % 7}" if number % 7 else None for number in sku],
            "type": kind,
            "quantity": sign * random.integers(1, 5, size),
            "amount": sign * (1 + random.gamma(2, 20, size).round(2)),
        }
    )
    folder = tmp_path_factory.mktemp("marketplace")
    flags = {"config": write_shop(folder, lines, MARKETPLACE), "out": folder / "o'brien [1]"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("features.cohorts.backtest.MOST_ROWS", 1)
        return Shop(lines, flags, features.build(**flags))
