"""Timing a command as a user would run it, and the yardstick F."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import duckdb
import psutil

REAL_DATA = Path(__file__).parents[2] / "shared/data"
LEAGUE = REAL_DATA.with_name("league")


@dataclass(frozen=True)
class Cost:
    seconds: float
    # The peak of the resident memory of the command and all its children together.
    gigabytes: float


def total(*costs: Cost) -> Cost:
    """Of commands that ran one after another."""
    return Cost(sum(cost.seconds for cost in costs), max(cost.gigabytes for cost in costs))


def middle(costs: Sequence[Cost]) -> Cost:
    """The median time, with the highest peak."""
    return Cost(median(cost.seconds for cost in costs), max(cost.gigabytes for cost in costs))


def module(name: str, *arguments: object) -> list[str]:
    return [sys.executable, "-m", name, *map(str, arguments)]


def measure(command: list[str], env: dict[str, str] | None = None, cwd: Path | None = None) -> Cost:
    """Without `env`, a flow has no Prefect server and starts its own."""
    env = env or {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    with tempfile.TemporaryFile("w+") as errors:
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(command, env=env, cwd=cwd, stdout=subprocess.DEVNULL, stderr=errors)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
                process.wait(timeout=0.1)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{' '.join(command)} failed:\n{errors.read()}")
    return Cost(time.perf_counter() - started, peak / 1e9)


def scan_seconds(log: Path, tries: int = 2) -> float:
    """F: DuckDB parses the CSV with declared types and sums every column. Text counts by its length."""
    with duckdb.connect() as db:
        db.execute("set enable_progress_bar = false")
        described = db.execute("describe from read_csv($log)", {"log": str(log)}).fetchall()
        types = {name: "BIGINT" if name == "time_stamp" else kind for name, kind, *_ in described}
        as_number = {"VARCHAR": "strlen", "TIMESTAMP": "epoch"}
        sums = ", ".join(f'sum({as_number.get(kind, "")}("{name}"))' for name, kind in types.items())
        scan = f"select {sums} from read_csv($log, columns = $types, header = true, auto_detect = false)"
        seconds = []
        for _ in range(tries):
            started = time.perf_counter()
            db.execute(scan, {"log": str(log), "types": types}).fetchall()
            seconds.append(time.perf_counter() - started)
    return min(seconds)
