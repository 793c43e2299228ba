"""Real processes and real Prefect servers: starting, being stopped, and failing plainly."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import polars as pl
import psutil
import pytest
from prefect.settings import PREFECT_API_URL, temporary_settings

from features.settings.flags import command_line, run
from flows.intent.demo import draw_visits
from flows.runtime.proxy import bypass_proxy
from tests.conftest import free_port, wait_for
from tests.logs import random_orders, write_shop

# "A few seconds", with room for a busy machine.
SECONDS_TO_END = 10
TRAIN = ("-m", "flows.train", "--config", "shop.toml", "--recipe", "classic", "--sampler", "smote", "--threads", 1)
# A flow whose main thread waits for a query that would take hours.
STUCK = """
from pathlib import Path
from prefect import flow
from features.engine.database import connect
from features.engine.workers import Workers
from flows.runtime.interrupts import interruptible
from flows.runtime.server import prefect_server
from flows.runtime.steps import Steps

def query(job, budget):
    with connect(budget) as database:
        print("Querying", flush=True)
        database.row("select sum(hash(range)) from range(10000000000000)")

@flow(name=Path.cwd().name)
def stuck():
    Steps()("Query", Workers(Path("spill"), 1).map, "Query", query, [1, 2])

with interruptible(), prefect_server() as server:
    server.run(stuck)
"""


class Job:
    def __init__(self, process, log):
        self.process, self.log, self.children = process, log, set()

    def said(self):
        with suppress(psutil.NoSuchProcess):
            self.children |= set(self.process.children(recursive=True))
        return self.log.read_text()

    def wait_to_say(self, words):
        wait_for(lambda: words in self.said() or self.process.poll() is not None)
        assert words in self.said()
        return self.said()

    def ends(self, status, seconds=240):
        """It must end quietly, and so must all that it started."""
        wait_for(lambda: (self.said(), self.process.poll())[1] is not None, seconds)
        assert self.process.returncode == status, self.said()
        wait_for(lambda: not any(map(is_alive, self.children)), SECONDS_TO_END)
        assert "Traceback" not in self.said()
        return self.said()

    def stop(self, number, status=None):
        usual = -number if number == signal.SIGKILL else 128 + number
        self.said()
        # A terminal signals the whole group, and `kill` only the process.
        (os.killpg if number in (signal.SIGINT, signal.SIGHUP) else os.kill)(self.process.pid, number)
        return self.ends(usual if status is None else status, SECONDS_TO_END)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def heed_signals():
    """A suite that runs in the background would hand down that it ignores them."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def started(folder, env, *arguments):
    command = [sys.executable, *map(str, arguments)]
    options = {"cwd": folder, "env": env, "start_new_session": True, "preexec_fn": heed_signals}
    with tempfile.NamedTemporaryFile() as log, psutil.Popen(command, stdout=log, stderr=log, **options) as process:
        try:
            yield Job(process, Path(log.name))
        finally:
            if process.poll() is None:
                process.kill()


def dead_proxy():
    address = f"127.0.0.1:{free_port()}"
    proxies = {"http_proxy": f"http://{address}", "HTTPS_PROXY": f"http://{address}"}
    return proxies | {"all_proxy": f"socks5://{address}", "no_proxy": "", "NO_PROXY": "shop.example"}


def own_server_env(folder):
    """No server is set, PREFECT_HOME is fresh, and nothing gets through the proxy."""
    env = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    return env | dead_proxy() | {"PREFECT_HOME": str(folder / "prefect")}


def stored(env, query):
    with closing(sqlite3.connect(Path(env["PREFECT_HOME"]) / "prefect.db")) as database:
        return database.execute(query).fetchall()


def ask(api, path, **body):
    def unless_busy():
        answer = httpx.request("POST" if body else "GET", api + path, json=body or None, trust_env=False, timeout=60)
        # The server answers 503 while its database is locked.
        return answer.status_code != 503 and answer

    return wait_for(unless_busy).raise_for_status().json()


