"""What the shop's daily buyers say of the season to come."""

from datetime import date, timedelta

import numpy as np
import pytest

from features.cohorts.trade import trade_at

DAYS = np.arange(800)


def season_share(daily, at=799, name="shop_season_share"):
    days = [date(2022, 1, 1) + timedelta(int(number)) for number in DAYS]
    buyers = {day: int(count) for day, count in zip(days, daily, strict=True) if count}
    return trade_at([days[at]], buyers, horizon_days=60)[name][0]


def test_last_years_lull_is_seen_once_the_log_has_it():
    daily = np.where((DAYS - 436) % 364 < 60, 50, 100)
    assert season_share(daily) == pytest.approx(50 / daily[-364:].mean(), rel=0.01)
    assert season_share(daily, at=71) == 1


@pytest.mark.parametrize("at", [340, 375, 500, 799])
@pytest.mark.parametrize(
    "daily", [1 + DAYS, 1.01**DAYS, np.where(DAYS < 200, 1, 100)], ids=["steady", "fast", "sudden"]
)
def test_growth_is_no_lull(daily, at):
    assert season_share(daily, at) > 0.95


def test_lost_days_are_no_lull():
    assert season_share(np.where((DAYS >= 436) & (DAYS < 480), 0, 100)) == 1


@pytest.mark.parametrize(("at", "expected"), [(380, 1), (743, 0), (713, 0.5)])
def test_a_closure_is_expected_once_it_has_been_seen_twice(at, expected):
    assert season_share(np.where((DAYS - 16) % 364 < 90, 0, 100), at, "shop_open_share") == expected


def test_a_late_export_is_no_decline():
    assert season_share(np.where(DAYS < 770, 100, 0), name="shop_recent_share") == 1
