"""A child process that ends, with all that it started, as soon as its parent does, even after SIGKILL.

The child's standard input is a pipe that only the parent holds open.
"""

import json
import os
import runpy
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any


def spawn(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Like `python -m module`, on this process's import path. `options` go to Popen."""
    command = [sys.executable, "-P", __file__, module, *arguments, json.dumps(list(map(str, sys.path)))]
    # In a session of its own, so that Ctrl-C reaches only the parent, which stops its children in order.
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, **options)


def kill(child: subprocess.Popen[bytes]) -> None:
    """Ends the child and all that it started."""
    # macOS answers "not permitted" for a group that has just ended.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    if child.stdin:
        child.stdin.close()


def _end_with_parent() -> None:
    os.read(0, 1)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    sys.path[:] = json.loads(sys.argv.pop())
    import_module("flows.runtime.garbage").collect_less()
    runpy.run_module(sys.argv.pop(1), run_name="__main__")
