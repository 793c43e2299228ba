"""What can be refused before any work, and before Prefect starts."""

from features.errors import InputError
from features.settings import Settings
from features.staging import inspect
from flows.runtime.demo import or_demo


def ready(settings: Settings) -> Settings:
    if settings.folds and settings.events:
        raise InputError(
            "--folds splits by user, but labels from a shop's own log are tested by time. "
            "Leave it out, and use --as-of to backtest at other cutoffs."
        )
    settings = or_demo(settings)
    inspect(settings)
    return settings
