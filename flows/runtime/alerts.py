"""What a night has to tell whoever keeps it alive, as one message. Without a URL in the environment nothing is sent."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from features.errors import explained
from flows.runtime.log_lines import log

URL_VARIABLE = "REPEAT_BUYERS_ALERT_URL"
SEND_SECONDS = 60

# The news so far, during a night.
news: ContextVar[list[str] | None] = ContextVar("news", default=None)


def alert(words: str) -> None:
    """Never pass a customer's id."""
    if (so_far := news.get()) is not None:
        so_far.append(words)


@contextmanager
def alerting(flags: dict[str, Any]) -> Iterator[None]:
    """Around a night. Of two such blocks, the outer one sends."""
    if news.get() is not None:
        yield
        return
    place = Path(flags.get("config") or flags.get("out") or flags.get("data") or "").absolute()
    sender, so_far = _start_sender(f"repeat-buyers: {place}"), list[str]()
    token = news.set(so_far)
    try:
        yield
    except Exception as error:
        # Another library's message may quote the input.
        so_far.insert(0, f"The night failed. {explained(error) or f'Its log has the {type(error).__name__}.'}")
        raise
    except BaseException:
        so_far.insert(0, "The night crashed: it was interrupted.")
        raise
    finally:
        news.reset(token)
        if sender:
            _send(sender, "\n".join(dict.fromkeys(so_far)))


def _start_sender(title: str) -> subprocess.Popen[bytes] | None:
    """In a session of its own, so that it outlives whatever kills this process."""
    if not os.environ.get(URL_VARIABLE, "").strip():
        return None
    command = [sys.executable, "-P", str(Path(__file__).with_name("alert_sender.py")), URL_VARIABLE, title]
    # Apprise may quote the URL, which holds a token.
    quiet: dict[str, Any] = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True, **quiet)


def _send(sender: subprocess.Popen[bytes], message: str) -> None:
    with suppress(subprocess.TimeoutExpired):
        sender.communicate(message.encode(errors="replace") + b"\n", SEND_SECONDS)
    if sender.returncode != 0:
        sender.kill()
        log(sys.stderr, f"Warning: alerts cannot be sent. Check the Apprise URL in {URL_VARIABLE}, and its service.")
