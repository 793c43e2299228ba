"""The command `repeat-buyers score`. Libraries are imported only once the flags are known to be good."""

from typing import Any

from features.settings.flags import checked_settings, run_alone
from flows.runtime.interrupts import interruptible
from flows.runtime.server import prefect_server
from flows.score import score_flags


@score_flags
@interruptible()
def score(**flags: Any) -> None:
    """Score pairs with the champion, and write scores.csv and campaign.csv."""
    settings = checked_settings(flags)

    from flows.score.preflight import preflight

    preflight(settings)

    with prefect_server() as server:
        from flows.score import flow

        server.run(flow.score, **flags)


if __name__ == "__main__":
    run_alone(score)
