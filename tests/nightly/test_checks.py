"""Each check can fail, and then nothing is published or promoted."""

from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from features.engine.workers import Workers
from features.staging.checks import check_keys
from flows.store.nights import Freshness, read_history
from tests.nightly.conftest import FIRST, HORIZON, LATER, fails, night
from tests.nightly.shop import DAY


@pytest.mark.parametrize(("day", "check"), [("2199-01-01", "future_dates"), ("2022-01-01", "date_leaps")])
def test_a_date_in_the_future_fails_and_leaves_no_trace(shop, day, check):
    stray = shop.folder / "orders/stray.csv"
    shop.orders.head(1).with_columns(InvoiceDate=pl.lit(day)).write_csv(stray)
    fails(shop, f"{check} failed.*{day}")
    stray.unlink()
    shop.deliver(LATER[0])
    assert night(shop).as_of == LATER[0]


def test_staleness_counts_calendar_nights_and_not_runs(shop):
    def last_gained_a_day(nights_ago):
        seen_on = datetime.now(UTC).date() - timedelta(nights_ago)
        Freshness(last_day=FIRST, seen_on=seen_on).write(shop.out)

    last_gained_a_day(13)
    assert night(shop) == night(shop)
    last_gained_a_day(14)
    fails(shop, f"no new day for 14 nights, and ends on {FIRST}")
    shop.deliver(LATER[0])
    assert night(shop).as_of == LATER[0]
    fails(shop, "no new day for 14 nights", as_of=LATER[14])


def test_an_unknown_action_fails_even_where_bad_rows_are_allowed(shop):
    shop.config.write_text(shop.config.read_text().replace("[events]", '[events]\naction = "Type"'))
    shop.orders.filter(DAY.le(FIRST)).with_columns(Type=pl.lit("buy")).write_csv(shop.file(FIRST))
    shop.orders.filter(DAY.eq(LATER[0])).head(2).with_columns(Type=pl.lit("paid")).write_csv(shop.file(LATER[0]))
    fails(shop, "2 rows with an unknown action, the first on line 2", max_bad_rows=10)


def test_a_thin_day_is_published_with_a_warning(shop):
    shop.configure(HORIZON)
    shop.orders.filter(DAY.eq(LATER[0])).head(3).write_csv(shop.file(LATER[0]))
    assert night(shop).as_of == LATER[0]
    [warning] = read_history(shop.out).night.warnings
    assert warning.startswith(f"{LATER[0]} has 3 events, where a {LATER[0]:%A} usually has")


@pytest.mark.parametrize(("users", "result"), [([1, 2, 3], "passed"), ([1, 2, 2], "failed")])
def test_keys_must_be_unique(tmp_path, users, result):
    for name, ids in (("a", [7]), ("b", users)):
        pl.DataFrame({"user_id": ids, "merchant_id": 1, "cutoff": FIRST}).write_ipc(tmp_path / f"{name}.arrow")
    assert check_keys(sorted(tmp_path.glob("*.arrow")), Workers(tmp_path)).result == result
