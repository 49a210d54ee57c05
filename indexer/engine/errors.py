from indexer.errors import CorefeedError


class WorkerLost(CorefeedError):
    """A call took its worker down each time it was tried."""
