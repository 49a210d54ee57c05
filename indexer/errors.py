"""Failures that a user can act on. Their message is one line that names the cause."""

from storage.errors import CorefeedError, FormatError, NotFoundError, QueryError, QueryTimeoutError

__all__ = [
    "BusyError",
    "ConflictError",
    "CorefeedError",
    "FormatError",
    "NotFoundError",
    "QueryError",
    "QueryTimeoutError",
    "UsageError",
    "WorkerLost",
]


class UsageError(CorefeedError):
    """An option or argument is wrong."""


class BusyError(CorefeedError):
    """A job that never overlaps itself is already running."""


class ConflictError(BusyError):
    """A correction contradicts one that is in force."""


class WorkerLost(CorefeedError):
    """A call took its worker down each time it was tried."""
