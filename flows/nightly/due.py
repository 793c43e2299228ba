"""When retraining is due. Days are the log's own, so a replay decides as the real nights would have."""

from datetime import date

from features.catalog import CLASSIC, full_recipe
from features.catalog.encoded import ENCODED
from features.errors import InputError
from features.settings import Nightly, Settings
from features.staging.log import Log
from features.table.build import CONTEXT
from flows.modeling.model import Model
from flows.score.preflight import changed_since
from flows.store.nights import Night
from flows.store.runs import Run


def why_unfit(champion: Run | None, settings: Settings, log: Log, as_of: date) -> str | None:
    """Why there is no champion that can score tonight, if there is none."""
    if not champion:
        return "There was no champion."
    if champion.seen_until > as_of:
        return f"The champion had seen labels up to {champion.seen_until}, which the log no longer reaches."
    if change := changed_since(champion, settings):
        return change
    try:
        needed = Model.load(champion.model_folder).ranker.features
    except InputError:
        return "The champion's model could not be read."
    # After a column was unmapped, or an upgrade dropped a feature.
    lost = set(needed) - {*CLASSIC, *CONTEXT, *ENCODED, *full_recipe(log.has)}
    return f"The champion read features that the input no longer gives, such as {min(lost)}." if lost else None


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
    feature, psi = max(drift.items(), key=lambda item: item[1])
    if psi > nightly.drift_limit and rested >= nightly.cooldown_days:
        return f"The PSI of {feature} reached {psi:.2f}, past the limit of {nightly.drift_limit:g}."
    return None
