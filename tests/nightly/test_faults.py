"""Whatever goes wrong, the last good outputs stay whole and the next run recovers."""

import os
import resource
import subprocess

from prefect import get_client
from prefect.client.schemas.sorting import FlowRunSort

from features.engine.lock import locked
from flows.store.scorings import live_scoring
from tests.nightly.conftest import LATER, night
from tests.nightly.killing import kill_runs


def test_killed_runs_lose_nothing(shop, prefect_env):
    assert kill_runs(shop, (day for day in LATER if day.isoweekday() != 6), 3, prefect_env).total() == 3


def test_damaged_files_are_rebuilt(shop):
    before = night(shop).table("scores")
    for path in [*shop.out.glob("cache/**/*.parquet"), shop.out / "scores.csv"]:
        path.write_bytes(path.read_bytes()[:100])
    assert night(shop).table("scores").equals(before)
    assert shop.is_whole()


def test_a_run_that_cannot_write_keeps_the_old_lists(shop, prefect_env):
    live = live_scoring(shop.out)
    shop.deliver(LATER[0])

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    done = subprocess.run(shop.command(), env=prefect_env, preexec_fn=limit_file_size, capture_output=True)
    assert done.returncode == 1
    assert live_scoring(shop.out) == live
    assert shop.is_whole()
    assert night(shop).as_of == LATER[0]


def test_a_second_run_says_who_holds_the_folder(shop, run):
    with locked(shop.out):
        done = run("flows.nightly", "--config", shop.config, "--out", shop.out, status=1)
    assert f"in use by process {os.getpid()}" in done.stderr


def test_no_input_is_a_failed_flow_run_and_never_the_demo(server, run, tmp_path):
    assert "data/raw" in run("flows.nightly", status=2).stderr
    assert not (tmp_path / "data/processed/demo").exists()
    with get_client(sync_client=True) as client:
        latest = max(client.read_flow_runs(sort=FlowRunSort.START_TIME_DESC), key=lambda one: one.created)
    assert latest.state.is_failed()
    assert "data/raw" in latest.state.message
