"""The four forecasts, on generated shops whose future is known."""

from datetime import date, timedelta
from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import features
from flows import modeling
from flows.modeling.forecasts.backtest import MODEL
from flows.modeling.model import Model
from flows.modeling.rows import Rows
from tests.logs import write_shop

START, HORIZON = date(2021, 1, 1), 60
FORECASTS = ["prob", "expected_orders", "expected_spend", "next_order_date"]
train = partial(modeling.train, recipe="full", threads=1)


def orders_of(buys, random):
    """`buys` says for each customer and day whether they bought. Each has a basket of their own."""
    customer, day = np.nonzero(buys)
    amounts = random.lognormal(3, 0.7, len(buys))[customer] * random.gamma(8, 1 / 8, len(day))
    return pl.DataFrame(
        {"customer": customer, "day": np.datetime64(START) + day, "quantity": 1, "amount": amounts.round(2)}
    )


def steady(season, customers=500):
    """Each customer has a rate of their own, which `season` multiplies day by day."""
    random = np.random.default_rng(0)
    return orders_of(random.random((customers, len(season))) < random.gamma(1, 0.015, (customers, 1)) * season, random)


class Case:
    """A shop that is trained one horizon before its log ends."""

    def __init__(self, folder, orders, horizon=HORIZON):
        self.as_of = orders["day"].max() - timedelta(horizon)
        self.config = write_shop(folder, orders, f"[target]\nhorizon_days = {horizon}\n")
        self.table = features.build(config=self.config, out=folder / "out", as_of=self.as_of)
        self.training, self.scored = train(self.table), self.table.filter("is_scored")
        self.forecasts = modeling.score(self.training, self.scored)
        later = orders.filter(pl.col("day") > self.as_of).group_by(user_id=pl.col("customer").cast(pl.String))
        later = later.agg(orders=pl.len(), spend=pl.sum("amount"), first_day=pl.min("day"))
        self.bought = self.forecasts.join(later, on="user_id")

    def totals(self):
        """Each forecast total over the real one."""
        real = (len(self.bought), self.bought["orders"].sum(), self.bought["spend"].sum())
        return [self.forecasts[name].sum() / total for name, total in zip(FORECASTS, real, strict=False)]


@pytest.fixture(scope="module")
def seasonal(tmp_path_factory):
    """Two months of each year are three times as busy, and the log is cut just before the third such season."""
    days = np.arange(2 * 364 + 200)
    return Case(tmp_path_factory.mktemp("seasonal"), steady(np.where((days - 140) % 364 < HORIZON, 3, 1)))


def test_the_forecasts_agree_with_each_other(seasonal):
    forecasts = seasonal.forecasts
    assert forecasts.columns[3:] == FORECASTS and forecasts.null_count().sum_horizontal().item() == 0
    assert (forecasts["expected_orders"] >= forecasts["prob"]).all() and forecasts["expected_spend"].min() > 0
    assert forecasts["next_order_date"].is_between(seasonal.as_of, seasonal.as_of + timedelta(HORIZON), "right").all()


def test_the_totals_follow_a_season_that_the_log_has_shown(seasonal):
    assert seasonal.totals() == pytest.approx([1, 1, 1], abs=0.2)
    totals = seasonal.training.model.forecaster.totals(seasonal.forecasts, Rows.of(seasonal.scored.head(1)))
    assert totals["total"].to_list() == ["returning_customers", "orders", "spend"]
    assert totals["expected"].to_list() == pytest.approx([seasonal.forecasts[name].sum() for name in FORECASTS[:3]])
    assert totals["low"][1] < seasonal.bought["orders"].sum() < totals["high"][1] < 2 * totals["low"][1]


