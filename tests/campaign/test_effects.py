"""Pooled results, on cases that can be worked by hand and by seeded simulation."""

from datetime import date, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from flows.campaign.effects import campaign_results, customers_of
from flows.campaign.listings import SCHEMA, closed, followed_up, with_lists
from flows.campaign.sequential import Adjusted, smallest_rise
from flows.reporting.verdicts import outlook, verdict

DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(100)]


def add(listings, day, control_share=0.1, **lists):
    facts = dict.fromkeys(lists, SimpleNamespace(control_share=control_share, day=DAYS[day], drawn_on=None))
    record = SimpleNamespace(as_of=DAYS[day], horizon_days=10, lists=facts)
    return with_lists(
        listings, record, {name: pl.DataFrame({"merchant_id": "m"} | rows) for name, rows in lists.items()}
    )


def users(ids, group="target"):
    return {"user_id": list(ids), "group": group, "prob": 0.5}


def paid(*rows):
    rows = [(user, merchant, DAYS[day], amount, amount > 0) for user, merchant, day, amount in rows]
    return pl.DataFrame(rows, ["user_id", "merchant_id", "day", "amount", "is_purchase"], orient="row")


def test_a_customer_counts_from_their_first_listing_for_one_horizon():
    listings = add(add(SCHEMA.to_frame(), 0, x=users("ab")), 7, x=users("bc"))
    payments = paid(
        *[("a", "m", day, 1.0) for day in (0, 1, 10, 11)],
        *[("b", "m", 3, 20.0), ("b", "m", 4, -5.0), ("b", "m", 12, 7.0), ("b", "other", 5, 9.0)],
        *[("c", "m", 7, 3.0), ("c", "m", 12, 4.0), ("c", "m", 13, 5.0)],
    )
    listings = followed_up(listings, payments, DAYS[0], DAYS[12])
    figures = ("user_id", "days_seen", "orders", "spend")
    assert listings.select(figures).rows() == [("a", 10, 2, 2), ("b", 10, 1, 15), ("c", 5, 1, 4)]
    # A rolling export has lost the days of the closed ones.
    later = followed_up(listings, payments.filter(pl.col("day") > DAYS[7]), DAYS[8], DAYS[30])
    assert later.select(figures).rows() == [("a", 10, 2, 2), ("b", 10, 1, 15), ("c", 10, 2, 9)]
    assert followed_up(closed(listings), payments.clear(), DAYS[0], DAYS[30])["orders"].to_list() == [2, 1, 1]


def test_another_campaigns_customers_are_left_out_or_owned_up_to():
    listings = add(add(add(SCHEMA.to_frame(), 0, x=users("abc")), 5, y=users("bd")), 10, y=users("c"))
    results = campaign_results(followed_up(listings, paid(("a", "m", 1, 1.0)), DAYS[0], DAYS[11]), DAYS[11])
    assert (results["x"].target_users, results["x"].share_shared) == (3, pytest.approx(1 / 3))
    assert (results["y"].target_users, results["y"].taken_users, results["y"].share_shared) == (2, 1, 0)


def test_a_user_at_several_merchants_is_one_customer():
    listings = add(SCHEMA.to_frame(), 0, x=users("aa") | {"merchant_id": ["m", "n"]})
    listings = followed_up(listings, paid(("a", "m", 1, 1.0), ("a", "n", 1, 2.0)), DAYS[0], DAYS[5])
    assert customers_of(listings).select("prob", "returned", "orders", "spend").rows() == [(0.75, True, 2, 3)]


def campaign(size, rise, day=0, control_share=0.5, rate=0.3, listings=None, seed=0):
    random, ids = np.random.default_rng(seed), [f"{day}-{number}" for number in range(size)]
    is_target = random.random(size) > control_share
    rows = users(ids, np.where(is_target, "target", "control"))
    listings = add(SCHEMA.to_frame() if listings is None else listings, day, control_share, x=rows)
    buyers = np.array(ids)[random.random(size) < rate + rise * is_target].tolist()
    return followed_up(listings, paid(*((user, "m", day + 1, 9.0) for user in buyers)), DAYS[0], DAYS[day + 10])


