"""Off a terminal, a line of the log says when it was written and how much it matters."""

from datetime import datetime
from typing import Literal, TextIO

Level = Literal["INFO", "WARNING", "ERROR"]
WARNING = "Warning: "


def log(stream: TextIO, message: str, level: Level = "INFO") -> None:
    """A line that starts as a warning is one."""
    if stream.isatty():
        print("Error: " * (level == "ERROR") + message, file=stream, flush=True)
        return
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    for line in filter(None, message.splitlines()):
        print(
            now, "WARNING" if line.startswith(WARNING) else level, line.removeprefix(WARNING), file=stream, flush=True
        )
