"""The command `repeat-buyers nightly`. Libraries are imported only once the flags are known to be good."""

from typing import Any

from features.settings.flags import checked_settings, run_alone
from flows.nightly import nightly_flags
from flows.runtime.interrupts import interruptible
from flows.runtime.launch import run_flow


@nightly_flags
@interruptible()
def nightly(**flags: Any) -> None:
    """Stage new files, check them, retrain when due, and publish the forecasts, the lists and the report."""
    # The files are first looked at inside the flow, so that a bad delivery is a Failed run in Prefect too.
    run_flow("nightly", checked_settings(flags), flags)


if __name__ == "__main__":
    run_alone(nightly)
