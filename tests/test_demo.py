"""The demo files look like T-mall's, repeat exactly, and never replace a user's own."""

import json
from pathlib import Path

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from features.demo import DEMO_MARKER, write_demo
from features.errors import InputError

TINY = 0.001
PAIR = ["user_id", "merchant_id"]
HEADERS = {
    "user_log_format1.csv": "user_id,item_id,cat_id,seller_id,brand_id,time_stamp,action_type",
    "user_info_format1.csv": "user_id,age_range,gender",
    "train_format1.csv": "user_id,merchant_id,label",
    "test_format1.csv": "user_id,merchant_id,prob",
}
CLICK, CART, BUY, FAVORITE = (pl.col("action_type") == code for code in range(4))
DAY = pl.col("time_stamp")


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("demo")
    write_demo(folder)
    return folder


@pytest.fixture(scope="module")
def log(folder: Path) -> pl.DataFrame:
    log = pl.read_csv(folder / "user_log_format1.csv", schema_overrides={"time_stamp": pl.String})
    return log.rename({"seller_id": "merchant_id"})


@pytest.fixture(scope="module")
def train(folder: Path) -> pl.DataFrame:
    return pl.read_csv(folder / "train_format1.csv")


def contents(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_files_have_the_real_headers_and_spellings(folder: Path) -> None:
    texts = {name: content.decode() for name, content in contents(folder).items()}
    assert "generated" in texts.pop(DEMO_MARKER)
    assert {name: text.partition("\n")[0] for name, text in texts.items()} == HEADERS
    assert all(text.count("user_id") == 1 and '"' not in text and "." not in text for text in texts.values())
    assert ",0829," in texts["user_log_format1.csv"]
    assert ",,1111," in texts["user_log_format1.csv"]
    assert ",," in texts["user_info_format1.csv"]
    assert ",\n" in texts["user_info_format1.csv"]
    assert all(line.endswith(",") for line in texts["test_format1.csv"].splitlines()[1:])


def test_log_has_the_real_mix(log: pl.DataFrame) -> None:
    shares = log.select(click=CLICK, cart=CART, buy=BUY, favorite=FAVORITE, sale=DAY == "1111").mean().row(0)
    assert shares == pytest.approx((0.884, 0.0014, 0.060, 0.055, 0.193), rel=0.2, abs=0.001)
    assert 1 - log.n_unique() / log.height == pytest.approx(0.25, abs=0.03)


def test_log_has_the_real_quirks(log: pl.DataFrame) -> None:
    assert log["time_stamp"].min() == "0511"
    assert log.filter(CLICK)["time_stamp"].min() == "0520"
    assert log.filter(DAY > "1111")["action_type"].to_list() == [0] * 46
    assert len(log["user_id"].rle()) == log["user_id"].n_unique()
    assert log.select((DAY.shift() > DAY).any().over("user_id").mean()).item() > 0.9
    assert log.n_unique(["item_id", "merchant_id"]) == log["item_id"].n_unique()


def test_pairs_are_new_buyers_on_the_sale_day(folder: Path, log: pl.DataFrame, train: pl.DataFrame) -> None:
    test = pl.read_csv(folder / "test_format1.csv")
    pairs = pl.concat([train.select(PAIR), test.select(PAIR)])
    purchases = log.filter(BUY).join(pairs, on=PAIR)
    assert set(purchases["time_stamp"]) == {"1111"}
    assert purchases.n_unique(PAIR) == pairs.height
    assert set(train["user_id"]).isdisjoint(test["user_id"])
    assert sorted(pl.read_csv(folder / "user_info_format1.csv")["user_id"]) == sorted(set(pairs["user_id"]))


def test_a_few_training_pairs_belong_to_click_farms(log: pl.DataFrame, train: pl.DataFrame) -> None:
    for key, past_limit in [
        ("user_id", (CLICK.sum() > 4000) | (BUY.sum() > 100) | (FAVORITE.sum() > 450)),
        ("merchant_id", CART.sum() > 250),
    ]:
        farms = log.group_by(key).agg(is_farm=past_limit).filter("is_farm")
        assert 0 < train.join(farms, on=key).height < 0.2 * train.height


def test_labels_are_rare_and_weakly_predictable(log: pl.DataFrame, train: pl.DataFrame) -> None:
    buyers = log.filter(BUY).group_by(PAIR).agg(repeats=DAY.n_unique() > 1)
    table = train.join(buyers.group_by("merchant_id").agg(pl.mean("repeats")), on="merchant_id")
    table = table.join(log.group_by(PAIR).agg(items=pl.n_unique("item_id")), on=PAIR)
    assert table["label"].mean() == pytest.approx(0.061, abs=0.01)
    assert 0.55 < roc_auc_score(table["label"], table["repeats"]) < 0.7
    assert 0.55 < roc_auc_score(table["label"], table["items"]) < 0.7


def test_the_seed_decides_the_bytes_and_a_demo_can_be_replaced(tmp_path: Path) -> None:
    write_demo(tmp_path, TINY, seed=1)
    first = contents(tmp_path)
    write_demo(tmp_path, TINY, seed=2)
    assert all(content != first[name] for name, content in contents(tmp_path).items())
    write_demo(tmp_path, TINY, seed=1)
    assert contents(tmp_path) == first


def test_the_smallest_scale_still_fills_every_file(tmp_path: Path) -> None:
    write_demo(tmp_path / "new" / "folder", 1e-9)
    assert all(pl.read_csv(tmp_path / "new" / "folder" / name).height > 0 for name in HEADERS)


@pytest.mark.parametrize("over_a_demo", [False, True])
@pytest.mark.parametrize("name", [*HEADERS, DEMO_MARKER])
def test_a_file_of_the_users_is_never_overwritten(tmp_path: Path, name: str, over_a_demo: bool) -> None:
    if over_a_demo:
        write_demo(tmp_path, TINY)
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name}.*Choose another folder"):
        write_demo(tmp_path, TINY)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("scale", "seed"), [(0, 0), (-1, 0), (float("nan"), 0), (float("inf"), 0), (TINY, -1)])
