from datetime import date, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import features
from features import InputError
from features.table.selection import full_features_in
from tests.logs import random_orders, write_shop

pytestmark = pytest.mark.usefixtures("one_training_cutoff")

START = date(2024, 1, 1)
# With the log's last day on day 100 and a 30-day horizon, the backtest's cutoff is day 70.
CUTOFF = START + timedelta(70)


def backtest_rows(folder, lines, target=""):
    """`lines` are (customer, day number, quantity, amount)."""
    lines = [("first", 0, 1, 1.0), ("steady", 35, 1, 1.0), ("last", 100, 1, 1.0), *lines]
    orders = pl.DataFrame(lines, ["customer", "day", "quantity", "amount"], orient="row")
    orders = orders.with_columns(day=pl.lit(START) + pl.duration(days="day"))
    config = write_shop(folder, orders, f"[target]\nhorizon_days = 30\n{target}")
    table = features.build(config=config, out=folder / "out").filter(cutoff=CUTOFF)
    return {row["user_id"]: row for row in table.iter_rows(named=True)}


def test_features_end_on_the_cutoff_and_labels_start_after_it(tmp_path):
    lines = [("on", 10), ("on", 70), ("after", 10), ("after", 71), ("end", 10), ("end", 100), ("late", 71)]
    rows = backtest_rows(tmp_path, [(*line, 1, 1.0) for line in lines])
    assert {name: (rows[name]["label"], rows[name]["user_buy_days"]) for name in ("on", "after", "end")} == {
        "on": (0, 2),
        "after": (1, 1),
        "end": (1, 1),
    }
    assert "late" not in rows


def test_a_day_is_one_purchase_and_only_known_returns_reduce_spend(tmp_path):
    lines = [(10, 2, 30.0), (10, 1, 20.0), (40, 1, 10.0), (50, -1, -15.0), (80, -1, -10.0)]
    row = backtest_rows(tmp_path, [("007", *line) for line in lines] + [("returner", 20, -1, -5.0)])
    assert "returner" not in row
    names = ("label", "user_buy_days", "user_spend", "user_basket_max", "user_gap_mean", "user_recency_days")
    assert [row["007"][name] for name in names] == [0, 2, 45, 50, 30, 30]
    assert row["007"]["user_returned_share"] == 0.25


def test_the_labels_count_days_and_net_spend_within_the_horizon(tmp_path):
    lines = {
        "twice": [(73, 1, 10.0), (73, 1, 5.0), (100, 1, 20.0), (90, -1, -4.0), (70, -1, -1.0)],
        "refunded": [(80, 1, 10.0), (81, -1, -50.0)],
        "returner": [(81, -1, -5.0)],
    }
    rows = backtest_rows(tmp_path, [(name, *line) for name in lines for line in [(10, 1, 50.0), *lines[name]]])
    labels = ("label", "label_orders", "label_spend", "label_days", "label_last_days")
    assert {name: [rows[name][label] for label in labels] for name in lines} == {
        "twice": [1, 2, 31, 3, 30],
        "refunded": [1, 1, 0, 10, 10],
        "returner": [0, 0, 0, None, None],
    }


def test_the_window_takes_its_last_day_and_not_the_one_before(tmp_path):
    rows = backtest_rows(tmp_path, [("in", 31, 1, 1.0), ("out", 30, 1, 1.0)], "window_days = 40")
    assert set(rows) == {"in", "steady"}


def test_cohort_new_waits_for_the_burn_in(tmp_path):
    lines = [("old", 19, 1, 1.0), ("old", 60, 1, 1.0), ("new", 20, 1, 1.0)]
    assert set(backtest_rows(tmp_path, lines, 'cohort = "new"\nburn_in_days = 20')) == {"new", "steady"}


def test_no_label_window_runs_past_the_log(tmp_path):
    orders = random_orders()
    table = features.build(config=write_shop(tmp_path, orders), out=tmp_path / "out", as_of="2025-01-01")
    assert table["label_until"].max() == orders["day"].max()
    assert table.filter(cutoff=date(2025, 1, 1))["label"].is_null().all()


