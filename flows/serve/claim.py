"""One `serve` for each deployment name. Prefect would let a second overwrite the first one's deployments."""

import fcntl
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version

from prefect import get_client
from prefect.client.schemas import filters
from prefect.client.schemas.objects import DeploymentStatus, StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.settings import get_current_settings
from prefect.states import Crashed

from features.engine.cache import digest
from features.errors import InputError

FLOWS = ["train", "score", "nightly"]
# Longer than the gap between two polls of any runner with Prefect's defaults.
WATCH_SECONDS = 15


@dataclass(frozen=True)
class Claim:
    name: str
    # Marks the deployments that were registered under this claim's lock, now or before.
    version: str

    def refuse_takeover(self) -> None:
        others = [one for one in self._deployments() if not self._owns(one)]
        if pool := next((one.work_pool_name for one in others if one.work_pool_name), None):
            raise InputError(
                f"The deployments named {self.name} belong to the work pool {pool}. "
                "Choose another --name, or remove them with `prefect deployment delete`."
            )
        # A runner that was killed elsewhere looks like a live one, but it polls no more.
        if any(not one.paused or one.status == DeploymentStatus.READY for one in others):
            before, deadline = self._polls(), time.monotonic() + WATCH_SECONDS
            while time.monotonic() < deadline:
                time.sleep(0.5)
                if self._polls() != before:
                    raise _taken(self.name, "another process")

    def pause(self) -> None:
        with get_client(sync_client=True) as client:
            for deployment in filter(self._owns, self._deployments()):
                client.pause_deployment(deployment.id)

    def crash_unfinished_runs(self) -> None:
        """For when no runner is alive: nothing else would ever end them."""
        if not (ours := [one.id for one in self._deployments() if self._owns(one)]):
            return
        states = filters.FlowRunFilterStateType(any_=[StateType.PENDING, StateType.RUNNING, StateType.CANCELLING])
        unfinished = filters.FlowRunFilter(
            deployment_id=filters.FlowRunFilterDeploymentId(any_=ours), state=filters.FlowRunFilterState(type=states)
        )
        with get_client(sync_client=True) as client:
            for run in client.read_flow_runs(flow_run_filter=unfinished):
                client.set_flow_run_state(run.id, Crashed(message="Serving was stopped."), force=True)

    def _owns(self, deployment: DeploymentResponse) -> bool:
        return deployment.version == self.version and not deployment.work_pool_name

    def _polls(self) -> dict[uuid.UUID, datetime | None]:
        return {one.id: one.last_polled for one in self._deployments()}

    def _deployments(self) -> list[DeploymentResponse]:
        with get_client(sync_client=True) as client:
            return client.read_deployments(
                flow_filter=filters.FlowFilter(name=filters.FlowFilterName(any_=FLOWS)),
                deployment_filter=filters.DeploymentFilter(name=filters.DeploymentFilterName(any_=[self.name])),
            )


@contextmanager
def claimed(name: str) -> Iterator[Claim]:
    """Locks the name among all who share PREFECT_HOME and a server. The system frees the lock when we die."""
    settings = get_current_settings()
    # Servers of our own have no address yet, and share one database whatever their ports.
    path = settings.home / "serving" / digest(name, settings.api.url or "")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a+", encoding="utf-8") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _taken(name, "another process on this machine") from None
        if not lock.tell():
            print(uuid.uuid4(), file=lock, flush=True)
        lock.seek(0)
        # A copy of the folder has the same text, but is another lock.
        mark = digest(lock.read(), os.uname().nodename, str(path.resolve()))
        yield Claim(name, f"{version('repeat-buyers')}+{mark[:12]}")


def _taken(name: str, holder: str) -> InputError:
    return InputError(
        f"The deployments named {name} are being served by {holder}. Stop that one, or choose another --name."
    )
