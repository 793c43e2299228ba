"""Runs independent jobs side by side, within the run's limits."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from features.engine.database import ResourceBudget, machine
from features.engine.progress import progress

Job = TypeVar("Job")
Result = TypeVar("Result")

DEFAULT_MEMORY_PER_THREAD = 1_400_000_000
# The rest is for Python, Polars and what DuckDB allocates outside its own limit.
DUCKDB_PART = 0.75


class Workers:
    """Threads on this machine. Jobs and results are small and picklable: bulk data travels as files."""

    def __init__(self, spill: Path, threads: int | None = None, memory: int | None = None) -> None:
        machine_threads, machine_memory = machine()
        self.spill = spill
        self.threads = threads or machine_threads
        # How many jobs can run at the same time.
        self.at_once = self.threads
        self.memory = memory or min(machine_memory, DEFAULT_MEMORY_PER_THREAD * max(self.threads, 2))

    def budget(self, among: int = 1) -> ResourceBudget:
        """One job's part when `among` jobs run at once."""
        return ResourceBudget(max(1, self.threads // among), int(self.memory * DUCKDB_PART / among), self.spill)

    def in_runs(self, items: Sequence[Job]) -> list[Sequence[Job]]:
        """Enough runs of neighbours to keep every worker busy. Those of a run can share a database, and its memory."""
        runs = min(len(items), 4 * self.at_once)
        return [items[n * len(items) // runs : (n + 1) * len(items) // runs] for n in range(runs)]

    def map(self, title: str, work: Callable[[Job, ResourceBudget], Result], jobs: Sequence[Job]) -> list[Result]:
        """`work(job, budget)` for each job, in the jobs' order. A job may run twice, so it must be repeatable."""
        results = []
        with progress(title, len(jobs)) as advance:
            for result in self.results(title, work, jobs) if jobs else ():
                results.append(result)
                advance()
        return results

    def results(
        self, title: str, work: Callable[[Job, ResourceBudget], Result], jobs: Sequence[Job]
    ) -> Iterator[Result]:
        # Several one-thread databases beat one with several threads: their hash tables need no merging.
        at_once = min(len(jobs), self.threads)
        budget = self.budget(at_once)
        with ThreadPoolExecutor(at_once) as pool:
            yield from pool.map(lambda job: work(job, budget), jobs)
