"""Failures that a user can act on. Their message is one line that names the cause."""

from storage.errors import CorefeedError, FormatError, QueryError, QueryTimeoutError

__all__ = [
    "BusyError",
    "CorefeedError",
    "FormatError",
    "NotFoundError",
    "QueryError",
    "QueryTimeoutError",
    "UsageError",
]


class UsageError(CorefeedError):
    """An option or argument is wrong."""


class NotFoundError(CorefeedError):
    """The index holds no such event, article or outlet."""


class BusyError(CorefeedError):
    """A job that never overlaps itself is already running."""
