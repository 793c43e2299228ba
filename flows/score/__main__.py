"""The command `repeat-buyers score`. Libraries are imported only once the flags are known to be good."""

from typing import Any

from features.settings.flags import checked_settings, run_alone
from flows.runtime.interrupts import interruptible
from flows.runtime.launch import run_flow
from flows.score import score_flags


@score_flags
@interruptible()
def score(**flags: Any) -> None:
    """Score pairs with the champion, and write scores.csv and campaign.csv."""
    settings = checked_settings(flags)

    from flows.score.preflight import preflight

    preflight(settings)
    run_flow("score", settings, flags)


if __name__ == "__main__":
    run_alone(score)
