"""The Prefect flow behind `python -m flows.train` and the deployment train/repeat-buyers."""

from datetime import date
from pathlib import Path

from prefect import flow

from features.errors import InputError
from features.settings import Settings
from flows.modeling.champion import Run, has_champion, promote, read_champion
from flows.reporting.notices import DEMO_NOTICE
from flows.runtime.parameters import flow_settings
from flows.runtime.steps import say
from flows.runtime.workspace import workspace
from flows.train.checks import ready
from flows.train.run import train_run


@flow(name="train")
def train(
    data: Path | None = None,
    config: Path | None = None,
    out: Path | None = None,
    recipe: str | list[str] | None = None,
    sampler: str | list[str] | None = None,
    folds: int | None = None,
    seed: int | None = None,
    limit: int | None = None,
    promote: bool | None = None,
    as_of: date | None = None,
    max_bad_rows: int | None = None,
    memory: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> str:
    """Builds features, tries the candidates and keeps a champion. Returns the run's folder."""
    settings = ready(flow_settings(**locals()))
    with workspace(settings) as space:
        run, _ = train_run(space, space.stage_and_check())
        say(f"Files: {run.folder}")
        say(f"Report: {run.folder / 'report.html'}")
        say(_crown(settings, run))
        if run.record["is_demo"]:
            say(DEMO_NOTICE)
        return str(run.folder)


def _crown(settings: Settings, run: Run) -> str:
    """An experiment never displaces production. Returns which model scores."""
    is_narrowed = settings.recipe or settings.sampler or settings.limit or settings.as_of
    if settings.promote or not is_narrowed or not has_champion(settings.out):
        promote(settings.out, run)
        return f"The champion, which scores, is now {run}."
    try:
        champion = str(read_champion(settings.out))
    except InputError as error:
        champion = f"unreadable ({error})"
    return f"The champion, which scores, is still {champion}. A narrowed run replaces it only with --promote."
