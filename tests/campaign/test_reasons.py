from collections import defaultdict
from datetime import date
from functools import partial

import polars as pl
import pytest

from features.catalog import ALL_FEATURES, CLASSIC
from flows.campaign.audiences import audience_of
from flows.campaign.reasons import list_reasons
from flows.campaign.themes import THEMES, fact_columns, theme_of

FACTS = {"cutoff": date(2024, 6, 1), "pair_recency_days": 94, "pair_gap_median": 30.0, "pair_tenure_days": 400.0}
FACTS |= {"pair_buy_days": 9, "pair_orders": 12.0, "pair_orders_90d": 0.0, "pair_spend": 1240.0, "buys": 80}


@pytest.mark.parametrize(
    ("theme", "facts", "words"),
    [
        ("timing", {}, "last ordered 94 days ago; usually every 30"),
        ("timing", {"pair_recency_days": 0}, "last ordered on 2024-06-01; usually every 30 days"),
        (
            "timing",
            {"pair_recency_days": 1, "pair_buy_days": 2},
            "last ordered 1 day ago, 30 days after the first time",
        ),
        ("frequency", {}, "12 orders since 2023-04-28, none in the last 90 days"),
        ("frequency", {"pair_orders": None}, "80 purchases on 9 days"),
        ("spend", {}, "has spent 1,240.00, or 103.33 an order"),
        (
            "range",
            {"user_items_bought": 34, "user_categories_bought": 1},
            "has bought 34 different items from 1 category",
        ),
        ("product", {"item_id": 0}, "last bought item 0"),
        (
            "product",
            {"item_id": "85123A", "brand_id": "B", "item_buyers": 40, "item_repeaters": 12},
            "last bought item 85123A (brand B), which 12 of its 40 buyers bought again",
        ),
        ("browsing", {"pair_clicks": 12, "pair_carts": 0, "pair_favorites": 1}, "12 clicks, 1 favourite"),
        ("profile", {"gender": 0, "age_range": 3}, "female, aged 25 to 29"),
        ("returns", {}, ""),
    ],
)
def test_facts(theme, facts, words):
    assert THEMES[theme].say(defaultdict(lambda: None, FACTS | facts)) == words


def test_every_feature_has_a_theme_and_every_fact_is_a_feature():
    in_a_shop, in_a_market = (partial(theme_of, has_merchants=has) for has in (False, True))
    names = [name for name, one in ALL_FEATURES.items() if not one.is_intermediate or name in CLASSIC]
    assert set(map(in_a_market, names)) == set(THEMES) == {*map(in_a_shop, names)}
    examples = (
        "user_fading_buy_days_60d",
        "user_buy_days_180d",
        "user_brand_buys",
        "item_label_rate",
        "user_spend_90d",
    )
    assert list(map(in_a_shop, examples)) == ["timing", "frequency", "product", "product", "spend"]
    assert in_a_market("user_spend") == "elsewhere" and in_a_market("pair_spend") == "spend"
    asked = {*fact_columns(has_merchants=True), *fact_columns(has_merchants=False)}
    assert asked - set(ALL_FEATURES) == {"cutoff", "item_id", "brand_id", "category_id"}


def said(audience, *rows):
    """Of the first row. A row is its purchase days, its basket, and the pushes of timing, frequency and spend."""
    scored = pl.DataFrame(rows, ["purchase_days", "basket", "timing", "frequency", "spend"], orient="row").with_columns(
        pushes=pl.struct("timing", "frequency", "spend"),
        facts=pl.Series([FACTS] * len(rows)),
        prob=0.5,
        expected_orders=1.0,
        expected_spend="basket",
        spend=1,
        purchases=1,
    )
    found = list_reasons(scored.head(1), scored, audience_of(audience, scored.columns, 90, has_rhythm=True), {})
    return [reason.split()[0] for reason in found.row(0) if reason]


def test_reasons_are_the_largest_pushes_beside_the_audiences_peers():
    usual = (3, 10.0, 0.0, 0.0, 0.0)
    assert said("likely", (3, 10.0, 1.0, 2.0, 0.1), usual) == ["12", "last"]
    assert said("at_risk", (3, 10.0, -1.0, 2.0, -2.0), usual) == ["has", "last"]
    assert said("valuable", (3, 900.0, 0.0, 2.0, 0.0), usual) == ["has", "12"]
    # One order lowers every one-time buyer's chance alike.
    assert said("one_time", (1, 10.0, -0.1, -2.0, 0.0), (1, 10.0, -0.9, -2.0, 0.0), usual) == ["last"]
