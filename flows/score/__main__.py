"""The command `repeat-buyers score`. Libraries are imported only once the flags are known to be good."""

from typing import Annotated, Any

from cyclopts import Parameter

from features.settings.flags import checked_settings, run_alone
from flows.runtime.interrupts import interruptible
from flows.runtime.launch import run_flow
from flows.score import score_flags


@score_flags
@interruptible()
def score(
    *, preview: Annotated[bool, Parameter(help="show the lists, and count nothing as sent")] = False, **flags: Any
) -> None:
    """Score pairs with the champion, and write the forecasts, the lists and the report."""
    settings = checked_settings(flags)

    from flows.score.preflight import preflight

    preflight(settings)
    run_flow("score", settings, flags | {"preview": preview})


if __name__ == "__main__":
    run_alone(score)
