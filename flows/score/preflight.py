"""What can be refused before any work, and before Prefect starts."""

from datetime import date

from features.engine.workers import Workers
from features.errors import InputError
from features.settings import Settings
from features.settings.hints import as_typed, command
from features.staging import has_input, inspect
from features.staging.log import Log
from flows.campaign.validation import check_campaigns
from flows.runtime.fallback import or_demo
from flows.store.models import RETRAIN
from flows.store.runs import Run, has_champion, read_champion
from flows.store.signature import why_misfit


def preflight(settings: Settings) -> Settings:
    if not has_input(settings) and not has_champion(settings.out) and has_champion(settings.out / "demo"):
        settings = or_demo(settings)
    champion = read_champion(settings.out)
    if champion.settings.events and not (settings.events or settings.data):
        raise InputError(_name_the_config(champion))
    inspect(settings)
    check_campaigns(settings)
    require_fit(champion, settings)
    if settings.as_of:
        refuse_lookahead(champion, settings.as_of)
    return settings


def require_fit(champion: Run, settings: Settings, staged: tuple[Log, Workers] | None = None) -> None:
    if misfit := why_misfit(champion, settings, staged):
        raise InputError(
            f"{misfit} Score with the champion's settings, give each shop an --out of its own, or run `{RETRAIN}`."
        )


def refuse_lookahead(champion: Run, as_of: date) -> None:
    if (seen_until := champion.seen_until) > as_of:
        train = command("train", "--as-of", as_of, *as_typed("--config", "--data"))
        raise InputError(
            f"The champion has seen labels up to {seen_until}, so it cannot score as of {as_of}. "
            f"Run `{train}` with another --out, and score there."
        )


def _name_the_config(champion: Run) -> str:
    config, events = champion.settings.config, champion.settings.events
    which = config or f"the config that maps {(events and events.path) or 'its log'}"
    again = command("score", "--config", config or "FILE", *as_typed("--out"))
    return f"The champion is a shop's, and was trained with {which}. Run `{again}`."
