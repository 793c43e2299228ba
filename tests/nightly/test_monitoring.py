"""Drift and realised results, on cases that can be worked by hand and by simulation."""

from math import log

import numpy as np
import polars as pl
import pytest

from flows.campaign.results import effect_interval, realised, smallest_effect
from flows.modeling.evaluation.drift import baseline_of, psi, watched
from flows.store.nights import Bins

LIMIT = 0.25
SHAPES = {
    "smooth": lambda random, rows: random.normal(size=rows),
    "mostly ones": lambda random, rows: random.random(rows) < 0.95,
    "counts": lambda random, rows: random.poisson(2, rows),
    "nine values": lambda random, rows: random.integers(1, 10, rows),
    "spend": lambda random, rows: random.lognormal(3, 1, rows) * (random.random(rows) < 0.4),
    "capped": lambda random, rows: random.uniform(0, 150, rows).clip(max=90),
    "a sale day": lambda random, rows: np.where(random.random(rows) < 0.3, 40, random.integers(0, 180, rows)),
    "blanks": lambda random, rows: np.where(random.random(rows) < 0.3, np.nan, random.random(rows)),
}


def pairs(users, merchant=1, **columns):
    return pl.DataFrame({"user_id": list(users), "merchant_id": merchant, **columns})


def drift(then, now):
    return psi(baseline_of([pl.Series("x", then)])["x"], pl.Series(now))


def mix(rows, *parts):
    """Each part is a share of the rows, then their one value or the two ends of their range."""
    return np.concatenate([np.linspace(ends[0], ends[-1], round(share * rows)) for share, *ends in parts])


def test_psi():
    halves = pl.Series("x", [0] * 5_000 + [1] * 5_000)
    baseline = baseline_of([halves])["x"]
    assert psi(baseline, halves) == 0
    shifted = pl.Series("x", [0] * 2_000 + [1] * 8_000)
    assert psi(baseline, shifted) == pytest.approx(-0.3 * log(0.4) + 0.3 * log(1.6), rel=1e-3)
    assert psi(baseline, pl.Series("x", [0, 1, None] * 100)) > 1


@pytest.mark.parametrize("rows", [200, 5_000])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([(0.95, 1), (0.05, 0)], [(1, 0)]),
        ([(0.95, 0), (0.05, 1)], [(1, 1)]),
        ([(0.95, 1), (0.05, 0)], [(0.5, 1), (0.5, 0)]),
        ([(0.9, 1), (0.1, 0, 1)], [(1, 0, 1)]),
        ([(0.8, 5), (0.2, 0, 10)], [(0.8, 3), (0.2, 0, 10)]),
        ([(0.4, 2), (0.6, 0, 10)], [(1, 0, 10)]),
        ([(0.5, 0), (0.5, 1)], [(1, 0, 1)]),
        ([(1, 7)], [(0.7, 7), (0.3, 6)]),
        ([(1, 0)], [(0.7, 0), (0.3, 0.01, 1)]),
        ([(1, 7)], [(1, 3)]),
        ([(1, np.nan)], [(1, 0, 1)]),
    ],
)
def test_a_point_mass_that_comes_goes_or_moves_is_drift(one, other, rows):
    for sign in (1, -1):
        then, now = sign * mix(rows, *one), sign * mix(rows, *other)
        assert drift(then, now) > LIMIT and drift(now, then) > LIMIT


@pytest.mark.parametrize("shape", SHAPES)
def test_two_samples_of_one_distribution_show_no_drift(shape):
    random, draw = np.random.default_rng(0), SHAPES[shape]
    sizes = [(200, 200), (500, 500), (1_000, 1_000), (5_000, 5_000), (200, 5_000), (5_000, 200)]
    assert max(drift(draw(random, then), draw(random, now)) for then, now in sizes * 20) < LIMIT


