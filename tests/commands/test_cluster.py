"""A real `dask scheduler` and real `dask worker` processes, on loopback."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import polars as pl
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

from features.demo import write_demo
from tests.conftest import ROOT, free_port, wait_for
from tests.logs import random_tmall, write_tmall

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, stack, folder):
        self.stack, self.folder, port = stack, folder, free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.start("scheduler", "--port", str(port))
        self.client = stack.enter_context(Client(self.address, timeout=60, set_as_default=False))

    def start(self, *arguments, before=(), **env):
        command = [*before, sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        process = subprocess.Popen(command, cwd=self.folder, env=os.environ | env, stderr=subprocess.DEVNULL)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def add_worker(self, **options):
        workers = len(self.client.nthreads())
        worker = self.start("worker", self.address, "--nthreads", "1", "--no-nanny", **options)
        self.client.wait_for_workers(workers + 1, timeout=60)
        return worker


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path)


def test_a_cluster_gives_the_same_features_and_scores_though_a_worker_dies(cluster, run, tmp_path):
    write_demo(tmp_path / "in", scale=0.06)
    doomed, _ = cluster.add_worker(), cluster.add_worker()
    own = '[features.{0}s_clicks]\nsubject = "{0}"\nsql = "count_if(action = \'click\')"\nmeaning = "clicks"\n'
    (tmp_path / "own.toml").write_text(own.format("pair") + own.format("merchant"))
    here, there = (("--data", "in", "--config", "own.toml", "--out", out) for out in ("here", "there"))
    train = ("--recipe", "full", "--limit", 1_500, "--folds", 2)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, "flows.train", *there, *train, "--scheduler", cluster.address)
        # The log has two buckets, so by now each worker is in the middle of one.
        wait_for(lambda: running.done() or list(tmp_path.glob("there/cache/features/.unfinished-*/*/work/*/*")))
        doomed.kill()
        assert not running.done(), running.result()
        running.result()
    run("flows.score", *there, "--scheduler", cluster.address)
    for name in ("runs", "champion.json"):
        (tmp_path / "here").mkdir(exist_ok=True)
        (tmp_path / "here" / name).symlink_to(tmp_path / "there" / name)
    run("flows.score", *here)
    outs = tmp_path / "here", tmp_path / "there"
    assert_frame_equal(*(pl.read_ipc(out / "cache/features/*/*.arrow").sort("user_id", "merchant_id") for out in outs))
    table = pl.read_ipc(tmp_path / "there/cache/features/*/*.arrow")
    assert all((table[f"{of}s_clicks"] == table[f"{of}_clicks"]).all() for of in ("pair", "merchant"))
    for name in ("scores.parquet", "campaign.parquet"):
        assert_frame_equal(*(pl.read_parquet(out / name) for out in outs))


def test_a_worker_with_other_code_is_refused(cluster, run, tmp_path):
    for package in ("features", "sql"):
        shutil.copytree(ROOT / package, tmp_path / "other" / package)
    (tmp_path / "other/sql/intermediate/visits.sql").write_text("select 1")
    cluster.add_worker(PYTHONPATH=str(tmp_path / "other"))
    data = write_tmall(tmp_path / "in", *random_tmall(0))
    done = run("flows.train", "--data", data, "--scheduler", cluster.address, status=2)
    assert "Install the same release" in done.stderr


def test_a_worker_that_cannot_see_the_folder_is_refused(cluster, run, tmp_path):
    (out := tmp_path / "out").mkdir()
    hidden = ("unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', str(out))
    if not shutil.which("unshare") or subprocess.run([*hidden, "true"]).returncode:
        pytest.skip("this system gives a process no mounts of its own")
    cluster.add_worker(before=hidden)
    data = write_tmall(tmp_path / "in", *random_tmall(0))
    done = run("flows.train", "--data", data, "--out", out, "--scheduler", cluster.address, status=2)
    assert f"cannot see {out}" in done.stderr
