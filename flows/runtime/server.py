"""The Prefect server to talk to: the user's own, or one that lives as long as this command."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from prefect import get_client
from prefect.settings import PREFECT_API_URL, get_current_settings, temporary_settings

from features.errors import InputError, RunError

HOST = "127.0.0.1"
START_SECONDS, STOP_SECONDS = 180, 20


@contextmanager
def prefect_server(port: int) -> Iterator[str]:
    """Yields the address of its API. Within the block, Prefect talks to it."""
    if api := get_current_settings().api.url:
        if not _answers():
            raise RunError(
                f"No Prefect server answers at {api}. Start it, or unset PREFECT_API_URL to have one started."
            )
        yield api
        return
    api = f"http://{HOST}:{port}/api"
    with temporary_settings({PREFECT_API_URL: api}), _own_server(port, api):
        yield api


@contextmanager
def _own_server(port: int, api: str) -> Iterator[None]:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise InputError(
            f"Cannot use port {port}: {os.strerror(error.errno or 0)}. "
            f"Choose another --port or, if a Prefect server is there, set PREFECT_API_URL={api}."
        ) from None
    log = get_current_settings().home / "server.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    print(f"Starting a Prefect server. Its log is {log}", flush=True)
    command = [sys.executable, "-m", "prefect", "server", "start", "--host", HOST, "--port", str(port)]
    env = os.environ | {"PREFECT_API_URL": api, "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING"}
    with log.open("wb") as output:
        # In a session of its own, so that after Ctrl-C it is still there to hear that the schedule is paused.
        server = subprocess.Popen(
            command, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while not _answers():
            if server.poll() is not None or time.monotonic() > deadline:
                raise RunError(f"The Prefect server did not start. See why in {log}.")
            time.sleep(0.3)
        yield
    finally:
        server.terminate()
        try:
            server.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            server.kill()


def _answers() -> bool:
    with get_client(sync_client=True) as client:
        return client.api_healthcheck() is None
