"""The Prefect flow behind `python -m flows.score` and the deployment score/repeat-buyers."""

from typing import Any

from prefect import flow

from flows.runtime.flow_settings import flow_settings
from flows.runtime.workspace import open_workspace
from flows.score import score_flags
from flows.score.job import save_scoring, score_run
from flows.score.preflight import preflight
from flows.store.runs import read_champion


@flow(name="score")
@score_flags
def score(**flags: Any) -> str:
    """Scores pairs with the champion and writes the campaign list. Returns the scoring's folder."""
    settings = preflight(flow_settings(**flags))
    with open_workspace(settings) as workspace:
        champion = read_champion(settings.out)
        scoring = save_scoring(workspace, score_run(workspace, workspace.stage_and_check(), champion))
        return str(scoring.folder)
