"""Drift and realised results, on cases that can be worked by hand."""

from math import log

import polars as pl
import pytest

from flows.campaign.results import realised
from flows.modeling.evaluation.drift import baseline_of, psi, watched


def pairs(users, merchant=1, **columns):
    return pl.DataFrame({"user_id": list(users), "merchant_id": merchant, **columns})


def test_psi():
    halves = pl.Series("x", [0] * 5_000 + [1] * 5_000)
    baseline = baseline_of([halves])["x"]
    assert psi(baseline, halves) == 0
    shifted = pl.Series("x", [0] * 2_000 + [1] * 8_000)
    assert psi(baseline, shifted) == pytest.approx(-0.3 * log(0.4) + 0.3 * log(1.6), rel=1e-3)
    assert psi(baseline, pl.Series("x", [0, 1, None] * 100)) > 1


def test_features_that_grow_with_the_log_are_not_watched():
    assert watched(["user_buys", "merchant_buys_7d", "user_buys_30d"]) == ["user_buys_30d"]


def test_the_effect_counts_each_user_once():
    """56 of 70 target users repeat, and 48 of 80 control users."""
    groups = ["target"] * 70 + ["control"] * 80
    campaign = pl.concat([pairs(range(150), merchant, group=groups) for merchant in (1, 2)])
    bought = pl.concat([pairs([*range(56), *range(70, 118)]), pairs(range(10), 2), pairs([60], 3)])
    figures = realised(campaign.with_columns(prob=0.5), campaign, bought)
    expected = {"target_users": 70, "control_users": 80, "effect": 0.2, "effect_low": 0.0524, "effect_high": 0.3339}
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert figures["smallest_effect"] == pytest.approx(0.212, abs=1e-3)


def test_figures_that_the_rows_cannot_give_are_left_out():
    listed = pairs([1, 2], prob=[0.1, 0.9], group="target")
    figures = realised(listed, listed, pairs([3]))
    assert figures == {"pairs": 2, "positives": 0, "target_users": 2, "control_users": 0, "target_rate": 0}
