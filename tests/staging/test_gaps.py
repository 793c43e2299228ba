"""What counts as lost history and as a hole, on daily counts."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from features.cohorts.cutoffs import plan_cutoffs
from features.errors import InputError
from features.settings import Target
from features.staging.gaps import Hole, find_holes, find_loss

START = date(2022, 1, 1)
DAYS = np.arange(730)


def day(number):
    return START + timedelta(int(number))


def buyers(rate):
    return np.random.default_rng(0).poisson(rate, len(DAYS))


def daily(counts, browsing=0):
    return pl.DataFrame({"day": map(day, DAYS), "buyers": counts, "browsing": browsing}).filter(pl.col("buyers") > 0)


def holes(counts):
    return find_holes(dict(daily(counts).select("day", "buyers").iter_rows()), day(DAYS[-1]))


def thinned(counts, share):
    return np.random.default_rng(1).binomial(counts, share)


def outside(first, last):
    return ~np.isin(DAYS, range(first, last + 1))


BROKEN = {
    "only the last month": lambda counts: counts * outside(0, 699),
    "the first two months": lambda counts: counts * outside(0, 59),
    "eleven weeks": lambda counts: counts * outside(400, 476),
    "a fortnight": lambda counts: counts * outside(600, 613),
    "the end": lambda counts: counts * outside(440, 729),
    "a third of the customers": lambda counts: thinned(counts, 0.66),
}
SOUND = {
    "a new day": lambda counts: counts,
    "rolling by a day": lambda counts: counts * outside(0, 1),
    "late cancellations": lambda counts: np.where(DAYS > 700, thinned(counts, 0.85), thinned(counts, 0.98)),
}


@pytest.mark.parametrize("rate", [2, 500])
@pytest.mark.parametrize("change", [*BROKEN, *SOUND])
def test_lost_history_is_told_from_ordinary_change(rate, change):
    counts = buyers(rate)
    loss = find_loss(daily(counts * outside(729, 729)), daily((BROKEN | SOUND)[change](counts)))
    assert bool(loss) == (change in BROKEN)


def test_the_lost_days_are_named():
    counts = buyers(50)
    loss = find_loss(daily(counts), daily(counts * outside(400, 476)))
    assert (loss.first_day, loss.last_day, loss.before, loss.now) == (day(400), day(476), counts[400:477].sum(), 0)
    assert find_loss(daily(counts, 100), daily(counts, 100 * outside(5, 300))).what == "browsing"


def test_an_export_may_roll_by_whole_months():
    counts = buyers(50)
    december, january = counts * outside(365, 729), counts * outside(0, 30) * outside(366, 729)
    assert not find_loss(daily(december), daily(january))
    assert find_loss(daily(counts * outside(366, 729)), daily(january))


@pytest.mark.parametrize("left", [0, 0.01])
def test_a_hole_is_found_even_with_stray_rows_in_it(left):
    counts = buyers(100)
    assert holes(np.where(outside(400, 476), counts, thinned(counts, left))) == [Hole(day(400), day(476))]


def test_a_shops_rhythm_is_no_hole():
    growing = np.random.default_rng(0).poisson(0.1 * 1.012**DAYS)
    for counts in (buyers(0.1), growing, buyers(100) * (DAYS % 7 < 2), buyers(900) * (DAYS % 30 == 9)):
        assert holes(counts) == []


def test_only_a_closure_of_two_years_is_yearly():
    found = holes(buyers(20) * outside(210, 240) * outside(400, 440) * outside(577, 606))
    assert [hole.recurs_yearly(found) for hole in found] == [True, False, True]


def test_no_label_window_lies_in_a_hole():
    hole, target = Hole(day(650), day(720)), Target(horizon_days=30)
    cutoffs = plan_cutoffs(START, day(729), target, [hole])
    assert cutoffs[0] == day(629) and cutoffs == sorted(set(cutoffs), reverse=True)
    older = plan_cutoffs(START, day(1100), target, [hole])
    assert day(736) in older and not [one for one in older if day(635) < one < day(705)]
    with pytest.raises(InputError, match=f"a hole from {day(650)}"):
        plan_cutoffs(day(600), day(729), target, [hole])
