from datetime import date

import polars as pl
import pytest

from features.catalog import ALL_FEATURES
from features.settings import Campaign
from flows import modeling
from flows.campaign.audiences import choose, is_control
from flows.campaign.reasons import reasons
from flows.modeling.rows import Rows

TODAY = date(2024, 6, 1)
SCORED = pl.DataFrame(
    [
        ("a", "x", 0.9, 100.0, 0),
        ("b", "x", 0.6, 900.0, 6),
        ("c", "x", 0.2, 500.0, 7),
        ("a", "y", 0.5, 10.0, 50),
        ("d", "y", 0.1, 20.0, 50),
    ],
    ["user_id", "merchant_id", "prob", "spend", "ago"],
    orient="row",
).with_columns(last_purchase=pl.lit(TODAY) - pl.duration(days="ago"), purchases=1)


@pytest.mark.parametrize(
    ("settings", "barred", "expected"),
    [
        ({}, [], "ax1"),
        ({"top": 3}, [], "ax1 bx2 ay3"),
        ({"top": 2, "audience": "at_risk"}, [], "cx1 bx2"),
        ({"top": 1, "per_merchant": True}, [], "ax1 ay1"),
        ({"share": 0.5, "per_merchant": True}, [], "ax1 bx2 ay1"),
        ({"top": 2, "skip_bought_days": 7}, [], "ay1 cx2"),
        ({"top": 2}, ["a"], "bx1 cx2"),
        ({}, list("abcd"), ""),
    ],
)
def test_who_is_listed(settings, barred, expected):
    listed = choose(SCORED, Campaign(**settings), TODAY, pl.Series(barred, dtype=pl.String))
    assert (
        " ".join(f"{u}{m}{rank}" for u, m, rank in listed.select("user_id", "merchant_id", "rank").rows()) == expected
    )


def test_the_control_group_is_a_fixed_tenth_of_users():
    # The SHA-256 of "abc" starts with ba7816bf, which is 0.7284 of the way up.
    assert is_control("abc", 0.729) and not is_control("abc", 0.728)
    assert is_control(17850, 0.5) == is_control("17850", 0.5)
    assert sum(is_control(user, 0.1) for user in range(20_000)) == pytest.approx(2_000, rel=0.05)


@pytest.mark.parametrize("direction", [1, -1])
def test_the_first_reason_is_the_largest_contribution_with_the_rows_own_value(table, direction):
    model, rows = modeling.train(table, recipe="full", folds=2).model, table.head(20)
    values, contributions = model.ranker.explain(Rows.of(rows))
    for row, said in enumerate(reasons(model, rows, direction)["reason_1"]):
        known = [at for at, value in enumerate(values[row]) if value == value]
        at = max(known, key=lambda at: direction * contributions[row, at])
        name = model.ranker.explained[at]
        assert said == ALL_FEATURES[name].say(rows[name][row] if name in rows else values[row, at])
