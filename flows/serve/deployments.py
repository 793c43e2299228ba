"""Serving the three flows."""

import asyncio
import shlex
import signal
import sys
from pathlib import Path

from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType

from features.errors import InputError
from features.settings import Nightly
from flows.nightly.flow import nightly
from flows.runtime.server import prefect_server
from flows.score.flow import score
from flows.train.flow import train

NAME = "repeat-buyers"
POLL_SECONDS = 3


def serve(paths: dict[str, Path], timing: Nightly, port: int) -> None:
    """`paths` become each deployment's default parameters."""
    schedule = _schedule(timing)
    defaults = {name: str(path.expanduser().absolute()) for name, path in paths.items()}
    # Until the runner handles it, SIGTERM would end this process and leave its server behind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with prefect_server(port) as api:
        # One run at a time: a night waits for a training instead of finding the output folder locked.
        runner = Runner(NAME, query_seconds=POLL_SECONDS, limit=1, pause_on_shutdown=True)
        for flow in (train, score, nightly):
            deployment = RunnerDeployment.from_flow(
                flow,
                NAME,
                schedules=[schedule] if flow is nightly else None,
                parameters=defaults,
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
            runner.add_deployment(deployment)
        print(_welcome(api, timing), flush=True)
        asyncio.run(runner.start())


def _schedule(timing: Nightly) -> CronSchedule:
    try:
        return CronSchedule(cron=timing.cron, timezone=timing.timezone)
    except ValueError:
        raise InputError(
            f'Cannot schedule {timing.cron!r} in {timing.timezone}. Give cron five fields, such as "0 2 * * *".'
        ) from None


def _welcome(api: str, timing: Nightly) -> str:
    beside = Path(sys.executable).with_name("prefect")
    prefect = shlex.quote(str(beside)) if beside.exists() else "prefect"
    return (
        f"Serving train/{NAME}, score/{NAME} and nightly/{NAME}.\n"
        f'Nightly runs at "{timing.cron}" ({timing.timezone}). Relative paths start at {Path.cwd()}.\n'
        f"UI: {get_current_settings().ui_url or api.removesuffix('/api')}\n"
        "Next, in another terminal:\n"
        f"  DO_NOT_TRACK=1 PREFECT_API_URL={api} {prefect} deployment run 'train/{NAME}' --watch\n"
        "Ctrl-C stops serving."
    )
