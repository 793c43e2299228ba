"""When retraining is due. Days are the log's own, so a replay decides as the real nights would have."""

from datetime import date

import numpy as np

from features.cohorts import scoring_cohort
from features.cohorts.labels import comparable
from features.schema import PAIR
from features.settings import Nightly
from features.staging.log import Log
from features.table.build import build_table
from flows.modeling.prediction import score_table
from flows.runtime.workspace import Workspace
from flows.store.nights import Night
from flows.store.records import FORMAT_VERSION
from flows.store.runs import Run
from flows.store.scorings import Scoring
from flows.store.signature import why_misfit

# Drift of this many times the limit is a warning, whatever is done about it.
FAR_PAST = 3


def why_unfit(champion: Run | None, workspace: Workspace, log: Log, as_of: date) -> str | None:
    """Why there is no champion that can score tonight, if there is none."""
    if not champion:
        return "There was no champion."
    if misfit := why_misfit(champion, workspace.settings, (log, workspace.workers)):
        return misfit
    if champion.seen_until > as_of:
        return f"The champion had seen labels up to {champion.seen_until}, which the log no longer reaches."
    if champion.has_older_rules and not _scores_as_it_did(champion, workspace, log):
        return "The champion learnt from the log as an earlier release read it, and it now reads differently."
    return None


def _scores_as_it_did(champion: Run, workspace: Workspace, log: Log) -> bool:
    """Whether the champion's last scoring under the older rules comes out the same. One night settles that."""
    settings, workers = champion.as_trained(workspace.settings), workspace.workers
    scorings = [one for one in Scoring.all_in(settings.out) if one.run == champion.id]
    if any(not one.has_older_rules and Night.FILE in one.files for one in scorings):
        return True
    older = [one for one in scorings if one.has_older_rules and one.is_intact("scores.parquet")]
    if not older or older[-1].cutoff < log.first_day:
        return False
    cohort = scoring_cohort(settings.model_copy(update={"as_of": older[-1].cutoff}), log, workers)
    table = build_table(settings, log, [cohort], champion.chosen.recipe, workers)
    then, now = (
        comparable(scores).unique([*PAIR, "prob"]).sort(PAIR)
        for scores in (older[-1].table("scores"), score_table(champion.model_folder, table, workers))
    )
    return then.select(PAIR).equals(now.select(PAIR)) and np.allclose(then["prob"], now["prob"], atol=1e-6)


def cooling_since(champion: Run, before: Night | None, as_of: date) -> date:
    """The day of the last retraining, whatever came of it, or of the last rollback."""
    # Run ids sort by time.
    if before and champion.id < before.run:
        return as_of
    return min(as_of, max(champion.as_of, before.cooling_since if before else date.min))


def why_due(champion: Run, drift: dict[str, float], as_of: date, since: date, nightly: Nightly) -> str | None:
    age, rested = (as_of - champion.as_of).days, (as_of - since).days
    if not rested:
        return None
    if age >= nightly.retrain_days and rested >= min(nightly.cooldown_days, nightly.retrain_days):
        return f"The champion was {age} days old."
    return drift_past(drift, nightly) if rested >= nightly.cooldown_days else None


def why_upgrade(before: Night | None, as_of: date, since: date, nightly: Nightly) -> str | None:
    """For a shop's champion without forecasts. Only the first night after an upgrade does not wait for the cooldown."""
    is_first = not before or before.format_version < FORMAT_VERSION
    is_rested = (as_of - since).days >= max(nightly.cooldown_days, 1)
    return "The champion gave only prob, and no other forecast." if is_first or is_rested else None


def drift_past(drift: dict[str, float], nightly: Nightly, times: float = 1) -> str | None:
    """The largest drift in words, if it is over so many times the limit."""
    feature, psi = max(drift.items(), key=lambda item: item[1], default=("", 0))
    words = f"The PSI of {feature} reached {psi:.2f}, past the limit of {nightly.drift_limit:g}."
    return words if psi > times * nightly.drift_limit else None