def test_the_totals_follow_a_collapse_in_the_last_weeks(tmp_path):
    # A third of the last whole horizon has seen it.
    days = np.arange(400)
    case = Case(tmp_path, steady(np.where(days < 400 - HORIZON * 4 // 3, 1, 0.3), customers=1_500))
    unchanged = case.table.filter(pl.col("cutoff") < case.as_of - timedelta(2 * HORIZON))["label"].mean()
    assert len(case.bought) / len(case.scored) < case.forecasts["prob"].mean() < 0.8 * unchanged


def test_next_to_nothing_is_forecast_for_a_yearly_closure(tmp_path):
    days = np.arange(2 * 364 + 100)
    orders = steady(np.where((days - 100) % 364 < 90, 0, 1), customers=200)
    table = features.build(config=write_shop(tmp_path, orders), out=tmp_path / "out", accept_log=True)
    assert modeling.score(train(table), table.filter("is_scored"))["prob"].sum() < 1


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    orders = steady(np.ones(360), customers=300)
    return orders, Case(tmp_path_factory.mktemp("small"), orders)


@pytest.mark.parametrize(
    "lines",
    [[(3, 1e6)], [(3, 20.0), (290, 1e6)], [(3, 20.0), (175, 1e6), (185, -1e6)]],
    ids=["first", "latest", "returned"],
)
def test_one_giant_order_hardly_moves_the_total(small, tmp_path, lines):
    orders, plain = small
    giant = pl.DataFrame(
        [(999, START + timedelta(day), np.sign(amount), amount) for day, amount in lines], orders.schema, orient="row"
    )
    case = Case(tmp_path, pl.concat([orders, giant]))
    assert case.forecasts["expected_spend"].sum() == pytest.approx(plain.forecasts["expected_spend"].sum(), rel=0.15)


def test_a_blank_amount_is_unknown_and_not_nothing(small, tmp_path):
    orders, plain = small
    case = Case(tmp_path, orders.with_columns(pl.when(pl.col("day") > START + timedelta(170)).then("amount")))
    assert case.forecasts["expected_spend"].sum() == pytest.approx(plain.forecasts["expected_spend"].sum(), rel=0.15)


def test_a_table_that_has_lost_a_column_is_told_what_that_costs(small):
    table = small[1].table
    assert train(table.drop("pair_spend", "pair_due_days")).model.forecaster
    with pytest.warns(match="no column label_days, so the model gives only prob"):
        assert not train(table.drop("label_days")).model.forecaster
    with pytest.raises(features.InputError, match="need the column pair_buy_days"):
        train(table.drop("pair_buy_days"))


def test_a_buyer_on_a_cycle_is_likelier_the_longer_they_have_waited(tmp_path):
    random = np.random.default_rng(0)
    starts, days = random.integers(200, size=(400, 1)), np.arange(360)
    case = Case(tmp_path, orders_of((days >= starts) & ((days - starts) % 40 == 0), random), horizon=20)
    is_due = case.scored["user_recency_days"] >= 20
    assert case.forecasts["prob"].filter(is_due).mean() > 0.9 > 0.1 > case.forecasts["prob"].filter(~is_due).mean()
    assert (case.bought["next_order_date"] - case.bought["first_day"]).dt.total_days().abs().mean() < 1.5


def test_a_row_gets_the_same_forecasts_alone_and_after_saving(seasonal, tmp_path):
    seasonal.training.model.save(tmp_path)
    model, rows = Model.load(tmp_path), seasonal.scored
    assert_frame_equal(modeling.score(model, rows), seasonal.forecasts, check_exact=True)
    assert_frame_equal(modeling.score(model, seasonal.table).tail(len(rows)), seasonal.forecasts)
    for some in (slice(7, 8), slice(0, 0)):
        assert_frame_equal(modeling.score(model, rows[some]), seasonal.forecasts[some])


def test_the_backtest_has_every_forecast_beside_its_baselines(seasonal):
    figures, table = seasonal.training.forecast_metrics, seasonal.table.drop_nulls("label")
    tested = table.filter(cutoff=table["cutoff"].max())
    assert figures.filter(by=MODEL)["forecast"].to_list() == FORECASTS
    assert "BG/NBD with Gamma-Gamma" in figures["by"] and figures["value"].is_finite().all()
    real = tested.select(pl.sum("label", "label_orders", "label_spend")).row(0)
    assert figures.filter(by=MODEL)["actual"].to_list()[:3] == pytest.approx(real)
    assert [rule.recipe for rule in seasonal.training.rules] == ["recency", "frequency", "rfm", "bgnbd"]


def test_the_backtests_forecasts_see_no_label_that_ends_after_its_cutoff(seasonal):
    table = seasonal.table.drop_nulls("label")
    is_later = pl.col("label_until") > table["cutoff"].max()
    labels = pl.col("label", "label_orders", "label_spend", "label_days", "label_last_days")
    changed = table.with_columns(pl.when(is_later).then(labels.top_k(1).first()).otherwise(labels))
    changed = changed.with_columns(label=pl.when(pl.int_range(pl.len()) % 9 == 0, is_later).then(0).otherwise("label"))
    one, other = seasonal.training.forecast_metrics, train(changed).forecast_metrics
    assert one["actual"][0] != other["actual"][0]
    assert_frame_equal(one.select("expected", "low", "high"), other.select("expected", "low", "high"))


def test_a_log_without_amounts_has_no_spend_and_the_unit_of_money_changes_nothing(small, tmp_path):
    orders, plain = small
    cents = Case(tmp_path, orders.with_columns(pl.col("amount") * 1024))
    assert_frame_equal(plain.forecasts, cents.forecasts.with_columns(pl.col("expected_spend") / 1024), rel_tol=1e-3)
    cents.config.write_text(cents.config.read_text().replace('amount = "amount"', ""))
    table = features.build(config=cents.config, out=tmp_path / "out")
    assert modeling.score(train(table), table).columns[3:] == ["prob", "expected_orders", "next_order_date"]


def test_labels_from_a_file_give_prob_alone(table):
    training = modeling.train(table.head(600), sampler="none", folds=2)
    assert modeling.score(training, table).columns[3:] == ["prob"] and training.forecast_metrics is None
