"""The Prefect flow behind `python -m flows.train` and the deployment train/repeat-buyers."""

from typing import Any

from prefect import flow

from features.errors import InputError
from features.settings import Settings
from flows.reporting import DEMO_NOTICE
from flows.runtime.flow_settings import flow_settings
from flows.runtime.steps import say
from flows.runtime.workspace import open_workspace
from flows.store.runs import Run, find_champion, has_champion, promote
from flows.store.scorings import live_scoring
from flows.train import train_flags
from flows.train.job import train_run
from flows.train.preflight import preflight


@flow(name="train")
@train_flags
def train(**flags: Any) -> str:
    """Builds features, tries the candidates and keeps a champion. Returns the run's folder."""
    settings = preflight(flow_settings(**flags))
    with open_workspace(settings) as workspace:
        log = workspace.stage()
        # To train on less is an analyst's choice, until the folder has a live list.
        workspace.check(log, may_shrink=not live_scoring(settings.out))
        run, _ = train_run(workspace, log)
        say(f"Files: {run.folder}")
        say(f"Report: {run.folder / 'report.html'}")
        # The TOML's sample is the shop's choice for production. The flag is a trial.
        say(_promote_if_due(settings, run, is_trial=bool(flags.get("sample_customers"))))
        if run.is_demo:
            say(DEMO_NOTICE)
        return str(run.folder)


def _promote_if_due(settings: Settings, run: Run, *, is_trial: bool) -> str:
    """Neither an experiment nor a bad model displaces production. Returns which model scores."""
    is_first = not has_champion(settings.out)
    is_narrowed = is_trial or settings.recipe or settings.sampler or settings.limit or settings.as_of
    if settings.promote or not (run.is_below_chance if is_first else run.fault or is_narrowed):
        promote(settings.out, run)
        return f"The champion, which scores, is now {run}." + (f" Warning: {run.fault}." if run.fault else "")
    if is_first:
        raise InputError(
            f"There is still no champion: {run.fault}. Check the log's dates and columns, or add --promote."
        )
    champion = find_champion(settings.out) or "one that cannot be read"
    which = f"Since {run.fault}, this" if run.fault else "A narrowed"
    return f"The champion, which scores, is still {champion}. {which} run replaces it only with --promote."
