"""A flow's steps, each a timed Prefect task, and what a flow says and attaches."""

import logging
import sys
import time
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect import get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE

from features.engine.progress import stderr
from flows.runtime.alerts import alert, news
from flows.runtime.log_lines import WARNING, log

P = ParamSpec("P")
T = TypeVar("T")


class Steps:
    """`steps("Fit", fit, rows)` runs `fit(rows)` as a task named "Fit", and keeps its time in `seconds`."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def __call__(self, title: str, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        results: list[T] = []

        # Arguments and results stay in this closure: Prefect would walk through every frame and list in them.
        @task(name=title, cache_policy=NO_CACHE, persist_result=False)
        def step() -> None:
            results.append(work(*args, **kwargs))

        if stderr.is_terminal:
            stderr.print(f"{title} ...", style="dim")
        else:
            log(sys.stderr, f"{title} ...")
        started = time.perf_counter()
        step()
        self.seconds[title] = round(self.seconds.get(title, 0) + time.perf_counter() - started, 2)
        return results[-1]


def say(message: str) -> None:
    """To the terminal and to the flow run's log. Never pass a customer's id."""
    # All that a night says is its log. What other commands say is their result.
    if news.get() is None:
        print(message, flush=True)
    else:
        log(sys.stdout, message)
    for line in message.splitlines():
        if line.startswith(WARNING):
            alert(line)
    get_run_logger().log(logging.WARNING if message.startswith(WARNING) else logging.INFO, message)


def attach(key: str, markdown: str) -> None:
    """Shows `markdown` with the flow run in Prefect's UI."""
    create_markdown_artifact(markdown, key=key)
