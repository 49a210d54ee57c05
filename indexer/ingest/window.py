"""Keeps out of a rolling window what is too old for it, or has been dropped from it."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta

from indexer.article import Article
from indexer.ingest.identity import Version, is_fetched, published_of
from indexer.ingest.versions import EDIT_SEEN, believed_date
from storage.expiry import (
    expired_among,
    is_outside,
    newest_date,
    note_offered_again,
)
from storage.store import Store


class Window:
    """As it stands at the start of a turn."""

    def __init__(self, store: Store, keep: timedelta) -> None:
        self._store, self._keep = store, keep
        with store.read() as session:
            self._newest = newest_date(session)

    def too_old(self, records: Sequence[tuple[Article, Version]]) -> set[int]:
        """The positions of those that stay out, unless they are versions of articles that the index still has."""
        refused, doubtful = set(), []
        for position, (article, _) in enumerate(records):
            dated = believed_date(published_of(article))
            if not (dated and self._newest):
                doubtful.append(position)
            elif is_outside(dated, article.published_precision, self._newest, self._keep):
                if is_fetched(article) and EDIT_SEEN not in article.extra:
                    doubtful.append(position)
                else:
                    refused.add(position)
        if doubtful:
            versions = [asdict(records[position][1]) for position in doubtful]
            with self._store.read() as session:
                again = expired_among(session, versions)
            if again:
                with self._store.write() as transaction:
                    note_offered_again(transaction, [versions[place] for place in again])
                refused.update(doubtful[place] for place in again)
        return refused