def test_bad_settings_are_refused(tmp_path: Path, scale: float, seed: int) -> None:
    with pytest.raises(InputError, match="seed" if seed else "scale"):
        write_demo(tmp_path, scale, seed)
    assert contents(tmp_path) == {}


def test_a_file_is_not_a_folder(tmp_path: Path) -> None:
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="writable folder"):
        write_demo(tmp_path / "file", TINY)


def test_a_shops_export_has_seasons_and_returns_and_reads_with_its_toml(tmp_path: Path, command) -> None:
    write_demo(tmp_path, TINY)
    command("demo", tmp_path, "--shop", "--scale", 0.005)
    write_demo(tmp_path, TINY)
    facts = json.loads(command("check", "--config", tmp_path / "shop.toml", "--json").out)
    assert (facts["customers"], facts["is_demo"]) == (6_000, True)
    assert facts["rows"] == pytest.approx(10 * facts["customers"], rel=0.1)
    assert facts["orders"] == pytest.approx(4 * facts["customers"], rel=0.1)
    assert facts["returned"] == pytest.approx(0.03 * facts["bought"], rel=0.2)
    months = pl.read_csv(tmp_path / "orders.csv")["ordered_at"].str.head(7)
    assert months.is_sorted()
    assert (months == "2024-11").sum() > 1.5 * (months == "2025-01").sum()

    written = (tmp_path / "orders.csv").read_bytes()
    write_demo(tmp_path, 0.005, is_shop=True)
    assert (tmp_path / "orders.csv").read_bytes() == written
    (tmp_path / "shop.toml").write_text("mine")
    with pytest.raises(InputError, match=r"shop\.toml"):
        write_demo(tmp_path, TINY, is_shop=True)
