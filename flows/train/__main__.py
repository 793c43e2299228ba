"""The command `repeat-buyers train`. Libraries are imported only once the flags are known to be good."""

from typing import Any

from features.settings.flags import checked_settings, run_alone
from flows.runtime.interrupts import interruptible
from flows.runtime.server import prefect_server
from flows.train import train_flags


@train_flags
@interruptible()
def train(**flags: Any) -> None:
    """Build features, try the candidates, write the metric tables and keep a champion."""
    settings = checked_settings(flags)

    from flows.train.preflight import preflight

    preflight(settings)

    with prefect_server() as server:
        from flows.train import flow

        server.run(flow.train, **flags)


if __name__ == "__main__":
    run_alone(train)
