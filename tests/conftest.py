"""Fixtures that the whole suite shares."""

import os
import platform
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from flows.commands import main

ROOT = Path(__file__).parents[1]
# A test that needs a server, a browser or a compiler is left out of `make test-fast`.
SLOW_FIXTURES = {"prefect_env", "browser", "c_compiler", "postgres"}


def pytest_configure(config):
    # The stored models of format 1 were fitted without AVX-512, under which NumPy rounds differently.
    if platform.machine() == "x86_64":
        os.environ["NPY_DISABLE_CPU_FEATURES"] = "X86_V4 AVX512_ICL AVX512_SPR"
    # Each worker has one core. Threads that wait for another core make a fit several times slower.
    if hasattr(config, "workerinput"):
        os.environ.update(OMP_NUM_THREADS="1", OMP_THREAD_LIMIT="1", OPENBLAS_NUM_THREADS="1")


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)
    return result


def answers(api, page="/health"):
    try:
        return httpx.get(api + page, trust_env=False).is_success
    except httpx.TransportError:
        return False


@pytest.fixture(scope="session")
def real_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data is not at ../shared/data")
    return folder


@pytest.fixture
def one_training_cutoff(monkeypatch):
    """Each cutoff costs a third of a second, however small the log."""
    monkeypatch.setattr("features.cohorts.backtest.MOST_ROWS", 1)


@pytest.fixture(scope="session")
def prefect_env(tmp_path_factory):
    """The environment of a process that talks to one real Prefect server, shared by all tests."""
    port = free_port()
    api = f"http://127.0.0.1:{port}/api"
    env = os.environ | {"PREFECT_HOME": str(tmp_path_factory.mktemp("prefect")), "PREFECT_API_URL": api}
    # Its background loops would take a share of every core. Tests of schedules start a server of their own.
    options = ("--host", "127.0.0.1", "--port", str(port), "--no-ui", "--no-services")
    start = [sys.executable, "-m", "prefect", "server", "start", *options]
    with subprocess.Popen(start, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: answers(api))
            yield env
        finally:
            server.terminate()


@pytest.fixture
def run(prefect_env, tmp_path):
    """`run("flows.train", "--seed", 1)` runs a command as a user would, in a scratch folder, and checks its status."""

    def run(module, *arguments, status=0, stdin=None):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, env=prefect_env, input=stdin, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def server(prefect_env):
    """Flows that run in this process talk to the shared server."""
    from prefect.logging.handlers import APILogHandler
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings({PREFECT_API_URL: prefect_env["PREFECT_API_URL"]}):
        yield
        APILogHandler().flush()


@pytest.fixture
def command(capfd, tmp_path, monkeypatch):
    """`command("runs", "--out", out)` is `repeat-buyers` in a scratch folder, but in this process.

    It checks the exit status, and returns what was printed: `out` and `err`. A flow also needs `server`.
    """
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        capfd.readouterr()
        try:
            main(list(map(str, arguments)))
            ended = 0
        except SystemExit as stop:
            ended = stop.code
        said = capfd.readouterr()
        assert ended == status, said.out + said.err
        return said

    return command