@pytest.mark.slow
def test_two_jobs_start_their_servers_at_once_behind_a_proxy_after_a_first_start_was_killed(tmp_path):
    write_shop(tmp_path, random_orders())
    draw_visits(400).write_csv(tmp_path / "visits.csv")
    # Prefect's own limit, which any start now exceeds.
    env = own_server_env(tmp_path) | {"PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "1"}
    with started(tmp_path, env, "-m", "flows.nightly", "--config", "shop.toml") as killed:
        wait_for(lambda: list(tmp_path.glob("prefect/**/prefect.db-wal")))
        killed.stop(signal.SIGKILL)
        assert killed.children

    intent = ("-m", "flows.intent", "train", "visits.csv", "--model", "logistic", "--out", "visits", "--threads", 1)
    with started(tmp_path, env, *TRAIN) as one, started(tmp_path, env, *intent) as other:
        assert "The champion" in one.ends(0)
        assert "The model that predicts" in other.ends(0)
    assert stored(env, "select state_type from flow_run") == [("COMPLETED",)] * 2
    assert stored(env, "select distinct state_type from task_run") == [("COMPLETED",)]
    assert stored(env, "select count(*) from log where message like 'The champion%'") == [(1,)]


@pytest.mark.slow
def test_a_closed_terminal_ends_a_server_that_is_still_starting(tmp_path):
    write_shop(tmp_path, random_orders())
    with started(tmp_path, own_server_env(tmp_path), *TRAIN) as job:
        wait_for(job.process.children)
        assert job.stop(signal.SIGHUP) == ""


def test_ctrl_c_during_the_first_imports_is_quiet(tmp_path):
    with started(tmp_path, os.environ, "-X", "importtime", "-m", "flows.score") as job:
        while "cyclopts" not in job.said():
            assert job.process.poll() is None
        job.process.send_signal(signal.SIGINT)
        assert job.process.wait(SECONDS_TO_END) in (-signal.SIGINT, 130)
        assert "Traceback" not in job.said()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_long_query_and_its_flow_run(number, prefect_env, tmp_path):
    with started(tmp_path, prefect_env | dead_proxy(), "-c", STUCK) as job:
        said = job.wait_to_say("Querying")
        assert job.stop(number) == said
    [ended] = ask(prefect_env["PREFECT_API_URL"], "/flow_runs/filter", flows={"name": {"any_": [tmp_path.name]}})
    assert ended["state_type"] == "CRASHED"


@pytest.mark.parametrize(
    ("before", "lower", "upper"),
    [
        ({}, "localhost", "localhost"),
        ({"NO_PROXY": "a.example"}, "a.example,localhost", "a.example,localhost"),
        ({"no_proxy": "a.example", "NO_PROXY": "b.example"}, "a.example,localhost", "b.example,localhost"),
        ({"no_proxy": "*"}, "*", "*"),
    ],
)
def test_the_users_proxy_exceptions_survive(before, lower, upper, monkeypatch):
    monkeypatch.setattr(os, "environ", env := before | {"HTTP_PROXY": "http://127.0.0.1:9"})
    bypass_proxy("localhost")
    assert (env["no_proxy"], env["NO_PROXY"]) == (lower, upper)


@pytest.mark.parametrize(
    ("name", "address", "status"),
    [
        ("nightly", "http://ann:secret@127.0.0.1:{}/api", 1),
        ("serve", "http://127.0.0.1:{}/api", 1),
        ("nightly", "127.0.0.1:{}/api", 2),
        ("nightly", "http://127.0.0.1:port/api", 2),
    ],
)
def test_a_wrong_address_gets_one_line(name, address, status, command, tmp_path):
    handlers = [signal.getsignal(number) for number in signal.Signals]
    with temporary_settings({PREFECT_API_URL: address.format(free_port()), "home": tmp_path}):
        [line] = command(name, status=status).err.splitlines()
    assert "PREFECT_API_URL" in line and "secret" not in line
    assert [signal.getsignal(number) for number in signal.Signals] == handlers


@pytest.mark.parametrize("module", ["flows.nightly", "flows.serve"])
def test_an_address_that_prefect_cannot_even_load_gets_one_line(module, tmp_path):
    with started(tmp_path, os.environ | {"PREFECT_API_URL": "http://[::1/api"}, "-m", module) as job:
        [line] = job.ends(2).splitlines()
    assert "PREFECT_API_URL" in line


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
@pytest.mark.parametrize("method", ["write_parquet", "write_csv"])
def test_a_full_disk_under_polars_gets_one_line(method, capsys):
    def write():
        getattr(pl.DataFrame({"number": range(100_000)}), method)("/dev/full")

    with pytest.raises(SystemExit, match="1"):
        run(command_line("writer", None, write), ["write"])
    [line] = capsys.readouterr().err.splitlines()
    assert "disk is full" in line and "--out" in line


def test_a_disk_that_fills_during_a_flow_gets_one_line(prefect_env, tmp_path):
    (tmp_path / "out").mkdir()
    small = (
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs -o size=12k none out && exec "$@"',
        "-",
    )
    if not shutil.which("unshare") or subprocess.run([*small, "true"], cwd=tmp_path).returncode:
        pytest.skip("this system gives a process no mounts of its own")
    draw_visits(400).write_csv(tmp_path / "visits.csv")
    train = (sys.executable, "-m", "flows.intent", "train", "visits.csv", "--model", "knn", "--out", "out")
    done = subprocess.run([*small, *train], cwd=tmp_path, env=prefect_env, capture_output=True, text=True)
    assert done.returncode == 1
    [line] = [line for line in done.stderr.splitlines() if not line.endswith(" ...")]
    assert "disk is full" in line and "--out" in line
