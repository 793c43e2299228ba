"""Only a model that fits the settings and the log scores, and only a sound one becomes the champion."""

import json
from datetime import timedelta

import polars as pl
import pytest

from features.engine.workers import Workers
from features.settings import load_settings
from features.staging import stage
from flows.store.nights import read_history
from flows.store.runs import Run, read_champion
from flows.store.signature import why_misfit
from tests.nightly.conftest import FIRST, HORIZON, fails, night
from tests.nightly.shop import DAY, generated_orders


def misfit(shop, old="", new=""):
    shop.config.write_text(shop.config.read_text().replace(old, new))
    settings = load_settings(shop.config, out=shop.out)
    workers = Workers(settings.cache)
    return why_misfit(read_champion(shop.out), settings, (stage(settings, workers), workers))


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("[events]", '[events]\nmerchant = "StockCode"', "the mapped columns"),
        ("[events]", "[events]\nexclude_items = [3]", "exclude_items"),
        ('"UnitPrice"', '"InvoiceNo"', "another column as the amount"),
        ('"CustomerID"', '"InvoiceNo"', "another shop's log"),
        ("[target]", '[target]\ncohort = "new"', "[target]"),
    ],
)
def test_another_meaning_is_a_misfit(shop, old, new, words):
    assert words in misfit(shop, old, new)


def test_other_names_for_the_same_columns_still_fit(shop):
    shop.orders.filter(DAY.le(FIRST)).rename({"UnitPrice": "Cost", "CustomerID": "Who"}).write_csv(shop.file(FIRST))
    shop.config.write_text(shop.config.read_text().replace("CustomerID", "Who"))
    assert misfit(shop, "UnitPrice", "Cost") is None


def test_another_shop_with_the_same_ids_is_refused_by_score_and_retrained_by_nightly(shop, command):
    generated_orders(seed=1).filter(DAY.le(FIRST)).write_csv(shop.file(FIRST))
    assert "another shop's log" in command("score", *shop.flags, status=2).err
    night(shop)
    tonight = read_history(shop.out).night
    assert tonight.promoted and tonight.decision.startswith("The champion was trained on another shop's log")


def test_score_tells_an_old_champion_and_refuses_a_changed_one(shop, command):
    shop.configure(HORIZON, retrain_days=1)
    shop.deliver(FIRST + timedelta(1))
    assert "the champion is 1 days old" in command("score", *shop.flags).out
    model = read_champion(shop.out).model_folder / "model.json"
    model.write_text(model.read_text().replace('"slope": ', '"slope": -'))
    assert "is damaged" in command("score", *shop.flags, status=2).err


@pytest.mark.parametrize("key", ["settings", "chosen", "seen_until"])
def test_a_record_that_lacks_a_key_is_damaged(shop, command, key):
    path = read_champion(shop.out).folder / "run.json"
    path.write_text(json.dumps({name: value for name, value in json.loads(path.read_text()).items() if name != key}))
    assert "run.json is damaged" in command("score", *shop.flags, status=2).err


def test_a_model_below_chance_becomes_the_champion_only_by_request(shop, command):
    # In the last horizon, only the rare buyers come back.
    history = shop.orders.filter(DAY.le(FIRST - timedelta(HORIZON)))
    rare = history.filter(pl.len().over("CustomerID") < 4).with_columns(
        pl.col("InvoiceNo") + 10**6, InvoiceDate=pl.lit(FIRST) - pl.duration(days=pl.col("InvoiceNo") % HORIZON)
    )
    pl.concat([history, rare]).write_csv(shop.file(FIRST))
    shop.config.write_text(
        "accept_log = true\n" + shop.config.read_text().replace("[target]", "[target]\nwindow_days = 300")
    )
    fails(shop, "clearly below chance")
    champion = read_champion(shop.out)
    assert "clearly below chance, this run replaces it only with --promote" in command("train", *shop.flags).out
    assert read_champion(shop.out) == champion
    worst = Run.all_in(shop.out)[-1]
    assert "Warning: its held-out AUC" in command("runs", "--out", shop.out, "--promote", worst.id).out
    assert read_champion(shop.out) == worst
