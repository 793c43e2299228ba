"""The errors that users are meant to see. Each message names the cause and the remedy."""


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
