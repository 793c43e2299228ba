"""The process that registers the deployments, and starts each of their runs."""

import asyncio
import json
import os
import shlex
import sys
from pathlib import Path

import httpx
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.runner import Runner
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType

from features.errors import RunError
from features.settings.flags import command_line, run
from flows.nightly.flow import nightly
from flows.runtime.proxy import has_proxy
from flows.score.flow import score
from flows.serve.claim import Claim
from flows.train.flow import train

POLL_SECONDS = 3


def main(arguments: str) -> None:
    try:
        _serve(**json.loads(arguments))
    except* (httpx.HTTPError, RuntimeError) as errors:
        raise RunError(f"Serving stopped: {errors.exceptions[0]}. Check the Prefect server, and start again.") from None


def _serve(name: str, version: str, cron: str, timezone: str, defaults: dict[str, str]) -> None:
    # One run at a time: a night waits for a training instead of finding the output folder locked.
    runner = Runner(name, query_seconds=POLL_SECONDS, limit=1, pause_on_shutdown=False)
    claim = Claim(name, version)
    claim.refuse_takeover()
    claim.crash_unfinished_runs()
    for flow in (train, score, nightly):
        deployment = RunnerDeployment.from_flow(
            flow,
            name,
            version=version,
            schedules=[CronSchedule(cron=cron, timezone=timezone)] if flow is nightly else None,
            parameters=defaults,
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        runner.add_deployment(deployment)
    print(_welcome(name, cron, timezone), flush=True)
    asyncio.run(runner.start())


def _welcome(name: str, cron: str, timezone: str) -> str:
    beside = Path(sys.executable).with_name("prefect")
    prefect = shlex.quote(str(beside)) if beside.exists() else "prefect"
    settings = get_current_settings()
    proxy = f"no_proxy={shlex.quote(os.environ['no_proxy'])} " if has_proxy() else ""
    return (
        f"Serving train/{name}, score/{name} and nightly/{name}.\n"
        f'Nightly runs at "{cron}" ({timezone}). Relative paths start at {Path.cwd()}.\n'
        f"UI: {settings.ui_url}\n"
        "Next, in another terminal:\n"
        f"  {proxy}DO_NOT_TRACK=1 PREFECT_API_URL={settings.api.url} {prefect} deployment run 'train/{name}' --watch\n"
        "Ctrl-C stops serving."
    )


if __name__ == "__main__":
    run(command_line("repeat-buyers", None, main), ["main", sys.argv[1]])
