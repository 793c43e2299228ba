"""The errors that users are meant to see. Each message names the cause and the remedy."""


class InputError(Exception):
    """The user's input or settings are wrong. Commands exit with 2."""


class RunError(Exception):
    """The run cannot go on for a known reason outside the input, such as a busy folder. Commands exit with 1."""
