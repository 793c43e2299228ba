import doctest
from datetime import timedelta

import duckdb
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import features
from features.catalog import FEATURES
from features.catalog.declaration import USER, N, Summary, X
from features.catalog.dictionary import dictionary
from features.catalog.drivers import drivers
from features.cohorts import cutoffs
from tests.conftest import ROOT
from tests.logs import random_orders, write_shop


def test_the_dictionary_in_the_docs_is_current():
    assert (ROOT / "docs/feature-dictionary.md").read_text() == dictionary() + "\n"


def test_every_driver_is_a_feature():
    assert {*drivers(("pair_buys",)), *drivers(("user_buys",))} <= set(FEATURES)


def test_a_derived_feature_reads_nothing_but_its_inputs():
    derived = [feature for feature in FEATURES.values() if not feature.summary and feature.inputs]
    assert derived
    with duckdb.connect() as db:
        for feature in derived:
            inputs = ", ".join(["current_date as cutoff", *(f"1 as {name}" for name in feature.inputs)])
            [statement] = db.extract_statements(f"select {feature.sql} from (select {inputs})")
            # DuckDB refuses a statement that names any other column.
            assert db.execute(statement, dict.fromkeys(statement.named_parameters, 1)).fetchall(), feature.name


def test_features_that_join_other_summaries_can_be_built_alone(tmall):
    names = ("pair_brand_match_sum", "pair_category_match_max", "pair_peer_repeat_share")
    assert_frame_equal(tmall.build(names).select(names), tmall.table.select(names))


def test_the_documented_declarations_add_features(monkeypatch, tmp_path):
    section = (ROOT / "docs/features.md").read_text().split("## Adding a feature")[1]
    names = {"days": Summary(USER, "purchase_days"), "USER": USER, "N": N, "X": X}
    for line in section.splitlines():
        if line.startswith("yield "):
            feature = eval(line.removeprefix("yield "), names)
            monkeypatch.setitem(FEATURES, feature.name, feature)
    orders = random_orders(customers=60, days=70)
    orders = orders.with_columns(type=pl.when(pl.col("quantity") > 1).then(pl.lit("buy")).otherwise(pl.lit("cart")))
    config = write_shop(tmp_path, orders, 'action = "type"\n[target]\nhorizon_days = 30')
    rows = features.build(config=config, out=tmp_path / "out").filter("is_scored")
    recent = orders.filter(pl.col("day") > rows["cutoff"][0] - timedelta(14), type="buy")
    assert rows["user_buy_days_14d"].sum() == len(recent) > 0
    assert rows["user_net_carts"].to_list() == (rows["user_carts"] - rows["user_buys"]).to_list()
    assert rows["user_carts_per_buy"].to_list() == pytest.approx((rows["user_carts"] / rows["user_buys"]).to_list())


def test_the_worked_example_of_cutoffs():
    assert doctest.testmod(cutoffs) == (0, 2)
