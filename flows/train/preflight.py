"""What can be refused before any work, and before Prefect starts."""

from features.settings import Settings, refuse_folds_in_time
from features.staging import dataset_of, inspect
from features.table.build import check_own
from flows.campaign.validation import check_campaigns
from flows.runtime.fallback import or_demo


def preflight(settings: Settings) -> Settings:
    refuse_folds_in_time(settings.folds, dataset_of(settings).labels_from_log)
    settings = or_demo(settings)
    inspect(settings)
    check_settings(settings)
    return settings


def check_settings(settings: Settings) -> None:
    """The user's own SQL and parameters."""
    check_campaigns(settings)
    check_own(settings)
    if settings.classic.xgboost or settings.full.xgboost:
        from flows.modeling.training import check_recipes

        check_recipes(settings)
