"""Ordinary nights: what is parsed, published, monitored and pruned."""

import subprocess
import sys
import threading
import time
from datetime import timedelta

import polars as pl
import pytest
from prefect import get_client
from sklearn.metrics import roc_auc_score

from features.demo import write_demo
from features.staging import FileChanged
from flows.nightly.flow import nightly
from flows.store.nights import read_history
from flows.store.runs import Run, read_champion
from flows.store.scorings import list_scorings, live_scoring
from tests.nightly.conftest import FIRST, HORIZON, LATER, night
from tests.nightly.shop import DAY, replay


def test_a_replay_retrains_reports_prunes_and_equals_a_clean_build(shop, prefect_env):
    shop.configure(HORIZON, retrain_days=4, keep_runs=1, keep_scorings=1)
    first, first_run = live_scoring(shop.out), read_champion(shop.out)
    scores, campaign, forecast = map(first.table, ("scores", "campaign", "forecast"))
    foreign = [first_run.folder / "models/notes.txt", shop.out / "cache/features/mine.txt", first.folder / "scores.csv"]
    for path in foreign:
        path.write_text("mine")

    notes = replay(shop, LATER[:9])

    assert list(notes) == [day for day in LATER[:9] if day.isoweekday() != 6]
    assert [(day - FIRST).days for day, one in notes.items() if one.promoted] == [4, 8]
    assert not any(one.warnings for one in notes.values())
    history = read_history(shop.out)
    assert history.drift["as_of"].unique().sort().to_list() == [FIRST, *notes]
    assert history.outcomes["as_of"].to_list() == [FIRST, *LATER[:2]]

    buyers = set(shop.orders.filter(DAY.is_between(LATER[0], FIRST + timedelta(HORIZON)))["CustomerID"])
    labels, realised = [user in buyers for user in scores["user_id"]], history.outcomes.row(0, named=True)
    targets = campaign.filter(group="target")["user_id"]
    assert realised["positives"] == sum(labels)
    assert realised["auc"] == pytest.approx(roc_auc_score(labels, scores["prob"]))
    assert realised["target_rate"] == pytest.approx(len(buyers & set(targets)) / len(targets))
    theirs = shop.orders.filter(
        DAY.is_between(LATER[0], FIRST + timedelta(HORIZON)), pl.col("CustomerID").is_in(set(scores["user_id"]))
    )
    totals = history.forecast_outcomes.filter(as_of=FIRST)
    assert totals["expected"].to_list() == forecast["expected"].to_list() and len(history.forecast_outcomes) == 9
    assert totals["actual"].to_list() == pytest.approx(
        [sum(labels), len(theirs), theirs["Quantity"].dot(theirs["UnitPrice"])]
    )
    with get_client(sync_client=True) as client:
        assert any(one.key == "outcomes" and str(FIRST) in one.data for one in client.read_latest_artifacts())

    assert [run.id for run in Run.all_in(shop.out)] == [read_champion(shop.out).id]
    assert [scoring.as_of for scoring in list_scorings(shop.out)] == list(notes)[2:]
    assert [path.read_text() for path in foreign] == ["mine"] * 3
    assert len(list(shop.out.glob("cache/features/*/"))) == 1
    assert shop.is_whole()
    assert shop.gap_to_clean_build(prefect_env) < 1e-6


def test_a_night_with_nothing_new_loads_no_model_library(shop, prefect_env):
    live = night(shop)
    command = [sys.executable, "-X", "importtime", *shop.command()[1:]]
    done = subprocess.run(command, env=prefect_env, capture_output=True, text=True, check=True)
    assert "Nothing is new" in done.stdout
    assert live_scoring(shop.out) == live
    assert not {line.split()[-1] for line in done.stderr.splitlines()} & {"sklearn", "xgboost", "matplotlib", "scipy"}


def test_only_new_files_are_parsed_and_a_copy_counts_once(shop, capsys):
    before = live_scoring(shop.out).table("scores")
    shop.deliver(LATER[0])
    copy = shop.file(LATER[0]).with_name("resent.csv")
    copy.write_bytes(shop.file(LATER[0]).read_bytes())
    assert [source.parsed for source in night(shop).inputs] == [False, True, False]
    said = capsys.readouterr()
    assert "counts once" in said.out
    assert "customer-" not in said.out + said.err

    copy.unlink()
    shop.file(LATER[0]).unlink()
    assert night(shop, accept_log=True).table("scores").equals(before)


def test_a_change_to_the_do_not_contact_file_is_something_new(shop):
    barred = shop.folder / "barred.csv"
    barred.write_text("")
    shop.config.write_text(shop.config.read_text() + '[campaign]\ndo_not_contact = "barred.csv"\n')
    best = night(shop).table("campaign")["user_id"][0]
    barred.write_text(f"CustomerID\n{best}\n")
    assert best not in night(shop).table("campaign")["user_id"]


def test_an_earlier_day_changes_nothing_live(shop):
    shop.deliver(LATER[0])
    shop.deliver(LATER[1])
    live = night(shop)
    assert night(shop, as_of=LATER[0]).is_replay
    assert live_scoring(shop.out) == live


def test_a_file_being_written_is_waited_for(shop):
    text, stop = shop.orders.filter(DAY.eq(LATER[0])).write_csv(), threading.Event()

    def write_slowly():
        with shop.file(LATER[0]).open("w", buffering=1) as file:
            for place, letter in enumerate(text):
                print(letter, end="", file=file, flush=True)
                if stop.wait(0.05):
                    return file.write(text[place + 1 :])

    writer = threading.Thread(target=write_slowly)
    writer.start()
    try:
        shop.configure(HORIZON, settle_seconds=1, wait_seconds=0)
        time.sleep(0.1)
        with pytest.raises(FileChanged, match="still being written"):
            night(shop)
        shop.configure(HORIZON, settle_seconds=1)
        threading.Timer(1.5, stop.set).start()
        assert night(shop).inputs[1].counts["kept"] == text.count("\n") - 1
    finally:
        stop.set()
        writer.join()


def test_tmall_files_are_never_stale_and_await_no_outcome(server, tmp_path):
    write_demo(tmp_path / "data", scale=0.003)
    (tmp_path / "settings.toml").write_text('recipe = "full"\nfolds = 2\nthreads = 1\n[nightly]\nsettle_seconds = 0\n')
    nightly(data=tmp_path / "data", config=tmp_path / "settings.toml", out=tmp_path / "out", as_of="2015-06-01")
    assert len(pl.read_csv(tmp_path / "out/scores.csv")) == len(pl.read_csv(tmp_path / "data/test_format1.csv"))
    assert read_history(tmp_path / "out").outcomes.is_empty()
    assert not (tmp_path / "out/forecast.csv").exists()
