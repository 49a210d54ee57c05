"""The methods of `Index` for stories, evidence, corrections and alerts."""

from collections.abc import Callable, Iterable
from typing import Any, Unpack

import pyarrow as pa

from indexer.alerts import watches
from indexer.analysis import coverage
from indexer.analysis.filters import Filters, Search
from indexer.analysis.rows import MAX_ID
from indexer.errors import UsageError
from indexer.moments import Moment, to_moment
from indexer.stories import lookup


def checked_limit(limit: int) -> int:
    if limit < 0:
        raise UsageError("the limit cannot be negative")
    return min(int(limit), MAX_ID - 1)


class AnalysisMethods:
    """What needs scipy, aiohttp or the model is imported when it is called."""

    call: Callable[..., Any]
    call_heavy: Callable[..., Any]
    sql: Callable[..., pa.Table]

    def stories(self, words: str | None = None, *, limit: int = 20, **filters: Unpack[Filters]) -> pa.Table:
        """The most covered stories of the latest 48 hours, or those that a search finds. Filters are as in `events`."""
        search = Search.of(words, **filters)
        return (self.call_heavy if search.meaning else self.call)(lookup.list_stories, search, checked_limit(limit))

    def story(self, story_id: int, *, article_limit: int | None = None) -> dict[str, Any]:
        """A story's row with its `timeline`, `article_list` and `outlets`. A merged id gives the story it joined."""
        return self.call(lookup.get_story, int(story_id), article_limit and checked_limit(article_limit))

    def trending(self, hours: float = 24, *, limit: int = 20) -> pa.Table:
        """The stories that most independent sources took up in the index's latest hours."""
        return self.call(lookup.trending, hours, checked_limit(limit))

    def coverage(self, event_id: int) -> dict[str, Any]:
        """The outlets that `reported` an event, those that were `silent`, and its coverage `over_time`."""
        return self.call(coverage.coverage, int(event_id))

    def link_graph(self, event_id: int, *, limit: int = 150) -> dict[str, Any]:
        """An event's first mentions as `nodes`, and the links among them as `edges`."""
        return self.call(coverage.link_graph, int(event_id), checked_limit(limit))

    def history(self, event_id: int, *, limit: int = 200) -> pa.Table:
        """An event's creation, merges and splits, newest first."""
        return self.call(coverage.history, int(event_id), checked_limit(limit))

    def match(self, text: str, *, title: str | None = None, published: Moment | None = None) -> dict[str, Any]:
        """The `mentions` in a text, and the known `events` that they refer to. Nothing is stored."""
        from indexer.analysis.matching import match_text

        return self.call_heavy(match_text, text, title or "", to_moment(published))

    def why(self, mention_id: int, other_mention_id: int) -> dict[str, Any]:
        """Why two mentions are in one event, or are not: the `verdict`, `score`, `evidence` and `path` of links."""
        from indexer.analysis.evidence import why

        return self.call_heavy(why, int(mention_id), int(other_mention_id))

    def merge(
        self, event_id: int, other_event_id: int, *, author: str | None = None, note: str | None = None
    ) -> dict[str, Any]:
        """Make two events one, for good. Returns the row of `corrections`; `event_id` is the one that is left."""
        from indexer.analysis.corrections import merge

        return self.call(merge, int(event_id), int(other_event_id), author, note)

    def split(
        self, mention_ids: Iterable[int] | int, *, author: str | None = None, note: str | None = None
    ) -> dict[str, Any]:
        """Move mentions out into an event of their own, for good. In the row returned, that is `event_id`."""
        from indexer.analysis.corrections import split

        named = mention_ids if isinstance(mention_ids, Iterable) and not isinstance(mention_ids, str) else [mention_ids]
        return self.call(split, [int(mention_id) for mention_id in named], author, note)

    def undo(self, correction_id: int) -> dict[str, Any]:
        """Withdraw a correction, and put its mentions back."""
        from indexer.analysis.corrections import undo

        return self.call(undo, int(correction_id))

    def corrections(self, event_id: int | None = None) -> pa.Table:
        """All corrections, or those that name mentions of one event, newest first."""
        from indexer.analysis.corrections import list_corrections

        return self.call(list_corrections, None if event_id is None else int(event_id))

    def export_corrections(self) -> list[dict[str, Any]]:
        """The corrections in force as documents of a labelled corpus."""
        from indexer.analysis.training_data import corrected_documents

        return self.call(corrected_documents)

    def watch(
        self,
        words: str | None = None,
        *,
        name: str | None = None,
        participant: str | None = None,
        place: str | None = None,
        source: str | None = None,
        lang: str | None = None,
        event_id: int | None = None,
        min_sources: int = 1,
        webhook: str | None = None,
    ) -> dict[str, Any]:
        """Raise alerts for articles that arrive from now on. The row returned has the webhook's `secret`."""
        event = None if event_id is None else int(event_id)
        watch = watches.Watch(name, words, participant, place, source, lang, event, int(min_sources))
        return self.call(watches.add_watch, watch, webhook)

    def unwatch(self, watch_id: int) -> None:
        """Delete a watch and its alerts."""
        self.call(watches.remove_watch, int(watch_id))

    def watches(self) -> pa.Table:
        return self.sql("FROM watches ORDER BY watch_id")

    def alerts(self, watch_id: int | None = None, *, limit: int = 100) -> pa.Table:
        """Newest first."""
        return self.call(watches.list_alerts, None if watch_id is None else int(watch_id), checked_limit(limit))

    def atom(self, watch_id: int, *, page_url: str | None = None) -> str:
        """A watch's latest alerts as an Atom feed."""
        from indexer.alerts.atom import atom_feed

        return self.call(atom_feed, int(watch_id), page_url)

    def send_alerts(self) -> dict[str, int]:
        """Post every undelivered alert to its webhook now. A running service does this by itself."""
        from indexer.alerts.webhooks import send_alerts

        return self.call(send_alerts)
