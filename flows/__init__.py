"""What runs: one Prefect flow and its command line for each job."""

import os
import signal
import sys

from flows.runtime.garbage import collect_less
from flows.runtime.proxy import bypass_proxy

if sys.argv[0].rpartition("/")[2] in ("-m", "repeat-buyers"):
    collect_less()
    # While a command is still importing, or already exiting, Ctrl-C has nothing to clean up and needs no traceback.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

# Prefect reads these as it is imported. It would otherwise report usage.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")
# Its log lines still reach the server; they only stay off the terminal.
os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
# A flow that is called from Python gets Prefect's own temporary server.
os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "600")
bypass_proxy("127.0.0.1", "localhost")
