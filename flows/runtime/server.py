"""The Prefect server to talk to: the user's own, or one that lives as long as this command.

Prefect is imported late, so that our server starts while this process is still loading its libraries.
"""

import os
import re
import shutil
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import Context, copy_context
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import ParamSpec, TypeVar
from urllib.parse import urlsplit

from features.errors import InputError, RunError
from flows.runtime import child
from flows.runtime.interrupts import is_interrupted, on_interrupt
from flows.runtime.proxy import bypass_proxy, has_proxy, is_local

P = ParamSpec("P")
T = TypeVar("T")

HOST = "127.0.0.1"
START_SECONDS, ANSWER_SECONDS, STOP_SECONDS = 600, 10, 10
DATABASE_BYTES = 5_000_000
REMEDY = "Start it, correct PREFECT_API_URL, or unset that to have a server started."


@dataclass(frozen=True)
class Server:
    api: str
    # Returns once the server answers.
    wait: Callable[[], None] = lambda: None

    def run(self, flow: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls a flow. If that is interrupted, its run ends as Crashed."""
        self.wait()
        context = copy_context()
        with on_interrupt(partial(_crash_run, context)):
            return context.run(flow, *args, **kwargs)


@contextmanager
def prefect_server(port: int | None = None) -> Iterator[Server]:
    """Within the block, Prefect talks to the server. Given a `port`, one of our own has a UI and a scheduler."""
    with ExitStack() as stack:
        # Only Prefect can tell whether a profile names a server, so ours loads meanwhile, in case.
        early = None if port or os.environ.get("PREFECT_API_URL") else stack.enter_context(_server_process(None))
        if api := users_api():
            stack.close()
            server = stack.enter_context(_users_server(api))
        else:
            server = stack.enter_context(_own_server(*early or stack.enter_context(_server_process(port)), port))

        import httpx

        try:
            yield server
        except httpx.HTTPError as error:
            remedy = "Check it, and run again." if api else f"See why in {log_path()}."
            raise RunError(f"The Prefect server at {_shown(server.api)} failed ({_cause(error)}). {remedy}") from None


def users_api() -> str | None:
    """From the environment or a Prefect profile. Call it first: some addresses break Prefect's very import."""
    if api := os.environ.get("PREFECT_API_URL"):
        _host(api)

    from prefect.settings import get_current_settings

    return get_current_settings().api.url


@contextmanager
def _users_server(api: str) -> Iterator[Server]:
    import httpx
    from prefect import get_client
    from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

    _bypass_proxy_for(_host(api))
    timeout = httpx.Timeout(ANSWER_SECONDS, connect=2)
    try:
        with (
            temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 0}),
            get_client({"timeout": timeout}, sync_client=True) as client,
        ):
            # The health check would pass without credentials, and on any server that has a page for every path.
            try:
                client.read_flows(limit=1)
            except httpx.HTTPStatusError as error:
                # That is its answer while its database is locked, and the flow's own calls will wait.
                if error.response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                    raise
            client.raise_for_api_version_mismatch()
    except Exception as error:
        raise RunError(f"No Prefect server answers at {_shown(api)} ({_cause(error)}). {REMEDY}") from None
    yield Server(api)


@contextmanager
def _server_process(port: int | None) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """Yields it with its address."""
    unproxied = {"no_proxy": "*", "NO_PROXY": "*"} if has_proxy() else {}
    # The port is ours from here on, and a request to it waits until the server is ready.
    with _listen(port or 0) as listener:
        api = f"http://{HOST}:{listener.getsockname()[1]}/api"
        process = child.spawn(
            "flows.runtime.server_process",
            str(listener.fileno()),
            "full" if port else "temporary",
            pass_fds=[listener.fileno()],
            env=os.environ | unproxied | {"PREFECT_API_URL": api, "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
    with on_interrupt(partial(child.kill, process)):
        try:
            yield process, api
        finally:
            if not is_interrupted():
                child.kill(process)


@contextmanager
def _own_server(process: subprocess.Popen[bytes], api: str, port: int | None) -> Iterator[Server]:
    from prefect.settings import PREFECT_API_URL, temporary_settings

    _bypass_proxy_for(HOST)
    if port:
        print(f"Starting a Prefect server. Its log is {log_path()}", flush=True)
    with temporary_settings({PREFECT_API_URL: api}):
        try:
            yield Server(api, partial(_wait_for, api))
        finally:
            # After an interruption, the clean-ups still need the server.
            if not is_interrupted():
                _stop(process)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(
            f"Cannot use port {port}: {os.strerror(error.errno or 0)}. "
            f"Choose another --port or, if a Prefect server is there, set PREFECT_API_URL=http://{HOST}:{port}/api."
        ) from None
    # asyncio sets this only on sockets that it knows for TCP. Without it, each answer can lag by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _wait_for(api: str) -> None:
    connection = HTTPConnection(urlsplit(api).netloc, timeout=START_SECONDS)
    try:
        connection.request("GET", "/api/health")
        connection.getresponse()
    except (OSError, HTTPException):
        home = log_path().parent
        if shutil.disk_usage(home).free < DATABASE_BYTES:
            raise RunError(f"The disk that holds {home} is full. Free some space, or move PREFECT_HOME.") from None
        raise RunError(f"The Prefect server did not start. See why in {log_path()}.") from None
    finally:
        connection.close()


def _stop(process: subprocess.Popen[bytes]) -> None:
    """First lets the run's last logs and task states reach the database."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    if process.poll() is None:
        APILogWorker.drain_all(STOP_SECONDS)
        EventsWorker.drain_all(STOP_SECONDS)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_SECONDS)


def _crash_run(context: Context) -> None:
    """Prefect does this as a flow unwinds. A run that is still in `context` was stuck in a query or a fit."""
    from prefect.context import FlowRunContext
    from prefect.states import Crashed

    if (stuck := context.get(FlowRunContext.__var__)) and stuck.flow_run:
        stuck.client.set_flow_run_state(stuck.flow_run.id, Crashed(message="The command was interrupted."))


def _host(api: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(api)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts.hostname
    raise InputError(
        f"PREFECT_API_URL is {_shown(api)!r}, which is no address. "
        f"Write it like http://{HOST}:4200/api, or unset it to have a server started."
    )


def _bypass_proxy_for(host: str) -> None:
    if is_local(host):
        # Without "*", httpx still sets up each proxy, and fails on a SOCKS one. It calls no other host here.
        bypass_proxy(host, "*")


def log_path() -> Path:
    from prefect.settings import get_current_settings

    return get_current_settings().home / "server.log"


def _shown(text: str) -> str:
    """Without the password that an address may hold."""
    return re.sub(r"[^/\s]*@", "", text)


def _cause(error: Exception) -> str:
    return _shown(str(error).partition("\n")[0]) or type(error).__name__
