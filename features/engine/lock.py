"""One run at a time in an output folder."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from features.engine.atomic import remove_unfinished
from features.errors import RunError

HOLDER = ".lock-holder"


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Keeps other runs out of an output folder. The system frees the lock when its holder dies."""
    out.mkdir(parents=True, exist_ok=True)
    lock, holder = FileLock(out / ".lock"), out / HOLDER
    try:
        lock.acquire(timeout=0)
    except Timeout:
        who = holder.read_text(encoding="utf-8") if holder.exists() else "another run"
        raise RunError(f"{out} is in use by {who}. Wait for it to end, or choose another --out.") from None
    try:
        command = " ".join(Path(sys.argv[0]).with_suffix("").parts[-2:]).removesuffix(" __main__")
        since = f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S} UTC"
        # On a full disk the run must still get as far as deleting its leftovers.
        with suppress(OSError):
            holder.write_text(f"process {os.getpid()} ({command}) on {os.uname().nodename}, since {since}", "utf-8")
        remove_unfinished(out)
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()
