"""The errors that users are meant to see. Each message names the cause and the remedy."""

import re


class InputError(Exception):
    """The user's input or settings are wrong. Commands exit with 2.

    `private` is a part of the message that quotes the input. Errors end up in Prefect's log and database, so only
    `in_full`, which is for the terminal, has it.
    """

    def __init__(self, message: str, private: str = "") -> None:
        super().__init__(message.replace(private, "(withheld)") if private else message)
        self.in_full = message


class RunError(Exception):
    """The run cannot go on for a known reason outside the input, such as a busy folder. Commands exit with 1."""


def explained(error: BaseException, *, in_full: bool = False) -> str | None:
    """In plain words, unless it is a fault of ours."""
    if isinstance(error, InputError | RunError):
        return error.in_full if in_full and isinstance(error, InputError) else str(error)
    # Polars, DuckDB, Arrow and XGBoost each have their own type for a full disk, but all quote the system.
    if full := re.search("No space left on device|Dis[ck] quota exceeded", str(error)):
        place = f" at {error.filename}" if isinstance(error, OSError) and error.filename else ""
        return f"The disk is full{place} ({full[0]}). Free some space, or move --out."
    return str(error) if isinstance(error, OSError) else None


def exit_status(error: BaseException) -> int:
    return 2 if isinstance(error, InputError) else 1
