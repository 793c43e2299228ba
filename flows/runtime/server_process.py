"""The process of a Prefect server that we start. Its parent has not yet loaded Prefect, and so cannot open its log."""

import os
import sys

from flows.runtime.server import log_path

if __name__ == "__main__":
    log_path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with log_path().open("ab") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())

    from flows.runtime.server_app import serve

    descriptor, kind = sys.argv[1:]
    serve(int(descriptor), is_temporary=kind == "temporary")
