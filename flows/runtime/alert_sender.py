"""The process that sends a night's alert. It waits on standard input, whose end without a word means a crash."""

import os
import sys

from apprise import Apprise, NotifyFormat

LONGEST = 1_000
CRASHED = "The night crashed: its process was stopped, or ran out of memory."


def main(variable: str, title: str) -> bool:
    message = (sys.stdin.buffer.read().decode() or CRASHED).strip()
    services = Apprise()
    is_usable = services.add(os.environ[variable].strip())
    body = message if len(message) <= LONGEST else f"{message[:LONGEST]}..."
    return bool(not message or services.notify(body, title, body_format=NotifyFormat.TEXT)) and is_usable


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
