"""Deployments on real servers: served with a schedule, and through a work pool."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest

from features.demo import write_demo
from flows.store.models import Candidate
from flows.store.runs import read_champion
from flows.store.scorings import live_scoring
from tests.conftest import ROOT, answers, free_port, wait_for
from tests.nightly.conftest import LATER


def prefect(*arguments, env, cwd=None):
    command = [sys.executable, "-m", "prefect", *map(str, arguments)]
    done = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def serving(folder, env, *flags):
    """Yields what it said on starting. It must then stop quietly."""
    command, said = [sys.executable, "-m", "flows.serve", *map(str, flags)], folder / "serve.log"
    with said.open("w") as log, subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log) as process:
        try:
            wait_for(lambda: "Ctrl-C" in said.read_text() or process.poll() is not None)
            assert process.poll() is None, said.read_text()
            yield said.read_text()
        finally:
            process.terminate()
    assert "Traceback" not in said.read_text()


def test_serve_runs_flows_on_request_and_on_schedule_with_a_server_of_its_own(shop):
    port = free_port()
    api = f"http://127.0.0.1:{port}/api"
    env = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    env["PREFECT_HOME"] = str(shop.folder / "prefect")
    write_demo(shop.folder / "tmall", scale=0.003)
    shop.deliver(LATER[0])
    flags = ("--config", "shop.toml", "--out", "out", "--port", port, "--cron", "* * * * *")

    with serving(shop.folder, env, *flags, "--timezone", "Asia/Tokyo") as said:
        assert f"UI: http://127.0.0.1:{port}\n" in said
        assert f"PREFECT_API_URL={api} " in said
        parameters = ("data=tmall", "out=other", "sampler=smote", 'recipe=["classic"]', "folds=2", "threads=1")
        given = [word for parameter in parameters for word in ("-p", parameter)]
        prefect("deployment", "run", "train/repeat-buyers", *given, "--watch", env=env | {"PREFECT_API_URL": api})
        assert read_champion(shop.folder / "other").chosen == Candidate("classic", "smote")

        wait_for(lambda: live_scoring(shop.out).as_of == LATER[0])
        deployment = httpx.get(f"{api}/deployments/name/nightly/repeat-buyers", trust_env=False).json()
        assert deployment["entrypoint"] == "flows.nightly.flow.nightly"
        assert deployment["schedules"][0]["schedule"]["timezone"] == "Asia/Tokyo"
    assert not answers(api)


def test_a_process_worker_runs_the_deployment_in_prefect_yaml(shop, prefect_env):
    shutil.copy(ROOT / "prefect.yaml", shop.folder)
    shop.deliver(LATER[0])
    env = prefect_env | {"REPEAT_BUYERS_HOME": str(shop.folder)}
    prefect("work-pool", "create", "repeat-buyers", "--type", "process", env=env)
    prefect("--no-prompt", "deploy", "--all", env=env, cwd=shop.folder)
    prefect("deployment", "run", "nightly/repeat-buyers", "-p", "config=shop.toml", "-p", "out=out", env=env)
    prefect("worker", "start", "--pool", "repeat-buyers", "--run-once", env=env)
    assert live_scoring(shop.out).as_of == LATER[0]


@pytest.mark.parametrize(("flag", "value"), [("--cron", "61 2 * * *"), ("--timezone", "Mars/Olympus")])
def test_a_bad_schedule_is_refused(flag, value, command):
    assert value in command("serve", flag, value, status=2).err
