"""A command replaces only what it should, and leaves nothing open to everyone."""

import shutil
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest

from flows.store.scorings import Scoring, live_scoring
from tests.nightly.conftest import FIRST, LATER, fails, night
from tests.nightly.shop import DAY


def listed(shop):
    return set(live_scoring(shop.out).table("campaign")["user_id"])


def test_a_look_up_and_a_trial_list_use_nobody_up_and_the_night_stays_in_view(shop, command):
    live = live_scoring(shop.out)
    Path("one.csv").write_text("CustomerID\ncustomer-3\n")
    assert "is a look-up" in command("score", *shop.flags, "--pairs", "one.csv").out
    assert live_scoring(shop.out) == live
    assert Scoring.all_in(shop.out)[-1].table("scores")["user_id"].to_list() == ["customer-3"]

    trial, settings = listed(shop), shop.config.read_text()
    shop.config.write_text(f"{settings}[campaign]\ntop = 5\nskip_listed_days = 7\n")
    command("score", *shop.flags)
    assert "The latest night: There was no champion" in (shop.out / "report.html").read_text()
    sent = listed(shop)
    shop.deliver(LATER[0])
    night(shop)
    assert not listed(shop) & sent and listed(shop) <= trial


@pytest.mark.parametrize("name", ["campaign.csv", "send/campaign.csv", "scores.parquet", "current"])
def test_a_file_of_the_users_under_a_published_name_is_kept(shop, command, name):
    (shop.out / name).unlink()
    (shop.out / name).write_text("mine")
    assert "is not what this command writes" in command("nightly", *shop.flags, status=2).err
    if name.endswith("campaign.csv"):
        assert "is not what this command writes" in command("score", *shop.flags, status=2).err
    assert (shop.out / name).read_text() == "mine"


def zipped(source, target):
    shutil.unpack_archive(shutil.make_archive(target, "zip", source), target)


@pytest.mark.parametrize("copy_with", [shutil.copytree, zipped])
def test_a_copy_with_its_links_followed_just_works(shop, tmp_path, copy_with):
    copy_with(shop.folder, tmp_path / "copy")
    copy = replace(shop, folder=tmp_path / "copy")
    assert live_scoring(copy.out).id == live_scoring(shop.out).id and live_scoring(copy.out).as_of == FIRST
    copy.deliver(LATER[0])
    assert night(copy).as_of == LATER[0] and copy.is_whole()
    assert {path.stem for path in copy.out.iterdir()} - {"campaign_results"} == {
        path.stem for path in shop.out.iterdir()
    }
    folders = [*copy.out.glob("[rs]*s/*"), *copy.out.glob("cache/*/*")]
    assert len(folders) > 4 and not [path for path in folders if path.stat().st_mode & 0o007]


def test_nothing_is_readable_by_others(shop):
    files = [path for path in shop.out.rglob("*") if path.is_file() and path.name != ".lock"]
    assert shop.out / "campaign.csv" in files and not [path for path in files if path.stat().st_mode & 0o007]


def test_a_refusal_outlives_the_rows_and_the_file_that_told_of_it(shop):
    refuser, unsubscribed, *_ = live_scoring(shop.out).table("campaign")["user_id"]
    (stop := shop.folder / "stop.csv").write_text(f"{unsubscribed}\n")
    mapping = shop.config.read_text().replace("[events]", '[events]\nconsent = "Ok"')
    shop.config.write_text(f'{mapping}[campaign]\ndo_not_contact = "stop.csv"\n')
    for answer, is_listed in (("no", False), (None, False), ("yes", True)):
        answers = pl.when(pl.col("CustomerID") == refuser).then(pl.lit(answer, pl.String))
        shop.orders.filter(DAY.le(FIRST)).with_columns(Ok=answers).write_csv(shop.file(FIRST))
        assert refuser in night(shop).table("scores")["user_id"]
        assert listed(shop) & {refuser, unsubscribed} == ({refuser} if is_listed else set())
    stop.write_text("")
    fails(shop, "is empty, as a failed download leaves it")
