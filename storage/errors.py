"""Failures that a user can act on. Their message is one line that names the cause."""


class CorefeedError(Exception):
    """The job could not be done."""


class FormatError(CorefeedError):
    """The file is not an index that this release can open."""


class LockedError(CorefeedError):
    """Another program has the file open."""


class NotFoundError(CorefeedError):
    """The index holds no such event, article or outlet."""


class TrimmedError(CorefeedError):
    """A rolling window has let go of the changes that were asked for."""


class QueryError(CorefeedError):
    """A user's SQL is wrong, not allowed, or past a limit."""


class QueryTimeoutError(QueryError):
    """A user's SQL ran for too long."""


def first_line(error: BaseException) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
