"""What every repeat-buyer flow does first: lock the output folder, gather workers and stage the input."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from features.engine.lock import locked
from features.engine.workers import Workers
from features.settings import Settings
from features.staging import stage
from features.staging.checks import require_sound_end
from features.staging.log import Log
from flows.runtime.steps import Steps, say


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

    def stage_and_check(self) -> Log:
        log = self.stage()
        require_sound_end(self.settings, log, self.workers.budget())
        return log


@contextmanager
def open_workspace(settings: Settings) -> Iterator[Workspace]:
    with ExitStack() as stack:
        stack.enter_context(locked(settings.out))
        if settings.scheduler:
            from flows.runtime.cluster import cluster

            workers: Workers = stack.enter_context(cluster(settings))
        else:
            workers = Workers(settings.cache, settings.threads, settings.memory)
        yield Workspace(settings, workers, Steps())
