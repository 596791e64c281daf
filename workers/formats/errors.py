"""The error for input that a user has to correct."""


class InputError(ValueError):
    """Bad input. The message names the cause in words fit to show to the user."""
