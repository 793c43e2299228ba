from datetime import date

import polars as pl
import pytest

from features.errors import InputError
from features.settings import Campaign
from flows.campaign.audiences import audience_of
from flows.campaign.control import is_control, with_groups
from flows.campaign.results import realised
from flows.campaign.segments import segment
from flows.campaign.selection import decide
from flows.campaign.where import matches

TODAY = date(2024, 6, 1)
SCORED = pl.DataFrame(
    [
        ("a", "x", 0.9, 100.0, 0, 9, 10, 5),
        ("a", "y", 0.5, 10.0, 50, 1, None, 40),
        ("b", "x", 0.6, 900.0, 6, 3, 30, 20),
        ("c", "x", 0.2, 500.0, 200, 4, 20, 30),
        ("d", "y", 0.1, 20.0, 95, 1, None, 44),
        # Overdue but small, a large buyer who is not overdue, and one who is likely to come anyway.
        ("e", "z", 0.3, 30.0, 90, 2, 10, 44),
        ("f", "z", 0.4, 800.0, 100, 2, 95, 44),
        ("g", "z", 0.55, 700.0, 60, 5, 10, 60),
        ("h", "z", 0.4, 600.0, 38, 5, 30, 44),
    ],
    ["user_id", "merchant_id", "prob", "spend", "silent_days", "purchase_days", "usual_gap_days", "due_in"],
    orient="row",
).with_columns(
    as_of=TODAY,
    last_purchase=pl.lit(TODAY) - pl.duration(days="silent_days"),
    next_order_date=pl.lit(TODAY) + pl.duration(days="due_in"),
    expected_orders="prob",
    expected_spend=pl.col("prob") * pl.col("spend") / pl.col("purchase_days"),
    purchases=1,
)


def decisions(barred="", has_rhythm=True, **settings):
    campaign = Campaign(**settings)
    audience = audience_of(campaign.audience, SCORED.columns, 90, has_rhythm=has_rhythm)
    return decide(SCORED, campaign, audience, {"refused": SCORED["user_id"].is_in(list(barred))})


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, "ax1"),
        ({"top": 3}, "ax1 bx2 gz3"),
        ({"top": 9, "audience": "at_risk"}, "cx1 hz2"),
        ({"top": 3, "audience": "at_risk", "has_rhythm": False}, "fz1 cx2 bx3"),
        ({"share": 0.2, "audience": "at_risk"}, "cx1 hz2"),
        ({"top": 3, "audience": "valuable"}, "bx1 fz2 gz3"),
        ({"top": 9, "audience": "valuable", "cost_per_contact": 2, "margin": 0.4, "lift": 0.05}, "bx1 fz2"),
        ({"top": 9, "audience": "due"}, "ax1 bx2"),
        ({"top": 9, "audience": "one_time"}, "ay1 dy2"),
        ({"top": 1, "per_merchant": True}, "ax1 ay1 gz1"),
        ({"share": 0.5, "per_merchant": True}, "ax1 ay1 gz1 bx2 fz2"),
        ({"top": 2, "skip_bought_days": 7}, "gz1 ay2"),
        ({"top": 2, "barred": "a"}, "bx1 gz2"),
        ({"barred": "abcdefgh"}, ""),
    ],
)
def test_who_is_listed(settings, expected):
    listed = decisions(**settings).filter(decision="listed").sort("rank", maintain_order=True)
    assert " ".join(f"{user}{merchant}{rank}" for user, merchant, rank, _ in listed.rows()) == expected


def test_each_pair_has_the_first_reason_that_keeps_it_off():
    found = decisions("b", audience="valuable", top=1, skip_bought_days=1, cost_per_contact=2, margin=1, lift=0.1)
    assert " ".join(found["decision"]) == "bought_lately cost refused size cost cost listed size size"


def test_segments():
    found = pl.concat([SCORED, SCORED.head(1).with_columns(purchase_days=pl.lit(0, pl.Int64))]).select(segment(90))
    assert " ".join(found.to_series()) == "loyal new repeat lapsed one_off slipping repeat loyal slipping prospect"


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("spend > 600 and country = 'France'", "b"),
        ("usual_gap_days > 25 -- a blank is no match", "bfh"),
        ("as_of - last_purchase > 95", "cf"),
        ("spend > (select median(spend) from customers) and Spend_profile is null", "fgh"),
    ],
)
def test_where(condition, expected):
    contacts = SCORED.select(
        pl.when(pl.col("user_id") < "c").then(pl.lit(one)).alias(name)
        for name, one in (("Country", "France"), ("Spend", "high"))
    )
    assert "".join(SCORED["user_id"].filter(matches("x", condition, SCORED, contacts, TODAY))) == expected


def test_where_takes_no_column_of_ours_for_the_users_and_keeps_their_cells_out_of_logs():
    contacts = pl.DataFrame({"Name": ["Ann"] * len(SCORED), "Spend": "high"})
    with pytest.raises(InputError, match="Spend_profile"):
        matches("x", "Spend > 1", SCORED, contacts, TODAY)
    with pytest.raises(InputError) as error:
        matches("x", "Name = 1", SCORED, contacts, TODAY)
    assert "Ann" in error.value.in_full and "Ann" not in str(error.value)


def test_weekdays_as_people_type_them():
    assert Campaign(weekdays="Mon").next_draw(TODAY) == date(2024, 6, 3)
    assert Campaign(weekdays=["friday", "SATURDAY"]).next_draw(TODAY) == TODAY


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
