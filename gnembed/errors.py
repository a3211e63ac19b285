"""The errors that users see. Each message names the cause and the remedy, in a line or two."""


class GnembedError(Exception):
    exit_status: int


class InputError(GnembedError, ValueError):
    """Bad usage or bad data."""

    exit_status = 2


class CheckError(GnembedError):
    """A check or a budget failed, or a tool that a check needs is missing."""

    exit_status = 1
