from itertools import product

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import features
from features import InputError
from features.catalog import CLASSIC
from features.settings import TMALL_LIMITS
from tests.logs import BUY, CART, CLICK, EVENT, FAVORITE, SALE_DAY, random_tmall, write_tmall


@pytest.fixture
def build(tmp_path):
    """Each call gets folders of its own, so that nothing comes from a cache."""
    folders = (tmp_path / str(number) for number in range(100))

    def build(log, profiles, pairs, **settings):
        folder = next(folders)
        return features.build(write_tmall(folder / "in", log, profiles, pairs), out=folder / "out", **settings)

    return build


def test_a_limit_flags_only_what_is_above_it(build):
    logs, expected = [], []
    actions = {"clicks": CLICK, "carts": CART, "buys": BUY, "favorites": FAVORITE}
    for number, (of, action, excess) in enumerate(product(TMALL_LIMITS, actions, (0, 1))):
        limit = TMALL_LIMITS[of].get(action)
        # The events are spread over many of the other kind, so that those pass no limit of their own.
        other = pl.int_range((limit or 9_999) + excess - (action == "buys")) % 5_000 + 100
        user, merchant = (pl.lit(number), other) if of == "user" else (other, pl.lit(number))
        many = pl.select(user_id=user, seller_id=merchant, action_type=actions[action])
        logs += [many, pl.select(user_id=number, seller_id=number, action_type=BUY)]
        expected.append(bool(limit and excess))
    log = pl.concat(logs, how="vertical_relaxed").with_columns(item_id=1, cat_id=1, brand_id=1, day=SALE_DAY)
    profiles = pl.DataFrame({"user_id": range(len(expected)), "age_range": 1, "gender": 1})
    pairs = profiles.select("user_id", merchant_id="user_id", label=pl.col("user_id") % 2)
    assert build(log.select(EVENT), profiles, pairs, recipe="classic")["is_outlier"].to_list() == expected


def test_weights_and_limits_are_settings(build):
    log, profiles, pairs = random_tmall(0)
    weights = {"clicks": 1, "carts": 0, "buys": 0, "favorites": 0}
    table = build(log, profiles, pairs, recipe="classic", weights=weights, outliers={"user": {"carts": 3}})
    assert (
        (table["merchant_clicks"] / table["category_popularity"])
        .round(9)
        .is_in([1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])
        .all()
    )
    assert table["is_outlier"].to_list() == (table["user_carts"] > 3).to_list()


def test_limit_takes_the_first_labelled_pairs(build):
    log, profiles, pairs = random_tmall(0)
    table = build(log, profiles, pairs, recipe="classic", limit=10)
    assert table.select(pairs.columns).rows() == pairs.head(10).rows()


def test_pairs_that_never_occur_are_refused(build):
    log, profiles, pairs = random_tmall(0)
    with pytest.raises(InputError, match=r"None of the pairs in .*train_format1\.csv occurs in the log"):
        build(log, profiles, pairs.with_columns(pl.col("user_id") + 1_000))


def test_the_classic_file_has_the_documented_columns_and_is_parsed_once(command, tmp_path):
    data = write_tmall(tmp_path / "in", *random_tmall(0))
    command("build", "--data", data, "--recipe", "classic", "--to", "first.parquet")
    staged = {path: path.stat().st_mtime_ns for path in tmp_path.glob("data/processed/cache/staged/**/*.parquet")}
    command("build", "--data", data, "--recipe", "classic", "--to", "second.csv")
    assert staged and staged == {path: path.stat().st_mtime_ns for path in staged}
    first = pl.read_parquet(tmp_path / "first.parquet")
    assert first.columns == ["user_id", "merchant_id", "label", "is_outlier", *CLASSIC]
    assert_frame_equal(first, pl.read_csv(tmp_path / "second.csv"), check_dtypes=False)


def test_a_file_of_later_days_reuses_the_features_and_an_earlier_day_does_not(tmp_path):
    data, header = write_tmall(tmp_path / "in", *random_tmall(0)), ",".join(EVENT).replace("day", "time_stamp")
    builds = []
    for day in ("1120", "1121", "1101"):
        (data / f"user_log_{day}.csv").write_text(f"{header}\n1,1,1,1,1,{day},0\n")
        features.build(data, out=tmp_path / "out", recipe="classic")
        builds.append(len(list(tmp_path.glob("out/cache/features/*"))))
    assert builds == [1, 1, 2]


def test_counts_equal_those_published_from_the_full_log(real_data, tmp_path):
    folder = real_data / "tmall-log-head"
    published = pl.read_csv(folder / "published_counts.csv")
    ours = published.select("user_id", "merchant_id").join(
        features.build(folder, out=tmp_path), on=["user_id", "merchant_id"], maintain_order="left"
    )
    names = ["events", "items", "categories", "days", "clicks", "carts", "buys", "favorites"]
    assert ours.select(f"pair_{name}" for name in names).rows() == published.drop("user_id", "merchant_id").rows()


def test_both_formats_give_the_same_features(real_data, tmp_path):
    tables = [features.build(real_data / name, out=tmp_path) for name in ("tmall-format2", "tmall-pair-histories")]
    assert_frame_equal(*tables)
