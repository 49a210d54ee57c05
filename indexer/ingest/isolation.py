"""Finds the articles that make their batch fail, so that the rest goes in."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from indexer.article import Article
from indexer.errors import WorkerLost
from storage.errors import CorefeedError

Item = TypeVar("Item")

# If even this fails, the fault is not an article's.
PLAIN_ARTICLE = Article(title="A test", text="It ran on Monday, and it went well.", lang="en")


def isolate(
    items: Sequence[Item], error: Exception, attempt: Callable[[Sequence[Item]], None], try_plain: Callable[[], object]
) -> list[tuple[Item, str]]:
    """Attempt in halves the items that failed together with `error`. Returns those that fail alone, and why.

    Trouble of the index's own, such as a full disk, is raised. So is a failure that `try_plain` meets too.
    """
    _raise_outage(error)
    faulty = []
    middle = len(items) // 2
    for half in filter(None, (items[:middle], items[middle:])):
        try:
            attempt(half)
        except Exception as again:
            if len(half) > 1:
                faulty += isolate(half, again, attempt, try_plain)
            else:
                _raise_outage(again)
                try_plain()
                faulty.append((half[0], f"indexing it fails: {type(again).__name__}: {again}"))
    return faulty


def _raise_outage(error: Exception) -> None:
    if isinstance(error, CorefeedError | OSError) and not isinstance(error, WorkerLost):
        raise error
