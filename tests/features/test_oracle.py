import json
import math

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import features
from features.catalog import CLASSIC, FEATURES
from features.engine.database import Database
from features.settings import TMALL_LIMITS
from tests.features.oracle import Oracle, likeness, merchant_vectors, shop_events, tmall_events, where
from tests.logs import SALE_DAY, write_shop


@pytest.fixture(scope="module")
def tmall_oracle(tmall):
    profiles = {user: (gender, age) for user, age, gender in tmall.profiles.rows()}
    return Oracle(tmall_events(tmall.log, SALE_DAY), profiles, TMALL_LIMITS)


def compared(table):
    return [name for name in table.columns if name in FEATURES and name != "merchant_category_mix"]


def differences(row, expected, names):
    def agree(ours, theirs):
        return ours == theirs if None in (ours, theirs) else math.isclose(ours, theirs, rel_tol=1e-5, abs_tol=1e-5)

    return {name: (row[name], expected[name]) for name in names if not agree(row[name], expected[name])}


def assert_agreement(rows, oracle):
    names = compared(rows)
    assert len(rows) >= 20
    for row in rows.iter_rows(named=True):
        expected = oracle.features(row["user_id"], row["merchant_id"])
        assert differences(row, expected, names) == {}
        if "merchant_category_mix" in row:
            mix, shares = json.loads(row["merchant_category_mix"]), oracle.category_mix(row["merchant_id"])
            assert (mix["id"], mix["share"]) == (list(shares), pytest.approx(list(shares.values()), abs=0.00051))


def test_tmall_agrees_with_the_oracle(tmall, tmall_oracle):
    assert_frame_equal(tmall.table.select(tmall.pairs.columns), tmall.pairs, check_dtypes=False)
    assert_agreement(pl.concat([tmall.table.gather_every(8), tmall.table.tail(10)]), tmall_oracle)


def test_a_marketplace_agrees_with_the_oracle_at_an_earlier_cutoff(marketplace):
    cutoff = marketplace.table.drop_nulls("label")["cutoff"].max()
    rows = marketplace.table.filter(cutoff=cutoff).gather_every(9)
    limits = {"user": {"buys": 40, "clicks": 25}, "merchant": {"clicks": 30, "carts": 5}}
    assert_agreement(rows, Oracle(shop_events(marketplace.lines, cutoff), limits=limits, cutoff=cutoff, horizon=190))


@pytest.mark.parametrize("has_merchants", [True, False])
def test_purchases_alone_agree_with_the_oracle_at_every_cutoff(marketplace, tmp_path, has_merchants):
    lines = marketplace.lines.filter(type="buy").with_columns(
        store=pl.col("store") if has_merchants else pl.lit("shop")
    )
    # Days close enough for every window, and several lines of one item on a day.
    lines = pl.concat([lines, lines.gather_every(7)]).with_columns(
        day=pl.col("day").rank("dense").cast(pl.Int32).cast(pl.Date)
    )
    mapping = 'item = "sku"\ncategory = "department"\nbrand = "maker"\n[target]\nhorizon_days = 50'
    config = write_shop(tmp_path, lines, 'merchant = "store"\n' * has_merchants + mapping)
    table = features.build(config=config, out=tmp_path / "out")
    assert table["cutoff"].n_unique() > 5
    for (cutoff,), rows in table.partition_by("cutoff", as_dict=True).items():
        assert_agreement(
            rows.gather_every(len(rows) // 20), Oracle(shop_events(lines, cutoff), cutoff=cutoff, horizon=50)
        )


def test_no_feature_or_family_is_left_out(tmall, marketplace):
    # A column that never varies would agree with a wrong oracle too.
    varying = {name for one in (tmall, marketplace) for name in compared(one.table) if one.table[name].n_unique() > 1}
    declared = {name for name, feature in FEATURES.items() if not feature.is_intermediate}
    assert declared - varying == set()


def test_the_classic_recipes_shorter_sql_gives_the_same_columns(tmall):
    classic = tmall.build("classic")
    assert set(CLASSIC) <= set(classic.columns)
    assert_frame_equal(classic, tmall.table.select(classic.columns))


def test_factors_come_from_a_sample_of_whole_users_and_serve_everyone(tmall, tmall_oracle, monkeypatch):
    frames, frame = [], Database.frame
    monkeypatch.setattr(
        Database, "frame", lambda *query, **values: frames.append(frame(*query, **values)) or frames[-1]
    )
    cells = {(event.user, event.merchant) for event in tmall_oracle.events}
    monkeypatch.setattr("features.table.build.MAX_SAMPLE_CELLS", len(cells) - 1)
    table = tmall.build(("pair_visits_cosine", "pair_visits_dot"))

    [sample] = [rows[:, :2] for rows in frames if "merchant_name" in rows.columns and rows.width == 3]
    users = set(sample["user_name"])
    assert set(sample.rows()) == {cell for cell in cells if cell[0] in users}
    assert 0.3 < len(sample) / len(cells) < 0.7
    vectors = merchant_vectors([event for event in tmall_oracle.events if event.user in users])
    for user, merchant, dot, cosine in table["user_id", "merchant_id", "pair_visits_dot", "pair_visits_cosine"].rows():
        expected = likeness(where(tmall_oracle.events, user=user), merchant, vectors)
        assert {"dot": dot, "cosine": cosine} == pytest.approx(expected, abs=1e-5)
