"""Failures that a user can act on. Their message is one line that names the cause."""


class CorefeedError(Exception):
    """The job could not be done."""


class UsageError(CorefeedError):
    """An option or argument is wrong."""