@pytest.mark.parametrize("rows", [200, 5_000])
def test_values_that_age_slightly_show_no_drift(rows):
    random = np.random.default_rng(0)
    for draw in SHAPES.values():
        values = draw(random, rows)
        assert max(drift(values, values * factor) for factor in (0.98, 1 + 1e-7, 1.02)) < 0.1
    days = SHAPES["a sale day"](random, rows)
    assert drift(days, days + 2) < 0.1 and drift(0.5 ** (days / 30), 0.5 ** ((days + 2) / 30)) < 0.1
    assert drift([0.3] * rows, [0.1 + 0.2] * rows) == 0


def test_a_baseline_of_the_first_release_keeps_its_meaning():
    """Its edges lie on values, each of which belongs to the bin below."""
    stored = Bins.model_validate_json('{"edges": [0, 1], "shares": [0.6992, 0.2999, 0.0005, 0.0005]}')
    assert psi(stored, pl.Series([0] * 700 + [1] * 300)) < 1e-4
    assert psi(stored, pl.Series([0] * 300 + [1] * 700)) > LIMIT


def test_features_that_grow_with_the_log_are_not_watched():
    assert watched(["user_buys", "merchant_buys_7d", "user_buys_30d"]) == ["user_buys_30d"]


def power(rate, rise, targets, controls):
    """The share of simulated campaigns whose interval lies above 0."""
    draws = np.random.default_rng(0).binomial([targets, controls], [rate + rise, rate], (4_000, 2)).tolist()
    return np.mean([effect_interval(target, targets, control, controls)[1] > 0 for target, control in draws])


def test_the_effect_counts_each_user_once():
    """56 of 70 target users repeat, and 48 of 80 control users."""
    groups = ["target"] * 70 + ["control"] * 80
    campaign = pl.concat([pairs(range(150), merchant, group=groups) for merchant in (1, 2)])
    bought = pl.concat([pairs([*range(56), *range(70, 118)]), pairs(range(10), 2), pairs([60], 3)])
    figures = realised(campaign.with_columns(prob=0.5), campaign, bought)
    expected = {"target_users": 70, "control_users": 80, "effect": 0.2, "effect_low": 0.0524, "effect_high": 0.3339}
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert power(0.6, figures["smallest_effect"], 70, 80) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize(("targets", "controls"), [(450, 50), (90, 10), (50, 450), (9_000, 1_000)])
@pytest.mark.parametrize("rate", [0.01, 0.05, 0.5, 0.9])
def test_the_smallest_effect_is_shown_four_times_in_five(rate, targets, controls):
    if rise := smallest_effect(rate, targets, controls):
        assert power(rate, rise, targets, controls) == pytest.approx(0.8, abs=0.025)
    else:
        assert power(rate, 1 - rate, targets, controls) < 0.8


def test_a_tiny_control_group_without_a_repeater_is_not_taken_to_have_none():
    listed = pairs(range(305), prob=0.5, group=["target"] * 300 + ["control"] * 5)
    figures = realised(listed, listed, pairs(range(90)))
    assert power(0.3, figures["smallest_effect"], 300, 5) > 0.7


def test_no_smallest_effect_where_no_rise_could_be_shown():
    listed = pairs(range(20), prob=0.5, group=["target", "control"] * 10)
    figures = realised(listed, listed, listed)
    assert figures["effect"] == 0 and "smallest_effect" not in figures


def test_more_pairs_of_the_same_users_do_not_narrow_the_realised_interval():
    def interval(merchants):
        listed = pl.concat(pairs(range(60), at, prob=np.arange(60) / 60, group="target") for at in range(merchants))
        figures = realised(listed, listed, listed.filter(pl.col("user_id") % 3 == 0))
        return figures["auc_low"], figures["auc_high"]

    assert interval(10) == pytest.approx(interval(1))


def test_figures_that_the_rows_cannot_give_are_left_out():
    listed = pairs([1, 2], prob=[0.1, 0.9], group="target")
    figures = realised(listed, listed, pairs([3]))
    assert figures == {"pairs": 2, "positives": 0, "target_users": 2, "control_users": 0, "target_rate": 0}
