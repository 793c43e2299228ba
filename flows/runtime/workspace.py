"""What every repeat-buyer flow does first: lock the output folder, gather workers and stage the input."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import polars as pl

from features.engine.lock import locked
from features.engine.workers import Workers
from features.settings import Settings
from features.staging import stage
from features.staging.checks import Check, Clock, check_log, require_passed
from features.staging.forgotten import Forgotten
from features.staging.history import check_history
from features.staging.log import Log
from flows.reporting.markdown import markdown
from flows.runtime.steps import Steps, attach, say
from flows.store.erasure import finish_erasure
from flows.store.pruning import close_old_output
from flows.store.publishing import publish_tables
from flows.store.scorings import Scoring
from flows.store.signature import last_accepted


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    workers: Workers
    steps: Steps

    def stage(self) -> Log:
        log = self.steps("Stage the input", stage, self.settings, self.workers)
        for source in log.sources:
            if source.duplicate_of:
                say(f"{source.path} is a copy of {source.duplicate_of}, so it counts once.")
            if source.counts.get("rejected"):
                say(f"{source.counts['rejected']:,} bad rows of {source.path} are set aside in {source.rejects}.")
        return log

    def check(self, log: Log, clock: Clock | None = None, *, may_shrink: bool = False) -> list[Check]:
        """Raises unless the log is fit to use. Returns the checks, among which may be warnings."""
        settings = self.settings

        def run_checks() -> list[Check]:
            accepted = last_accepted(settings, log, self.workers)
            history = check_history(settings, log, accepted, may_shrink=may_shrink)
            return (
                check_log(settings, log, self.workers.budget(), accepted.last_day if accepted else None, clock)
                + history
            )

        checks = self.steps("Check the log", run_checks)
        enforce(checks)
        return checks

    def publish(self, scoring: Scoring) -> None:
        """To the database, if there is one. Every run does, so that none need know how the last one ended."""
        if self.settings.publish and scoring.is_published:
            say(self.steps("Publish to the database", publish_tables, self.settings.publish, scoring))


def enforce(checks: list[Check]) -> None:
    for check in checks:
        if check.result == "warning":
            say(f"Warning: {check.message}")
    if any(check.result == "failed" for check in checks):
        attach("checks", markdown(pl.DataFrame(checks)))
    require_passed(checks)


@contextmanager
def open_workspace(settings: Settings) -> Iterator[Workspace]:
    with ExitStack() as stack:
        stack.enter_context(locked(settings.out))
        close_old_output(settings)
        if Forgotten.read(settings.out).unfinished:
            finish_erasure(settings)
        if settings.scheduler:
            from flows.runtime.cluster import cluster

            workers: Workers = stack.enter_context(cluster(settings))
        else:
            workers = Workers(settings.cache, settings.threads, settings.memory)
        yield Workspace(settings, workers, Steps())
