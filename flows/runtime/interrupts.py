"""Ctrl-C, SIGTERM and a closed terminal end a command within seconds, wherever its threads are.

Python runs a signal's handler only once the main thread is back from a query or a fit. So a thread of our own hears
the signal too, gives the main thread a moment to unwind, cleans up and exits. Every write is atomic, so that is safe.
"""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
UNWIND_SECONDS, CLEANUP_SECONDS = 1.5, 4
SHOW_CURSOR = b"\x1b[?25h\n"

_interrupted = threading.Event()
_cleanups: list[Callable[[], None]] = []


class Interrupted(BaseException):
    """Not a KeyboardInterrupt: scikit-learn catches that, and carries on with a half-fitted model."""


@contextmanager
def interruptible(usual_end: int | None = None) -> Iterator[None]:
    """A signal within the block ends the process, with status 128 plus its number, or 0 for the `usual_end`."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    unwound, raised = threading.Event(), False

    def unwind(*_: object) -> None:
        nonlocal raised
        if not raised:
            raised = True
            _silence()
            raise Interrupted

    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    watcher = threading.Thread(target=_watch, args=(reader, unwound, usual_end), daemon=True)
    watcher.start()
    wakeup = signal.set_wakeup_fd(writer)
    # What nohup ignores stays ignored.
    handlers = {one: signal.getsignal(one) for one in SIGNALS if signal.getsignal(one) != signal.SIG_IGN}
    try:
        for number in handlers:
            signal.signal(number, unwind)
        yield
    finally:
        raised = True
        unwound.set()
        signal.set_wakeup_fd(wakeup)
        os.close(writer)
        watcher.join()
        os.close(reader)
        for number, handler in handlers.items():
            signal.signal(number, handler)


@contextmanager
def on_interrupt(cleanup: Callable[[], None]) -> Iterator[None]:
    """Has `cleanup` called, on another thread, if the block is interrupted. The innermost goes first."""
    _cleanups.append(cleanup)
    try:
        yield
    finally:
        if not is_interrupted():
            _cleanups.remove(cleanup)


def is_interrupted() -> bool:
    return _interrupted.is_set()


def _watch(signals: int, unwound: threading.Event, usual_end: int | None) -> None:
    while heard := os.read(signals, 1):
        if heard[0] in SIGNALS:
            _silence()
            unwound.wait(UNWIND_SECONDS)
            # On a thread, because a server that hangs must not hold up the exit.
            cleaner = threading.Thread(target=_clean_up, daemon=True)
            cleaner.start()
            cleaner.join(CLEANUP_SECONDS)
            os._exit(0 if heard[0] == usual_end else 128 + heard[0])


def _clean_up() -> None:
    for cleanup in _cleanups[::-1]:
        with suppress(Exception):
            cleanup()


def _silence() -> None:
    """Whatever is torn down from here on would only complain of it."""
    is_first = not is_interrupted()
    _interrupted.set()
    with suppress(OSError):
        if is_first and os.isatty(2):
            os.write(2, SHOW_CURSOR)  # a progress bar hides it
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):
        os.dup2(nowhere, stream)
