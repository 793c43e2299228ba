"""Deployments on real servers: served with a schedule, and through a work pool."""

import shutil
import signal
import subprocess
import sys

import pytest

from features.demo import write_demo
from flows.store.models import Candidate
from flows.store.runs import read_champion
from flows.store.scorings import live_scoring
from tests.commands.test_server import ask, own_server_env, started, stored
from tests.conftest import ROOT, answers, free_port, wait_for
from tests.nightly.conftest import LATER

READY = "Ctrl-C stops serving."


def prefect(*arguments, env, cwd=None):
    command = [sys.executable, "-m", "prefect", *map(str, arguments)]
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def deployment(api, name):
    return ask(api, f"/deployments/name/{name}")


def request_run(api, name, **parameters):
    """Returns a function that reads the run's state."""
    run = ask(api, f"/deployments/{deployment(api, name)['id']}/create_flow_run", parameters=parameters)
    return lambda: ask(api, f"/flow_runs/{run['id']}")["state_type"]


def test_serve_runs_flows_on_request_and_on_schedule_with_a_server_of_its_own(shop):
    port = free_port()
    api, env = f"http://127.0.0.1:{port}/api", own_server_env(shop.folder)
    write_demo(shop.folder / "tmall", scale=0.003)
    shop.deliver(LATER[0])
    flags = ("--config", "shop.toml", "--out", "out", "--port", port, "--timezone", "Asia/Tokyo")

    # The sixth field counts seconds.
    with started(shop.folder, env, "-m", "flows.serve", *flags, "--cron", "* * * * * */15") as serve:
        said = serve.wait_to_say(READY)
        assert f"UI: http://127.0.0.1:{port}\n" in said
        assert f"PREFECT_API_URL={api} " in said
        assert ask(api.removesuffix("/api"), "/ui-settings")["api_url"] == api
        narrowed = {"sampler": "smote", "recipe": ["classic"], "folds": 2, "threads": 1}
        training = request_run(api, "train/repeat-buyers", data="tmall", out="other", **narrowed)

        with started(shop.folder, env, "-m", "flows.serve", "--port", free_port()) as second:
            assert "--name" in second.ends(2)

        assert wait_for(lambda: {training()} & {"COMPLETED", "FAILED", "CRASHED"}) == {"COMPLETED"}
        assert read_champion(shop.folder / "other").chosen == Candidate("classic", "smote")
        wait_for(lambda: live_scoring(shop.out).as_of == LATER[0])
        nightly = deployment(api, "nightly/repeat-buyers")
        assert nightly["entrypoint"] == "flows.nightly.flow.nightly"
        assert nightly["schedules"][0]["schedule"]["timezone"] == "Asia/Tokyo"
        serve.stop(signal.SIGINT)
    assert not answers(api)
    assert stored(env, "select distinct paused from deployment") == [(1,)]


def test_a_served_name_is_not_taken_over_but_is_free_once_its_server_is_killed(shop, prefect_env):
    api, env = prefect_env["PREFECT_API_URL"], prefect_env | {"PREFECT_HOME": str(shop.folder / "prefect")}
    # Each night waits for its files to settle, for longer than this test lasts.
    shop.configure(7, settle_seconds=600)
    shop.deliver(LATER[0])
    serve = ("-m", "flows.serve", "--name", "north", "--config", "shop.toml", "--out", "out")

    with started(shop.folder, env, *serve) as first:
        assert "nightly/north" in first.wait_to_say(READY)
        before, night = deployment(api, "nightly/north"), request_run(api, "nightly/north")
        elsewhere = env | {"PREFECT_HOME": str(shop.folder / "elsewhere")}
        with started(shop.folder, elsewhere, "-m", "flows.serve", "--name", "north", "--out", "south") as second:
            assert "being served" in second.ends(2)
        after = deployment(api, "nightly/north")
        assert all(after[key] == before[key] for key in ("paused", "parameters", "schedules", "version"))
        wait_for(lambda: night() == "RUNNING")
        first.stop(signal.SIGKILL)

    with started(shop.folder, env, *serve) as again:
        again.wait_to_say(READY)
        assert night() == "CRASHED"
        night = request_run(api, "nightly/north")
        wait_for(lambda: night() == "PENDING")
        again.stop(signal.SIGTERM, status=0)
    assert night() == "CRASHED"
    assert deployment(api, "nightly/north")["paused"]


def test_a_process_worker_runs_the_deployment_in_prefect_yaml_and_serve_leaves_it_alone(shop, prefect_env, run):
    shutil.copy(ROOT / "prefect.yaml", shop.folder)
    shop.deliver(LATER[0])
    api, env = prefect_env["PREFECT_API_URL"], prefect_env | {"REPEAT_BUYERS_HOME": str(shop.folder)}
    prefect("work-pool", "create", "repeat-buyers", "--type", "process", env=env)
    prefect("--no-prompt", "deploy", "--all", env=env, cwd=shop.folder)
    assert "work pool repeat-buyers" in run("flows.serve", status=2).stderr
    assert not deployment(api, "nightly/repeat-buyers")["paused"]
    request_run(api, "nightly/repeat-buyers", config="shop.toml", out="out")
    prefect("worker", "start", "--pool", "repeat-buyers", "--run-once", env=env)
    assert live_scoring(shop.out).as_of == LATER[0]


@pytest.mark.parametrize(
    ("flag", "value"), [("--cron", "61 2 * * *"), ("--timezone", "Mars/Olympus"), ("--name", "a/b"), ("--name", "a.py")]
)
def test_a_bad_schedule_or_name_is_refused(flag, value, command):
    assert value in command("serve", flag, value, status=2).err
