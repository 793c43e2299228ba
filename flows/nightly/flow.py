"""The Prefect flow behind `python -m flows.nightly` and the deployment nightly/repeat-buyers."""

from datetime import date
from pathlib import Path

from prefect import flow

from flows.nightly.arrivals import stage_when_settled
from flows.nightly.validation import checked_log
from flows.runtime.parameters import flow_settings
from flows.runtime.steps import say
from flows.runtime.workspace import open_workspace
from flows.store.nights import up_to_date
from flows.store.pruning import prune_staged, sweep_leftovers


@flow(name="nightly")
def nightly(
    data: Path | None = None,
    config: Path | None = None,
    out: Path | None = None,
    as_of: date | None = None,
    max_bad_rows: int | None = None,
    memory: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> str:
    """Stages new files, checks them, retrains when due and publishes the lists. Returns the scoring's folder."""
    settings = flow_settings(**locals())
    with open_workspace(settings) as workspace:
        sweep_leftovers(settings)
        log = stage_when_settled(workspace)
        # Before the checks, or a week of failing nights would fill the disk.
        prune_staged(settings, log)
        checks = checked_log(workspace, log)
        if live := up_to_date(settings, log):
            say(f"Nothing is new, so the lists as of {live.as_of} stand: {settings.out / 'campaign.csv'}")
            say(f"The champion, which scores, is {live.record['candidate']} from run {live.record['run']}.")
            return str(live.folder)

        # Only now: the model libraries take longer to import than a night with nothing new takes to run.
        from flows.nightly.job import night_run

        return str(night_run(workspace, log, checks).folder)
