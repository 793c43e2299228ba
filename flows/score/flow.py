"""The Prefect flow behind `python -m flows.score` and the deployment score/repeat-buyers."""

from typing import Any

from prefect import flow

from flows.runtime.flow_settings import flow_settings
from flows.runtime.steps import say
from flows.runtime.workspace import open_workspace
from flows.score import score_flags
from flows.score.job import score_run
from flows.score.preflight import preflight, require_fit
from flows.score.saving import save_scoring
from flows.store.models import TRAIN
from flows.store.runs import read_champion


@flow(name="score")
@score_flags
def score(*, preview: bool = False, **flags: Any) -> str:
    """Scores pairs with the champion and writes the lists. Returns the scoring's folder."""
    settings = preflight(flow_settings(**flags))
    with open_workspace(settings) as workspace:
        champion, log = read_champion(settings.out), workspace.stage()
        workspace.check(log)
        require_fit(champion, settings, (log, workspace.workers))
        # The TOML's `pairs` say whom the list is drawn from. The flag only asks about some customers.
        is_lookup = log.labels_from_log and bool(flags.get("pairs"))
        scored = score_run(workspace, log, champion, is_lookup=is_lookup, is_preview=preview)
        scoring = save_scoring(workspace, log, scored)
        workspace.publish(scoring)
        if (age := (min(scoring.as_of, log.last_day) - champion.as_of).days) >= settings.nightly.retrain_days:
            say(
                f"Warning: the champion is {age} days old, and was trained as of {champion.as_of}. Run `{TRAIN}` again."
            )
        return str(scoring.folder)
