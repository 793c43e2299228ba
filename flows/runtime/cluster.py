"""Runs a flow's jobs as Prefect tasks on a Dask cluster, over folders that all its workers share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE

from features.engine.database import ResourceBudget, code_version
from features.engine.lock import HOLDER
from features.engine.workers import DEFAULT_MEMORY_PER_THREAD, DUCKDB_PART, Job, Result, Workers
from features.errors import InputError
from features.settings import Settings
from features.staging import input_files

SECONDS_TO_CONNECT = 15


class ClusterWorkers(Workers):
    """Each job takes one thread of one worker. Dask runs it again elsewhere if that worker dies."""

    def __init__(self, settings: Settings, runner: Any, threads: list[int]) -> None:
        super().__init__(settings.cache, settings.threads, settings.memory)
        self.at_once = sum(threads)
        # Prefect sends the submitter's context along. A step's would hold all its arguments, so use the flow's.
        self.submit: Callable[..., Any] = partial(copy_context().run, runner.submit)
        memory = settings.memory / max(threads) if settings.memory else DEFAULT_MEMORY_PER_THREAD
        self.job_budget = ResourceBudget(1, int(memory * DUCKDB_PART), self.spill)

    def results(
        self, title: str, work: Callable[[Job, ResourceBudget], Result], jobs: Sequence[Job]
    ) -> Iterator[Result]:
        as_task = task(name=title, cache_policy=NO_CACHE, persist_result=False)(_call)
        # A partial is opaque to Prefect, which would otherwise walk through every job and rebuild it.
        futures = [self.submit(as_task, {"job": partial(work, job, self.job_budget)}) for job in jobs]
        try:
            for future in futures:
                yield future.result()
        finally:
            # After a failure, no job may go on writing once the output folder's lock is gone.
            for future in futures:
                future.wait()


def _call(job: Callable[[], Result]) -> Result:
    return job()


@contextmanager
def cluster(settings: Settings) -> Iterator[ClusterWorkers]:
    """The caller holds the output folder's lock."""
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise InputError(
            "--scheduler needs the cluster extra. Install it with `pip install '.[cluster]'` in the project's folder."
        ) from None

    with DaskTaskRunner(address=settings.scheduler, client_kwargs={"timeout": SECONDS_TO_CONNECT}) as runner:
        try:
            client = runner.client
            client.wait_for_workers(1, timeout=SECONDS_TO_CONNECT)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No Dask scheduler with workers answers at {settings.scheduler} ({error}). "
                "Start `dask scheduler` and `dask worker`, or correct --scheduler."
            ) from None
        _check_workers(client, settings)
        yield ClusterWorkers(settings, runner, list(client.nthreads().values()))


def _check_workers(client: Any, settings: Settings) -> None:
    # Nested, so that it travels as code and also runs where the package is missing.
    def look(holder: Path, inputs: list[Path]) -> tuple[str, str, list[Path]]:
        try:
            from features.engine.database import code_version as theirs

            release = f"{version('repeat-buyers')} ({theirs()[:8]})"
        except ImportError:
            release = "not installed"
        return release, holder.read_text() if holder.exists() else "", [path for path in inputs if not path.exists()]

    # The lock's note names this very run, so a worker's own folder of the same name does not pass.
    holder, ours = settings.out / HOLDER, f"{version('repeat-buyers')} ({code_version()[:8]})"
    for worker, (release, note, unseen) in client.run(look, holder, input_files(settings)).items():
        if release != ours:
            raise InputError(
                f"On the worker {worker}, repeat-buyers is {release}; here it is {ours}. "
                "Install the same release, with the same DuckDB, on every worker."
            )
        if missing := unseen if note == holder.read_text() else [settings.out]:
            raise InputError(
                f"The worker {worker} cannot see {missing[0]}. Mount it at that same path on every worker."
            )
