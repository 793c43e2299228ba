"""Kills nightly runs at seeded random moments, and checks what each leaves."""

import random
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from datetime import date

from features.engine.atomic import UNFINISHED
from flows.store.nights import read_history
from tests.nightly.shop import Shop

# Each is followed by a delay of up to so many seconds. A moment drawn from the clock would mostly hit an import.
STEPS = {
    "Stage the input": 0.5,
    "Build features": 1.0,
    "Score": 0.5,
    "Write the tables": 0.1,
    "Write the lists": 0.1,
    "Write the report": 1.0,
    "Forecast": 0.02,
    "Tidy up": 0.05,
}


def kill_runs(shop: Shop, days: Iterator[date], kills: int, env: dict[str, str] | None = None) -> Counter[str]:
    """Gives each run a new day, and checks after each kill that nothing is lost. The shop has had a good night."""
    chance, killed = random.Random(0), Counter[str]()
    while killed.total() < kills:
        monitored = set(read_history(shop.out).drift["as_of"])
        shop.deliver(next(days))
        step = chance.choice(list(STEPS))
        if _kill_after(shop, step, chance.uniform(0, STEPS[step]), env):
            killed[step] += 1
        assert shop.is_whole(), f"a kill after {step!r} damaged the outputs"
        assert monitored <= set(read_history(shop.out).drift["as_of"]), f"a kill after {step!r} lost history"

    subprocess.run(shop.command(), env=env, check=True, capture_output=True)
    assert shop.is_whole()
    assert not list(shop.out.rglob(f"{UNFINISHED}*"))
    return killed


def _kill_after(shop: Shop, step: str, delay: float, env: dict[str, str] | None) -> bool:
    """False if the run ended first, which it must do well."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(shop.command(), env=env, text=True, **pipes) as run:
        said = []
        for line in run.stdout:
            said.append(line)
            if f" INFO {step}" in line:
                time.sleep(delay)
                run.kill()
                break
    assert run.returncode in (0, -signal.SIGKILL), "".join(said)
    return run.returncode != 0
