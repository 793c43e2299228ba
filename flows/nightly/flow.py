"""The Prefect flow behind `python -m flows.nightly` and the deployment nightly/repeat-buyers."""

from typing import Any

from prefect import flow

from features.staging import all_inputs
from flows.nightly import nightly_flags
from flows.nightly.arrivals import stage_when_settled
from flows.nightly.repeats import up_to_date
from flows.nightly.validation import checked_log
from flows.runtime.alerts import alerting
from flows.runtime.flow_settings import flow_settings
from flows.runtime.steps import say
from flows.runtime.workspace import Workspace, open_workspace
from flows.store.pruning import prune_staged, sweep_leftovers
from flows.store.scorings import PUBLISHED, SEND, Scoring, files_of, require_publishable
from flows.store.status import noting_the_end
from flows.train.preflight import check_settings


@flow(name="nightly")
@nightly_flags
def nightly(**flags: Any) -> str:
    """Stages new files, checks them, retrains when due and publishes the lists. Returns the scoring's folder."""
    with alerting(flags), noting_the_end(settings := flow_settings(**flags)), open_workspace(settings) as workspace:
        scoring = _tonights_scoring(workspace)
        workspace.publish(scoring)
        return str(scoring.folder)


def _tonights_scoring(workspace: Workspace) -> Scoring:
    settings = workspace.settings
    sweep_leftovers(settings)
    check_settings(settings)
    log = stage_when_settled(workspace)
    require_publishable(settings.out, all_inputs(settings), [*PUBLISHED, *files_of(settings.all_campaigns)])
    # Before the checks, or a week of failing nights would fill the disk.
    prune_staged(settings, log)
    checks = checked_log(workspace, log)
    if live := up_to_date(settings, log):
        say(f"Nothing is new, so the lists as of {live.as_of} stand: {settings.out / SEND}")
        say(f"The champion, which scores, is {live.candidate} from run {live.run}.")
        return live

    # Only now: the model libraries take longer to import than a night with nothing new takes to run.
    from flows.nightly.job import night_run

    return night_run(workspace, log, checks)
