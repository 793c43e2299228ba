"""What can be refused before any work, and before Prefect starts."""

from features.settings import Settings, refuse_folds_in_time
from features.staging import inspect
from flows.runtime.demo import or_demo


def preflight(settings: Settings) -> Settings:
    refuse_folds_in_time(settings.folds, bool(settings.events))
    settings = or_demo(settings)
    inspect(settings)
    return settings