@pytest.mark.parametrize(
    ("day", "message"), [(date(2024, 8, 1), "nothing between 2024-05-29"), (date(2199, 1, 1), "future")]
)
def test_a_mistyped_last_date_is_refused(tmp_path, day, message):
    orders = random_orders()
    config = write_shop(tmp_path, pl.concat([orders, orders.head(1).with_columns(day=day)]))
    with pytest.raises(InputError, match=message):
        features.build(config=config, out=tmp_path / "out")


def test_a_later_refund_under_the_same_order_number_is_unseen_in_a_replay(tmp_path):
    orders = random_orders().with_row_index("number")
    config = write_shop(tmp_path, orders, 'order = "number"\n[target]\nhorizon_days = 30')
    config.write_text(config.read_text().replace("orders.csv", "orders*.csv"))
    before = features.build(config=config, out=tmp_path / "out", as_of="2024-05-29")
    orders.head(50).with_columns(day=date(2024, 6, 1), quantity=-1).write_csv(tmp_path / "orders2.csv")
    assert_frame_equal(before, features.build(config=config, out=tmp_path / "out", as_of="2024-05-29"))


def test_two_stores_may_share_an_order_number(tmp_path):
    orders = random_orders().with_columns(store=pl.lit("a"), number=pl.int_range(pl.len()), status=pl.lit("paid"))
    cancelled = orders.with_columns(store=pl.lit("b"), status=pl.lit("cancelled"))
    rows = pl.concat([cancelled, orders.with_columns(status=None)])
    more = 'order = "number"\nmerchant = "store"\nstatus = "status"\n[target]\nhorizon_days = 30'
    table = features.build(config=write_shop(tmp_path, rows, more), out=tmp_path / "out").filter("is_scored")
    assert (set(table["merchant_id"]), table["pair_buy_days"].sum()) == ({"a"}, len(orders))


def test_a_single_shops_model_reads_its_carts_and_no_pair_feature(tmp_path):
    orders = random_orders().with_columns(
        type=pl.when(pl.col("quantity") > 1).then(pl.lit("buy")).otherwise(pl.lit("cart"))
    )
    config = write_shop(tmp_path, orders, 'action = "type"\n[target]\nhorizon_days = 30')
    used = full_features_in(features.build(config=config, out=tmp_path / "out").columns)
    assert "user_carts" in used and not [name for name in used if name.startswith(("pair", "merchant"))]


def test_a_short_log_is_told_which_horizon_fits(tmp_path):
    orders = random_orders(days=60)
    with pytest.raises(InputError, match="Set horizon_days = 26 or less"):
        features.build(config=write_shop(tmp_path, orders), out=tmp_path / "out")
    fitting = write_shop(tmp_path, orders, "[target]\nhorizon_days = 26")
    assert features.build(config=fitting, out=tmp_path / "out")["label"].sum() > 0


def test_a_single_shop_of_purchases_gets_no_click_or_merchant_feature(command, tmp_path):
    command("build", "--config", write_shop(tmp_path, random_orders()), "--to", "table.parquet")
    columns = pl.read_parquet(tmp_path / "table.parquet").columns
    assert {"user_spend", "user_gap_mean", "user_tenure_days"} <= set(columns)
    assert [name for name in columns if "click" in name or "merchant" in name] == ["merchant_id"]


def test_events_after_as_of_change_no_feature_even_when_that_day_is_empty(tmp_path):
    as_of = date(2024, 5, 1)
    orders = random_orders().filter(pl.col("day") != as_of)
    tables = [
        features.build(config=write_shop(tmp_path / name, rows), out=tmp_path / name / "out", as_of=as_of)
        for name, rows in (("all", orders), ("cut", orders.filter(pl.col("day") <= as_of)))
    ]
    assert_frame_equal(*tables)
