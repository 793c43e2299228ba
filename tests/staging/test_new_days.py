"""A delivery is assembled and rolled up from its earliest changed day, and gives what a clean build gives."""

import shutil
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import features
from features.engine import database
from features.errors import InputError
from features.staging.shop import segments
from tests.staging.conftest import events_of

START = date(2024, 1, 1)
PLAIN = {"user": "who", "time": "when", "item": "sku", "quantity": "n", "unit_price": "price"}
WITH_ORDERS = PLAIN | {"order": "order", "status": "status"}


@pytest.fixture(scope="module")
def orders():
    """Some orders are returned in part on a later day, under their number."""
    random, size = np.random.default_rng(0), 600
    order = np.sort(random.integers(260, size=size))
    lines = pl.DataFrame({"order": order, "sku": random.zipf(1.5, size) % 9, "n": random.integers(1, 4, size)}).select(
        "order",
        "n",
        who=pl.format("c{}", pl.col("order") * 7 % 31),
        day=pl.col("order") // 3,
        sku=pl.format("s{}", "sku"),
        price=2.5,
        status=pl.when(pl.col("order") % 11 == 0).then(pl.lit("cancelled")).otherwise(pl.lit("paid")),
    )
    returns = lines.gather_every(9).with_columns(day=pl.col("day") + 20, n=-1, status=pl.lit("refunded"))
    return pl.concat([lines, returns], how="vertical_relaxed").sort("day", "order", maintain_order=True)


def deliver(desk, name, lines, first, last, *, has_blanks=False):
    lines = lines.filter(pl.col("day").is_between(first, last)).with_columns(when=START + pl.duration(days="day"))
    if has_blanks:
        is_first = pl.struct("order", "day").is_first_distinct()
        lines = lines.with_columns(pl.when(is_first).then(pl.col("who", "when", "status")))
    lines.drop("day").write_csv(desk.folder / name)


def assert_as_clean(desk, mapping, tmp_path):
    """Returns the day from which the log was assembled again."""
    shutil.rmtree(tmp_path / "clean", ignore_errors=True)
    log, clean = desk.stage(mapping), desk.stage(mapping, out=tmp_path / "clean")
    assert events_of(log) == events_of(clean)
    assert (log.daily, log.buyers, log.fingerprint) == (clean.daily, clean.buyers, clean.fingerprint)
    assert [one.counts for one in log.sources] == [one.counts for one in clean.sources]
    return log.buckets[0].segments[-1].since


@pytest.fixture(autouse=True)
def long_tails(monkeypatch):
    monkeypatch.setattr(segments, "LARGEST_TAIL", 1)


@pytest.mark.parametrize(("mapping", "has_blanks"), [(PLAIN, False), (WITH_ORDERS, False), (WITH_ORDERS, True)])
def test_new_days_overlaps_and_withdrawn_files(desk, orders, tmp_path, mapping, has_blanks):
    deliver(desk, "history.csv", orders, 0, 69, has_blanks=has_blanks)
    desk.stage(mapping)
    deliver(desk, "2024-03-15.csv", orders, 70, 74, has_blanks=has_blanks)
    assert assert_as_clean(desk, mapping, tmp_path) == START + timedelta(70)

    # A later export, in which some orders of the base have been cancelled since.
    later = orders.with_columns(status=pl.when(pl.col("order") % 5 == 0).then(pl.lit("cancelled")).otherwise("status"))
    deliver(desk, "2024-03-30.csv", later, 62, 89, has_blanks=has_blanks)
    assert assert_as_clean(desk, mapping, tmp_path) == START + timedelta(62)

    for name in ("2024-03-15.csv", "2024-03-30.csv"):
        (desk.folder / name).unlink()
    assert assert_as_clean(desk, mapping, tmp_path) == date.min


def test_days_that_the_base_had_can_be_withdrawn(desk, orders, tmp_path):
    deliver(desk, "history.csv", orders, 0, 69)
    deliver(desk, "new.csv", orders, 70, 74)
    desk.stage(WITH_ORDERS)
    (desk.folder / "new.csv").unlink()
    assert assert_as_clean(desk, WITH_ORDERS, tmp_path) == START + timedelta(70)


