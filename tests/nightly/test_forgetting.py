"""An erased customer is in no file that we wrote, and stays out."""

import itertools
import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import features
from features.staging.forgotten import Forgotten
from features.staging.outline import outlined
from flows.store.runs import Run
from flows.store.scorings import Scoring, live_scoring
from tests.conftest import ROOT
from tests.logs import random_orders, random_tmall, write_shop, write_tmall
from tests.nightly.conftest import FIRST, LATER, night
from tests.nightly.shop import DAY


def traces(folder, *words):
    """The files that hold any of them, in any case."""

    def text(path):
        if path.suffix not in (".parquet", ".arrow"):
            return path.read_bytes().decode(errors="ignore")
        return (pl.read_parquet if path.suffix == ".parquet" else pl.read_ipc)(path).write_json()

    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in files if any(word in text(path).lower() for word in words)]


def is_intact(out):
    records = [*Run.all_in(out), *Scoring.all_in(out)]
    return len(records) == len(list(out.glob("[rs]*s/[0-9]*"))) and all(one.is_intact() for one in records)


@pytest.fixture
def customer(shop):
    """One who is listed and in the log's outline, and whose id is no part of another's."""
    live = live_scoring(shop.out)
    sampled = set(live.outline().sample["customer"])
    return next(one for one in live.table("campaign")["user_id"] if len(one) == 12 and outlined([one])[0] in sampled)


def test_they_are_in_no_file_now_or_after_later_nights(shop, command, customer):
    theirs, words = pl.col("CustomerID") == customer, (customer, "secret name")
    orders = shop.orders.with_columns(Name=pl.when(theirs).then(pl.lit("Secret Name")), Ok=pl.lit("yes"))
    shop = replace(shop, orders=orders)
    bad_row = orders.filter(theirs).head(1).with_columns(Quantity=pl.lit("some")).write_csv(include_header=False)
    shop.file(FIRST).write_text(orders.filter(DAY.le(FIRST)).write_csv() + bad_row)
    orders.select("CustomerID", "Name").unique().write_csv(shop.folder / "users.csv")
    mapping = shop.config.read_text().replace("[events]", '[events]\nconsent = "Ok"\nattributes = ["Name"]')
    more = '[users]\npath = "users.csv"\nuser = "CustomerID"\n[campaign]\ncolumns = ["Name", "Ok"]\nshare = 0.5\n'
    shop.config.write_text(f"max_bad_rows = 1\n{mapping}{more}")
    before = night(shop).table("customers")
    assert len(traces(shop.out, *words)) > 25 and traces(shop.out, *outlined([customer]))

    said = command("forget", f" {customer} ", "customer-9999", *shop.flags).out
    assert f"{customer}: erased" in said and "customer-9999: in no stored list" in said
    assert traces(shop.out, *words, *outlined([customer])) == [] and is_intact(shop.out) and shop.is_whole()
    assert_frame_equal(pl.read_parquet(shop.out / "customers.parquet"), before.remove(user_id=customer))
    assert len(pl.read_csv(shop.out / "customers.csv")) == len(before) - 1
    assert "Rewrote 0 files" in command("forget", customer, "--out", shop.out).out

    shop.file(LATER[0]).write_text(
        orders.filter(DAY.eq(LATER[0]) | theirs).with_columns(InvoiceDate=LATER[0]).write_csv()
    )
    assert set(before["user_id"]) - set(night(shop).table("scores")["user_id"]) == {customer}
    assert traces(shop.out, *words) == [] and list(shop.out.rglob("rejects.csv"))


