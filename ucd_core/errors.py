"""The error that the command line shows as one line."""


class UcdError(Exception):
    """A problem that the user can fix. The message names the cause, and the fix if there is one."""
