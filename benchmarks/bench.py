"""What the speed benchmarks share: a folder, generated logs, a server, and a line of the table for each command."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from benchmarks.inputs import LOG
from benchmarks.measuring import Cost, measure, module, scan_seconds
from features.demo import write_demo
from tests.conftest import answers, free_port, wait_for


class Bench:
    def __init__(self, work: Path, scale: float, runs: int = 1, release: Path | None = None) -> None:
        self.work, self.scale, self.runs, self.release = work, scale, runs, release

    @cached_property
    def data(self) -> Path:
        if not (data := self.work / f"scale-{self.scale:g}").exists():
            write_demo(data, self.scale)
            os.sync()
        return data

    @cached_property
    def scan(self) -> float:
        return self.yardstick(f"F, the bare scan at scale {self.scale:g}", self.data / LOG)

    def yardstick(self, title: str, log: Path) -> float:
        seconds = scan_seconds(log, tries=1 if self.scale > 1 else 2)
        print(f"| {title} ({log.stat().st_size / 1e9:.1f} GB) | {seconds:.1f} | 1 F | |", flush=True)
        return seconds

    def cold(self) -> Path:
        """An empty output folder."""
        shutil.rmtree(self.work / "out", ignore_errors=True)
        os.sync()
        return self.work / "out"

    def time(self, title: str, command: list[str], scan: float = 0, env: dict[str, str] | None = None) -> Cost:
        cost = measure(command, env)
        return self.show(title, cost, f"{cost.seconds / scan:.1f} F" if scan else "")

    def show(self, title: str, cost: Cost, ratio: str = "") -> Cost:
        print(f"| {title} | {cost.seconds:.1f} | {ratio} | {cost.gigabytes:.1f} |", flush=True)
        return cost

    def build(self, *flags: object) -> list[str]:
        return module("features", "build", *flags, "--out", self.cold(), "--to", self.work / "out/table.parquet")

    @contextmanager
    def serving(self) -> Iterator[dict[str, str]]:
        """A running server with the deployments. Yields the environment that reaches it."""
        port, env = free_port(), os.environ | {"PREFECT_HOME": str(self.work / "prefect")}
        env.pop("PREFECT_API_URL", None)
        serve = module("flows.serve", "--port", port, "--cron", "0 0 29 2 *")
        with subprocess.Popen(serve, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
            try:
                wait_for(lambda: answers(f"http://127.0.0.1:{port}/api/deployments/name/score/repeat-buyers", ""))
                yield env | {"PREFECT_API_URL": f"http://127.0.0.1:{port}/api"}
            finally:
                server.terminate()
