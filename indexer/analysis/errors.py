"""Failures of the analysts' features."""

from indexer.errors import BusyError


class ConflictError(BusyError):
    """A correction contradicts one that is in force."""
