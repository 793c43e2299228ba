"""The command `repeat-buyers train`. Libraries are imported only once the flags are known to be good."""

from typing import Any

from features.settings.flags import checked_settings, run_alone
from flows.runtime.interrupts import interruptible
from flows.runtime.launch import run_flow
from flows.train import train_flags


@train_flags
@interruptible()
def train(**flags: Any) -> None:
    """Build features, try the candidates, write the metric tables and keep a champion."""
    settings = checked_settings(flags)

    from flows.train.preflight import preflight

    preflight(settings)
    run_flow("train", settings, flags)


if __name__ == "__main__":
    run_alone(train)
