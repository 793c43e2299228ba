"""Python's garbage collector in a process that is ours alone."""

import atexit
import gc


def collect_less() -> None:
    """Walking the objects that the libraries make as they load slows both the start and the exit."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
