"""The one door to an index."""

import atexit
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from datetime import timedelta
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

import pyarrow as pa

from indexer.alerts import watches
from indexer.article import Article, Reject
from indexer.batches import Compute
from indexer.corrections import corpus, decisions, outlets
from indexer.corrections.stories import merge_stories, move_articles
from indexer.errors import BusyError, CorefeedError, UsageError
from indexer.feeds import subscriptions
from indexer.ipc.client import Client
from indexer.maintenance import forgetting, scrubbing, upgrading, upkeep
from indexer.operations import OPERATIONS
from indexer.query import coverage, duplicates, events, stories
from indexer.search import outlet_names
from indexer.search.filters import Filters, Search
from indexer.search.time_limits import TimeLimit, to_datetime, window_length
from indexer.workspace import Workspace
from storage.guard import Limits, QueryResult
from storage.rows import MAX_ID
from storage.session import Params
from storage.store import DEFAULT_MEMORY_LIMIT

if TYPE_CHECKING:
    from indexer.ingest.summary import AddSummary
    from indexer.reading import ReadOptions
    from indexer.recluster.job import ReclusterSummary

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Index:
    """An index of news events in one DuckDB file, safe to share between threads.

    If another process has the file open, that process runs the calls, with its own workers.
    `model` is the folder of a trained model for a new index. `workers` is the number of Ray actors: 0 runs in this
    process, and by default the size of the job decides. `create=False` refuses a file that does not exist.
    `keep`, such as "90d", drops older articles for good whenever articles are added.
    `resident=True` is for a service: it takes the file over, or raises BusyError, and never hands it to another.
    """

    def __init__(
        self,
        path: str | Path = "corefeed.duckdb",
        *,
        model: str | Path | None = None,
        workers: int | None = None,
        ray_address: str | None = None,
        device: str = "auto",
        memory_limit: str = DEFAULT_MEMORY_LIMIT,
        keep: str | timedelta | None = None,
        create: bool = True,
        resident: bool = False,
    ) -> None:
        if str(path) == ":memory:":
            raise UsageError("an index is a file: for one that need not last, use a temporary folder")
        self.path = _absolute(path)
        self.model = _absolute(model) if model else None
        if self.path.is_dir() or not self.path.parent.is_dir():
            raise CorefeedError(f"{path} is not a file in an existing folder")
        # The lock without the file: another process is creating it just now.
        if not (create or Path(f"{self.path}.lock").exists() or self.path.exists()):
            raise CorefeedError(f"there is no index at {path}: make one with `corefeed ingest`, or pass --db")
        compute = Compute(workers, ray_address, device)
        window = window_length(keep)

        def open_workspace(read_only: bool) -> Workspace:
            if not (create or (self.path.exists() and self.path.stat().st_size)):
                raise CorefeedError(f"{path} is empty or gone: restore a backup, or start anew with `corefeed ingest`")
            workspace = Workspace(
                self.path, compute, read_only=read_only, memory_limit=memory_limit, keep=window, resident=resident
            )
            with ExitStack() as undo:
                undo.callback(workspace.close)
                outlets.part_look_alikes(workspace.store)
                undo.pop_all()
            return workspace

        self._client = Client(self.path, open_workspace, OPERATIONS, resident=resident)
        atexit.register(self.close)
        self._client.run(upkeep.ping, heavy=resident)
        if resident:
            with self.local() as workspace:
                held_elsewhere = workspace is None
            if held_elsewhere:
                holder = self.status()["holder_pid"]
                self.close()
                raise BusyError(f"{path} is in use by a service or a long job (process {holder})")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        atexit.unregister(self.close)
        self._client.close()

    def add(self, articles: Any, *, progress: "Callable[[AddSummary], None] | None" = None) -> "AddSummary":
        """Index Articles, dicts, a DataFrame or an Arrow table. Bad records go to `rejects`; the rest goes in.

        When an iterator pauses, what it gave is committed. With one, `progress` is called from another thread.
        """
        from indexer.reading import read_objects

        return self.add_records(read_objects(articles), progress=progress, may_stall=isinstance(articles, Iterator))

    def ingest(
        self,
        *sources: str | Path | Iterable[str | Path],
        options: "ReadOptions | None" = None,
        progress: "Callable[[AddSummary], None] | None" = None,
    ) -> "AddSummary":
        """Index files, folders and URLs, given one by one or in a list."""
        from indexer.reading import ReadOptions, ReadTally, read_sources

        tally = ReadTally()
        named = [one for source in sources for one in ([source] if isinstance(source, str | Path) else source)]
        records = read_sources(named, replace(options or ReadOptions(), index_path=self.path), tally)
        return self.add_records(records, progress=progress, may_stall=tally.bytes_total is None)

    def add_records(
        self,
        records: Iterable[Article | Reject],
        *,
        progress: "Callable[[AddSummary], None] | None" = None,
        job: str | None = "ingest",
        may_stall: bool = False,
    ) -> "AddSummary":
        """Index what `indexer.reading` gave. `progress` gets the totals so far; `job` names the row in `runs`."""
        from indexer.ingest.adding import add_records, use_model

        self.upgrade()
        if self.model:
            self.call_heavy(use_model, self.model)
        return add_records(self._client, records, progress, job, may_stall)

    def recluster(
        self,
        *,
        full: bool = False,
        graph: bool = True,
        accurate: bool = False,
        budget: int | None = None,
        wait: bool = True,
    ) -> "ReclusterSummary":
        """Repair the events that changed since the last run, or all. `wait=False` raises BusyError if one runs."""
        from indexer.recluster.job import recluster

        if budget is not None and (budget < 0 or not accurate):
            raise UsageError("the budget is the most pairs to rescore: 0 or more, and only for an accurate run")
        self.upgrade(wait=wait)
        return self.call_heavy(recluster, full=full, graph=graph, accurate=accurate, budget=budget, wait=wait)

    def reindex(self, model: str | Path | None = None, *, progress: Callable[[int], None] | None = None) -> dict:
        """Rebuild with the model in this folder, or this release's own. Events that survive keep their ids."""
        from indexer.maintenance.reindex import reindex

        folder = _absolute(model) if model else self.model
        with self._client.local(heavy=True) as workspace:
            counts = workspace and reindex(workspace, folder, progress)
        counts = counts or self.call_heavy(reindex, folder)
        self.model = None
        return counts

    def upgrade(self, *, progress: Callable[[int], None] | None = None, wait: bool = True) -> dict | None:
        """`reindex`, if an earlier release's model built the index. Adding and reclustering begin with this."""
        with self._client.local(heavy=True) as workspace:
            if workspace:
                return upgrading.upgrade(workspace, self.model, wait, progress)
        return self.call_heavy(upgrading.upgrade, self.model, wait)

    def sql(self, query: str, params: Params = None, *, seconds: float | None = None) -> pa.Table:
        """Run one read-only statement."""
        return self.query(query, params, seconds=seconds).table

    def query(
        self,
        query: str,
        params: Params = None,
        *,
        seconds: float | None = None,
        max_rows: int | None = None,
        max_bytes: int | None = None,
        untrusted: bool = False,
    ) -> QueryResult:
        """`sql` with limits. Untrusted SQL runs in a process with limited memory, over a recent copy of the index."""
        return self.call(upkeep.query, query, params, Limits(seconds, max_rows, max_bytes), untrusted)

    def events(
        self, words: str | None = None, *, limit: int = 20, fold: bool = True, **filters: Unpack[Filters]
    ) -> pa.Table:
        """The news, most covered first. Events told by the same articles fold into one row, counted in `related`.

        The filters are `since`, `until`, `timezone`, `source`, `lang`, `participant`, `place`, `all_time` and
        `meaning`. One article must meet them all. The counts are those within the period.
        """
        search = Search.of(words, **filters)
        return (self.call_heavy if search.meaning else self.call)(
            events.list_events, search, _checked_limit(limit), fold
        )

    def event(self, event_id: int, *, mention_limit: int | None = None) -> dict[str, Any]:
        """An event's row and its `mention_list`. A merged id gives the event that it is now part of."""
        return self.call(events.get_event, int(event_id), mention_limit)

    def article(self, reference: int | str) -> dict[str, Any]:
        """An article's row and its `mention_list`, by `article_id`, or by the input's id or URL as a string."""
        return self.call(events.get_article, reference)

    def stories(self, words: str | None = None, *, limit: int = 20, **filters: Unpack[Filters]) -> pa.Table:
        """The most covered stories of the latest 48 hours, or those that a search finds. Filters are as in `events`."""
        search = Search.of(words, **filters)
        return (self.call_heavy if search.meaning else self.call)(stories.list_stories, search, _checked_limit(limit))

    def story(self, story_id: int, *, article_limit: int | None = None) -> dict[str, Any]:
        """A story's row with its `timeline`, `article_list` and `outlets`. A merged id gives the story it joined."""
        return self.call(stories.get_story, int(story_id), article_limit and _checked_limit(article_limit))

    def trending(self, hours: float = 24, *, limit: int = 20) -> pa.Table:
        """The stories that most independent sources took up in the index's latest hours."""
        return self.call(stories.trending, hours, _checked_limit(limit))

    def suggest_outlets(self, typed: str = "", *, limit: int = 10) -> list[dict[str, Any]]:
        """The outlets that a name, or the start of one, may mean, each with its number of `articles`."""
        return self.call(outlet_names.suggest_outlets, typed, _checked_limit(limit))

    def coverage(self, event_id: int) -> dict[str, Any]:
        """The outlets that `reported` an event, those that were `silent`, and its coverage `over_time`."""
        return self.call(coverage.coverage, int(event_id))

    def link_graph(self, event_id: int, *, limit: int = 150) -> dict[str, Any]:
        """An event's first mentions as `nodes`, and the links among them as `edges`."""
        return self.call(coverage.link_graph, int(event_id), _checked_limit(limit))

    def duplicates(self, event_id: int, *, limit: int = 20) -> pa.Table:
        """The events that are likeliest to be the same happening as this one, as rows of `events`."""
        return self.call(duplicates.likely_duplicates, int(event_id), _checked_limit(limit))

    def history(self, event_id: int, *, limit: int = 200) -> pa.Table:
        """An event's creation, merges and splits, newest first."""
        return self.call(coverage.history, int(event_id), _checked_limit(limit))

    def match(self, text: str, *, title: str | None = None, published: TimeLimit | None = None) -> dict[str, Any]:
        """The `mentions` in a text, and their known `events` with `cues` and `evidence`. Nothing is stored."""
        from indexer.query.match import match_text

        return self.call_heavy(match_text, text, title or "", to_datetime(published))

    def why(self, mention_id: int, other_mention_id: int) -> dict[str, Any]:
        """Why two mentions are in one event, or are not: the `verdict`, `score`, `evidence` and `path` of links."""
        from indexer.query.explain import why

        return self.call_heavy(why, int(mention_id), int(other_mention_id))

    def merge(
        self, event_id: int, other_event_id: int, *, author: str | None = None, note: str | None = None
    ) -> dict[str, Any]:
        """Make two events one, for good. Returns the row of `corrections`; `event_id` is the one that is left."""
        return self.call(decisions.merge, int(event_id), int(other_event_id), author, note)

    def split(
        self, mention_ids: Iterable[int] | int, *, author: str | None = None, note: str | None = None
    ) -> dict[str, Any]:
        """Move mentions out into an event of their own, for good. In the row returned, that is `event_id`."""
        return self.call(decisions.split, _ids(mention_ids), author, note)

    def move(
        self, mention_ids: Iterable[int] | int, event_id: int, *, author: str | None = None, note: str | None = None
    ) -> dict[str, Any]:
        """Move mentions from their event to another, for good, as one correction."""
        return self.call(decisions.move, _ids(mention_ids), int(event_id), author, note)

    def merge_stories(
        self, story_id: int, other_story_id: int, *, author: str | None = None, note: str | None = None
    ) -> dict[str, Any]:
        """Make two stories one, for good. In the row returned, `story_id` is the one that is left."""
        return self.call(merge_stories, int(story_id), int(other_story_id), author, note)

    def move_articles(
        self,
        article_ids: Iterable[int] | int,
        story_id: int | None = None,
        *,
        author: str | None = None,
        note: str | None = None,
    ) -> dict[str, Any]:
        """Move articles of one story, with their copies, to another or to a new one, for good."""
        return self.call(move_articles, _ids(article_ids), None if story_id is None else int(story_id), author, note)

    def undo(self, correction_id: int, *, author: str | None = None) -> dict[str, Any]:
        """Withdraw a correction, and put its mentions or articles back."""
        return self.call(decisions.undo, int(correction_id), author)

    def corrections(self, event_id: int | None = None) -> pa.Table:
        """All corrections, or those that name mentions of one event, newest first."""
        return self.call(decisions.list_corrections, None if event_id is None else int(event_id))

    def export_corrections(self) -> list[dict[str, Any]]:
        """The corrections in force as documents of a labelled corpus."""
        return self.call(corpus.corrected_documents)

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
        """End a watch. Its past alerts stay."""
        self.call(watches.remove_watch, int(watch_id))

    def watches(self) -> pa.Table:
        return self.sql("FROM watches ORDER BY watch_id")

    def alerts(self, watch_id: int | None = None, *, limit: int = 100, before: int | None = None) -> pa.Table:
        """Newest first. `before` is an `alert_id`, for the next page."""
        watch = None if watch_id is None else int(watch_id)
        return self.call(watches.list_alerts, watch, _checked_limit(limit), MAX_ID if before is None else int(before))

    def atom(self, watch_id: int, *, page_url: str | None = None) -> str:
        """A watch's latest alerts as an Atom feed."""
        from indexer.alerts.atom import atom_feed

        return self.call(atom_feed, int(watch_id), page_url)

    def send_alerts(self) -> dict[str, int]:
        """Post every undelivered alert to its webhook now. A running service does this by itself."""
        from indexer.alerts.webhooks import send_alerts

        return self.call(send_alerts)

    def add_feeds(self, feeds: Iterable[str | Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Have the service follow each address, or `{url, title, source, every_seconds, fetch_pages}`."""
        named = [feeds] if isinstance(feeds, str | Mapping) else feeds
        return self.call(
            subscriptions.add_feeds, [{"url": one} if isinstance(one, str) else dict(one) for one in named]
        )

    def remove_feed(self, feed: int | str) -> int:
        """Stop following a feed, by its id or address. Its articles stay."""
        return self.call(subscriptions.remove_feed, feed)

    def feeds(self) -> pa.Table:
        """Each feed and its health."""
        return self.call(subscriptions.list_feeds)

    def check(self) -> list[str]:
        """The invariants that are broken: none, in a sound index."""
        return self.call(upkeep.check)

    def status(self) -> dict[str, Any]:
        return self.call(upkeep.status)

    def backup(self, file: str | Path, *, overwrite: bool = False) -> Path:
        """Write a consistent, compact copy that is an index itself."""
        return self.call(upkeep.backup, _absolute(file), overwrite)

    def export(self, folder: str | Path) -> dict[str, int]:
        """Write every view as Parquet, all as of one moment. Returns their row counts."""
        return self.call(upkeep.export, _absolute(folder))

    def export_changes(self, folder: str | Path) -> dict[str, Any]:
        """Write what changed since the last call for this folder. Returns the new `part`, and its `views`' counts."""
        return self.call(upkeep.export_changes, _absolute(folder))

    def forget(
        self,
        articles: Iterable[int | str] | int | str | None = None,
        *,
        source: str | None = None,
        before: TimeLimit | None = None,
        text_only: bool = False,
        dry_run: bool = False,
        scrub: bool = True,
    ) -> dict[str, int]:
        """Delete the articles that meet all the conditions given; with `text_only`, just their text.

        An empty list names no article, so nothing meets it. The articles are gone at once, and the call returns when
        their bytes are off the disk too; `scrub=False` leaves that to a later `scrub()`.
        """
        conditions = forgetting.Conditions(_references(articles), source, to_datetime(before))
        counts = self.call(forgetting.forget, conditions, text_only, dry_run)
        if scrub and not dry_run:
            self.scrub()
        return counts

    def scrub(self) -> bool:
        """Rewrite the file if it holds bytes of what was forgotten, and say whether it did. Indexing goes on."""
        return self.call(scrubbing.scrub)

    def would_forget(
        self,
        articles: Iterable[int | str] | int | str | None = None,
        *,
        source: str | None = None,
        before: TimeLimit | None = None,
    ) -> pa.Table:
        """The articles that `forget` would take. Those that wait in the inbox have no `article_id`."""
        conditions = forgetting.Conditions(_references(articles), source, to_datetime(before))
        return self.call(forgetting.would_forget, conditions)

    def alias_outlet(self, outlet: str, *aliases: str) -> int:
        """Count these names and domains as `outlet`, in past articles too. Returns how many articles moved."""
        return self.call(outlets.alias_outlet, outlet, list(aliases))

    def unalias_outlet(self, alias: str) -> int:
        """Make a name or domain an outlet of its own again. Returns how many articles moved."""
        return self.call(outlets.unalias_outlet, alias)

    def call(
        self,
        function: Callable[Concatenate[Workspace, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """Run `function(workspace, …)` in the process that holds the file.

        Another process runs only those in `indexer.operations`. Their arguments and results must pickle.
        """
        return self._client.run(function, *args, heavy=False, **kwargs)

    def call_heavy(
        self,
        function: Callable[Concatenate[Workspace, Arguments], Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """`call`, for what needs the model: a process that only reads hands the file over instead of running it."""
        return self._client.run(function, *args, heavy=True, **kwargs)

    def local(self) -> AbstractContextManager[Workspace | None]:
        """The workspace, for the length of a `with` block, if this process holds the file."""
        return self._client.local()


def _checked_limit(limit: int) -> int:
    if limit < 0:
        raise UsageError("the limit cannot be negative")
    return min(int(limit), MAX_ID - 1)


def _ids(given: Iterable[int] | int) -> list[int]:
    return [int(one) for one in (given if isinstance(given, Iterable) and not isinstance(given, str) else [given])]


def _absolute(path: str | Path) -> Path:
    return Path(path).expanduser().resolve()


def _references(articles: Any) -> list[int | str] | None:
    """Ids as Python's own types, also from a column of Arrow, NumPy or pandas."""
    if articles is None:
        return None
    several = isinstance(articles, Iterable) and not isinstance(articles, str)
    values = [each.as_py() if isinstance(each, pa.Scalar) else each for each in (articles if several else [articles])]
    return [int(value) if isinstance(value, Integral) else str(value) for value in values]
