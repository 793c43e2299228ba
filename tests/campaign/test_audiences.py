from datetime import date

import polars as pl
import pytest

from features.settings import Campaign
from flows.campaign.audiences import choose
from flows.campaign.control import is_control, with_groups
from flows.campaign.results import realised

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


@pytest.mark.parametrize(("earlier", "now"), [("User{}@Example.com", "user{}@example.com"), ("{}.0", "{}")])
def test_a_user_keeps_the_group_of_their_earlier_spelling(earlier, now):
    written = list(map(earlier.format, range(50)))
    listed = pl.DataFrame({"user_id": list(map(now.format, range(50)))})
    then = with_groups(pl.DataFrame({"user_id": written}), 0.5, listed["user_id"].clear())["group"]
    assert with_groups(listed, 0.5, pl.Series(written))["group"].equals(then)
    assert not with_groups(listed, 0.5, listed["user_id"].clear())["group"].equals(then)


def test_a_stored_list_matches_in_any_case_and_keeps_its_groups():
    stored = pl.DataFrame(
        {"user_id": ["Ann@x.org", "Bob@x.org", "Cy@x.org", "cy@x.org"], "merchant_id": "shop", "prob": 0.5}
    ).with_columns(group=pl.Series(["target", "control", "target", "control"]))
    figures = realised(stored, stored, pl.DataFrame({"user_id": ["ann@x.org", "cy@x.org"], "merchant_id": "shop"}))
    names = ("pairs", "positives", "target_users", "control_users", "target_rate", "control_rate")
    assert [figures[name] for name in names] == [3, 2, 1, 1, 1, 0]
