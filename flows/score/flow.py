"""The Prefect flow behind `python -m flows.score` and the deployment score/repeat-buyers."""

from datetime import date
from pathlib import Path

from prefect import flow

from flows.runtime.parameters import flow_settings
from flows.runtime.workspace import open_workspace
from flows.score.job import save_scoring, score_run
from flows.score.preflight import preflight
from flows.store.runs import read_champion


@flow(name="score")
def score(
    data: Path | None = None,
    config: Path | None = None,
    out: Path | None = None,
    pairs: Path | None = None,
    as_of: date | None = None,
    max_bad_rows: int | None = None,
    memory: str | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> str:
    """Scores pairs with the champion and writes the campaign list. Returns the scoring's folder."""
    settings = preflight(flow_settings(**locals()))
    with open_workspace(settings) as workspace:
        champion = read_champion(settings.out)
        scoring = save_scoring(workspace, score_run(workspace, workspace.stage_and_check(), champion))
        return str(scoring.folder)
