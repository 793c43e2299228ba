"""The command `repeat-buyers nightly`. Libraries are imported only once the flags are known to be good."""

import sys
import traceback
from typing import Any

from features.errors import exit_status, explained
from features.settings.flags import checked_settings, run_alone
from flows.nightly import nightly_flags
from flows.runtime.alerts import alerting
from flows.runtime.interrupts import interruptible
from flows.runtime.launch import run_flow
from flows.runtime.log_lines import log


@nightly_flags
@interruptible()
def nightly(**flags: Any) -> None:
    """Stage new files, check them, retrain when due, and publish the forecasts, the lists and the report."""
    try:
        with alerting(flags):
            # The files are first looked at inside the flow, so that a bad delivery is a Failed run in Prefect too.
            run_flow("nightly", checked_settings(flags), flags)
    except Exception as error:
        log(sys.stderr, explained(error, in_full=True) or traceback.format_exc(), "ERROR")
        sys.exit(exit_status(error))


if __name__ == "__main__":
    run_alone(nightly)