def test_a_kill_at_any_step_leaves_all_readable_and_the_next_run_finishes(
    shop, command, customer, tmp_path, monkeypatch
):
    class Killed(BaseException):
        pass

    def killed_at(step, out):
        calls, move = itertools.count(), Path.replace

        def replace_or_die(path, target):
            if next(calls) == step:
                # A kill cleans nothing up.
                patch.setattr(shutil, "rmtree", lambda _: None)
                raise Killed
            return move(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", replace_or_die)
            try:
                command("forget", customer, "--out", out)
            except Killed:
                return True
        return False

    for step in itertools.count(1, 4):
        out = shutil.copytree(shop.out, tmp_path / str(step), symlinks=True, ignore=shutil.ignore_patterns("cache"))
        if not killed_at(step, out):
            break
        assert Run.all_in(out) and len(live_scoring(out).table("scores")) > 100
        if step == 25:
            command("score", "--config", shop.config, "--out", out)
        else:
            command("forget", "someone else", "--out", out)
        assert traces(out, customer) == [] and is_intact(out) and not Forgotten.read(out).unfinished
    assert step > 25


def test_a_copy_without_links_an_edited_list_and_a_damaged_file(shop, command, customer, tmp_path):
    out = shutil.copytree(shop.out, tmp_path / "copy")
    folder = live_scoring(out).folder
    (folder / "campaign.csv").write_text(f"user_id,note\n{customer},call\nother,write\n")
    (folder / "listings.parquet").write_bytes(b"damaged")
    (folder / "send/campaign.csv").write_text(f"Email;rank\n{customer};1\n")
    said = command("forget", customer, "--out", out, status=1).err
    assert "listings.parquet cannot be rewritten" in said and "send/campaign.csv cannot be rewritten" in said
    assert "was erased" in command("explain", customer, "--out", out, status=2).err
    assert "nobody was erased" in command("forget", customer, "--config", shop.config, status=2).err
    (folder / "send/campaign.csv").unlink()
    assert (folder / "campaign.csv").read_text() == "user_id,note\nother,write\n"
    (folder / "listings.parquet").unlink()
    assert traces(out, customer) == [] and not live_scoring(out).is_intact("campaign.csv")

    (out / Forgotten.FILE).write_text("{")
    assert "could come back" in command("score", "--config", shop.config, "--out", out, status=2).err


def test_what_format_1_stored_is_erased_in_any_spelling(command, tmp_path):
    with tarfile.open(ROOT / "tests/formats/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="tar")
    customer = pl.read_parquet("shop/out/campaign.parquet")["user_id"].str.to_lowercase()
    customer = customer.filter(customer.str.contains("@")).max()
    command("forget", customer.upper(), "--out", "shop/out")
    assert traces(tmp_path / "shop/out", f'"{customer}"', f"\n{customer},") == [] and is_intact(tmp_path / "shop/out")
    assert {one.format_version for one in Scoring.all_in(tmp_path / "shop/out")} == {1}


def test_either_of_a_persons_ids_erases_both_but_nobody_who_shares_a_telephone(command, tmp_path, one_training_cutoff):
    number, odd = pl.col("customer"), pl.int_range(pl.len()) % 2 == 1
    orders = random_orders(customers=60).with_columns(
        email=pl.when(odd | (number > "0019")).then(number + "@example.com"),
        phone=pl.when(number > "0019").then(pl.lit("555-shop")).otherwise("555-" + number),
    )
    config = write_shop(tmp_path, orders)
    config.write_text(config.read_text().replace('"customer"', '["email", "phone"]'))

    def users():
        return set(features.build(config=config, recipe="classic")["user_id"])

    before = users()
    first, second, *_ = sorted(one[4:] for one in before if f"{one[4:]}@example.com" in before)
    shared = max(before - {f"555-{n:04}" for n in range(20)})
    gone = {f"555-{first}", f"{first}@example.com", f"555-{second}", f"{second}@example.com", shared}
    command("forget", f"555-{first}", f"{second}@Example.com", shared, "--config", config)
    assert before - users() == gone and traces(tmp_path / "data/processed", *gone) == []


@pytest.mark.parametrize("is_shop", [False, True])
def test_whole_numbers(command, tmp_path, is_shop, one_training_cutoff):
    if is_shop:
        config = write_shop(tmp_path, random_orders(customers=60), 'id_type = "integer"\n[target]\nhorizon_days = 30')
    else:
        write_tmall(tmp_path / "tmall", *random_tmall(0))
        (config := tmp_path / "tmall.toml").write_text('data = "tmall"')
    before = set(features.build(config=config, recipe="classic")["user_id"])
    command("forget", f"00{max(before)}", "--config", config)
    assert before - set(features.build(config=config, recipe="classic")["user_id"]) == {max(before)}
    tables = (pl.read_parquet(path) for path in tmp_path.glob("data/processed/cache/**/*.parquet"))
    assert not any(max(before) in table["user_id"] for table in tables if "user_id" in table)
