"""Serving the three flows: the server, the runner beside it, and stopping both."""

import json
import os
import sys
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from pathlib import Path
from subprocess import Popen

import httpx
from prefect.client.schemas.schedules import CronSchedule

from features.errors import InputError, RunError
from features.settings import Nightly
from flows.runtime import child
from flows.runtime.interrupts import on_interrupt
from flows.runtime.server import prefect_server
from flows.serve.claim import Claim, claimed


def serve(name: str, paths: dict[str, Path], timing: Nightly, port: int) -> None:
    """`paths` become each deployment's default parameters."""
    _check_schedule(timing)
    defaults = {key: str(path.expanduser().absolute()) for key, path in paths.items()}
    with claimed(name) as claim, prefect_server(port) as server:
        server.wait()
        orders = {"name": name, "version": claim.version, "cron": timing.cron, "timezone": timing.timezone}
        env = os.environ | {"PREFECT_API_URL": server.api}
        # A process of its own, so that the flow runs it starts end with it, however this one ends.
        runner = child.spawn("flows.serve.runner", json.dumps(orders | {"defaults": defaults}), env=env)
        with on_interrupt(partial(copy_context().run, _stop, runner, claim)):
            status = runner.wait()
            _stop(runner, claim)
        if status in (1, 2):
            sys.exit(status)  # it has said why
        raise RunError("The process that runs the flows was stopped, so the schedule is paused. Start serving again.")


def _stop(runner: Popen[bytes], claim: Claim) -> None:
    child.kill(runner)
    with suppress(httpx.HTTPError):  # a lost server may be why the runner ended
        claim.pause()
        claim.crash_unfinished_runs()


def _check_schedule(timing: Nightly) -> None:
    try:
        CronSchedule(cron=timing.cron, timezone=timing.timezone)
    except ValueError:
        raise InputError(
            f'Cannot schedule {timing.cron!r} in {timing.timezone}. Give cron five fields, such as "0 2 * * *".'
        ) from None
