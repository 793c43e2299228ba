"""What can be refused before any work, and before Prefect starts."""

from datetime import date

from features.errors import InputError
from features.settings import Settings
from features.staging import has_input, inspect
from flows.runtime.fallback import or_demo
from flows.store.models import RETRAIN
from flows.store.runs import Run, has_champion, read_champion

# A model scores only features and labels that mean what they meant when it was trained.
SHAPING = ("target", "weights")


def preflight(settings: Settings) -> Settings:
    if not has_input(settings) and not has_champion(settings.out) and has_champion(settings.out / "demo"):
        settings = or_demo(settings)
    champion = read_champion(settings.out)
    inspect(settings)
    if change := changed_since(champion, settings):
        raise InputError(f"{change} Score with the champion's settings, or run `{RETRAIN}`.")
    if settings.as_of:
        refuse_lookahead(champion, settings.as_of)
    return settings


def changed_since(champion: Run, settings: Settings) -> str | None:
    """Why the champion does not fit these settings, if it does not."""
    then, now = champion.settings.model_dump(mode="json"), settings.model_dump(mode="json")
    if bool(then["events"]) != bool(now["events"]):
        return f"The champion was trained on {'a shop log (--config)' if then['events'] else 'T-mall files (--data)'}."
    return next(
        (f"The champion was trained with [{key}] = {then[key]}." for key in SHAPING if then[key] != now[key]), None
    )


def refuse_lookahead(champion: Run, as_of: date) -> None:
    if (seen_until := champion.seen_until) > as_of:
        raise InputError(
            f"The champion has seen labels up to {seen_until}, so it cannot score as of {as_of}. "
            f"Run `python -m flows.train --as-of {as_of}` with another --out, and score there."
        )
