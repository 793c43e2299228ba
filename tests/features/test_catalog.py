import doctest

from features.catalog import ALL_FEATURES, FEATURES
from features.catalog.dictionary import dictionary
from features.catalog.drivers import drivers
from features.cohorts import backtest
from tests.conftest import ROOT


def test_the_dictionary_in_the_docs_is_current():
    assert (ROOT / "docs/feature-dictionary.md").read_text() == dictionary() + "\n"


def test_meanings_are_said_with_the_buyers_value():
    assert ALL_FEATURES["user_buy_days_90d"].say(4) == "bought on 4 days in the last 90"
    assert ALL_FEATURES["user_buy_days_90d"].say(1) == "bought on 1 day in the last 90"
    assert ALL_FEATURES["user_buy_days_90d"].say(21) == "bought on 21 days in the last 90"
    assert ALL_FEATURES["pair_categories"].say(1) == "1 category touched at this merchant"
    assert ALL_FEATURES["merchant_repeat_share"].say(0.125) == "this merchant: 12.5% of buyers came back"
    assert all("7" in feature.say(7) for feature in ALL_FEATURES.values() if not feature.is_ingredient)


def test_every_driver_is_a_feature():
    assert {*drivers(("pair_buys",)), *drivers(("user_buys",))} <= set(FEATURES)


def test_the_worked_example_of_cutoffs():
    assert doctest.testmod(backtest) == (0, 2)