@pytest.mark.parametrize(("rise", "words"), [(0.2, "It works"), (0, "No effect is shown:"), (-0.2, "It does harm")])
def test_verdicts(rise, words):
    [result] = campaign_results(campaign(2_000, rise), DAYS[10]).values()
    assert verdict(result).startswith(words) and not outlook(result)
    returned, orders, spend = result.effects
    assert returned.effect_low < rise < returned.effect_high and returned.effect == pytest.approx(rise, abs=0.05)
    assert spend.effect == pytest.approx(9 * orders.effect) == pytest.approx(spend.target_mean - spend.control_mean)


def test_a_verdict_counts_only_those_who_have_had_time_and_says_nothing_of_a_handful():
    [result] = campaign_results(add(campaign(400, 0), 10, x=users("abc")), DAYS[10]).values()
    compared = result.effects[0].target_users + result.effects[0].control_users
    assert (compared, result.target_users + result.control_users, result.share_seen) == (400, 403, 1)
    [result] = campaign_results(campaign(11, 0), DAYS[10]).values()
    assert verdict(result) == "There are too few customers to tell whether it works."


def test_a_change_of_the_control_share_between_seasons_is_no_effect():
    listings = campaign(3_000, 0, day=20, control_share=0.05, rate=0.8, listings=campaign(3_000, 0))
    [result] = campaign_results(listings, DAYS[30]).values()
    assert result.verdict == "none shown" and result.effects[0].target_mean > result.effects[0].control_mean + 0.1


def test_a_new_list_says_what_it_could_show_and_later_ones_how_that_improves():
    def week(listings, day):
        return add(listings, day, x=users((f"{day}-{n}" for n in range(300)), ["control"] * 30 + ["target"] * 270))

    [first], [second] = (
        campaign_results(one, DAYS[7]).values()
        for one in (week(SCHEMA.to_frame(), 7), week(week(SCHEMA.to_frame(), 0), 7))
    )
    assert "270 targets and 30 held back so far, a rise of" in outlook(first) and "after 2 weeks" in outlook(first)
    assert first.outlook.rise > second.outlook.rise > 2 * second.projected.rise and second.projected.weeks == 15


@pytest.mark.parametrize(("size", "rate"), [(300, 0.03), (2_400, 0.3), (600, 0.97)])
def test_nightly_looks_at_nothing_seldom_claim_an_effect(size, rate):
    """Customers enter over eight weeks, and a few spend hundreds of times the usual."""
    random = np.random.default_rng(0)
    entry = random.integers(0, 8, size)[:, None] * 7
    bought = random.poisson(-np.log(1 - rate) / 30 * random.gamma(2, 0.5, (size, 1)), (size, 80))
    bought = bought * (np.arange(80) > entry) * (np.arange(80) <= entry + 30)
    spent, coins = bought * random.lognormal(0, 2, bought.shape), (random.random((200, size)) > 0.1).astype(float)
    claims = np.zeros(len(coins), bool)
    for day in range(1, 80, 2):
        seen, orders = np.clip(day - entry, 0, 30), bought[:, : day + 1].sum(axis=1)
        rows, outcomes = seen[:, 0] > 0, np.column_stack([orders > 0, orders, spent[:, : day + 1].sum(axis=1)])
        reading = Adjusted.of(outcomes[rows], seen[rows])
        claims |= [(np.abs(effect) > reach).any() for effect, reach in map(reading.effects, coins[:, rows])]
    assert claims.mean() <= 0.06


def test_forecasts_narrow_the_interval_and_the_stated_rise_is_found_four_times_in_five():
    random = np.random.default_rng(0)
    prob, is_target = random.beta(1, 2, 2_000), (np.arange(2_000) >= 200).astype(float)
    rise, found, reaches = smallest_rise(prob, 1_800, 200), [], []
    for _ in range(500):
        random.shuffle(is_target)
        returned = random.random(2_000) < prob + is_target * rise * (1 - prob) / (1 - prob.mean())
        effect, reach = Adjusted.of(returned[:, None] * 1.0, prob).effects(is_target)
        found.append(effect[0] > reach[0])
        reaches.append(reach[0] / Adjusted.of(returned[:, None] * 1.0, 0 * prob).effects(is_target)[1][0])
    assert np.mean(found) == pytest.approx(0.8, abs=0.08) and np.mean(reaches) < 0.93