def test_a_file_that_joins_a_batch_changes_only_its_own_day(desk, orders, tmp_path):
    for day in range(40):
        deliver(desk, f"day-{day}.csv", orders, day, day)
    before = desk.stage(WITH_ORDERS)
    deliver(desk, "day-40.csv", orders, 40, 40)
    assert assert_as_clean(desk, WITH_ORDERS, tmp_path) == START + timedelta(40)
    assert desk.stage(WITH_ORDERS).fingerprint_until(START + timedelta(39)) == before.fingerprint_until(before.last_day)


def test_a_long_tail_becomes_the_base(desk, orders, tmp_path, monkeypatch):
    monkeypatch.setattr(segments, "LARGEST_TAIL", 0.1)
    deliver(desk, "history.csv", orders, 0, 69)
    desk.stage(WITH_ORDERS)
    deliver(desk, "new.csv", orders, 70, 89)
    assert assert_as_clean(desk, WITH_ORDERS, tmp_path) == date.min


@pytest.mark.parametrize("merchant", [{}, {"merchant": "n"}])
def test_extended_rollups_give_the_features_of_a_clean_build(desk, orders, tmp_path, merchant):
    def build(out):
        events = {"path": desk.folder} | WITH_ORDERS | merchant | {"category": "status"}
        return features.build(events=events, target={"horizon_days": 20}, out=out)

    deliver(desk, "history.csv", orders, 0, 69)
    build(desk.out)
    rolled_up = {path: path.stat().st_mtime_ns for path in desk.out.glob("cache/rollups/*/*/*.parquet")}
    deliver(desk, "new.csv", orders, 66, 86)
    assert_frame_equal(build(desk.out), build(tmp_path / "clean"), abs_tol=1e-4)
    assert rolled_up == {path: path.stat().st_mtime_ns for path in rolled_up} != {}


def test_only_the_code_that_stages_outdates_what_is_staged(tmp_path, monkeypatch):
    for name, folder in (("PACKAGE", database.PACKAGE), ("SQL", database.SQL)):
        monkeypatch.setattr(database, name, shutil.copytree(folder, tmp_path / name))

    def versions_after_editing(path):
        (tmp_path / path).write_text((tmp_path / path).read_text() + "\n")
        return database.staging_version.__wrapped__(), database.code_version.__wrapped__()

    first, second = map(versions_after_editing, ("PACKAGE/catalog/buyers.py", "SQL/intermediate/buyers.sql"))
    assert first[0] == second[0] == database.staging_version()
    assert first[1] != second[1]
    assert versions_after_editing("PACKAGE/staging/shop/layouts/shopify.toml")[0] != first[0]


def test_only_some_files_may_show_a_currency(desk):
    mapping = {"user": "who", "time": "when", "amount": "price"}
    for day, price in enumerate(("5.00", "$6.00", ""), 1):
        desk.put(f"{day}.csv", "who,when,price", f"a,2024-01-0{day},{price}")
    assert events_of(desk.stage(mapping), "amount") == [(None,), (5,), (6,)]
    desk.put("4.csv", "who,when,price", "a,2024-01-04,€7.00")
    with pytest.raises(InputError, match="several currencies"):
        desk.stage(mapping)


def test_an_undated_cancelled_order_counts_in_each_file_that_has_it(desk, tmp_path):
    mapping, undated = {"user": "who", "time": "when", "order": "n", "status": "status"}, "z,,9,cancelled"
    desk.put("a.csv", "who,when,n,status", *(f"a,2024-01-0{day},{day},paid" for day in range(1, 6)), undated)
    desk.stage(mapping)
    desk.put("b.csv", "who,when,n,status", "b,2024-01-05,6,paid", undated)
    assert assert_as_clean(desk, mapping, tmp_path) == date(2024, 1, 5)
