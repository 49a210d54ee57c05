"""The loop of ingestion. Every article goes through it, whether from a caller, the inbox or a reindex.

admit     which records are new, edits or unchanged, and what of them is furniture
encode    on the workers, for any number of batches at once
chain     neighbours and chains, on the workers, once all but the `chain_lag` batches before it are committed
commit    the chains are linked to events; one transaction a batch, in order
"""

import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Self, cast

from indexer.article import Article, Reject
from indexer.batches import Draft
from indexer.ingest.admission import Admission, Batch, Entry, rejected
from indexer.ingest.commit import commit_batch
from indexer.ingest.dropping import drop_expired
from indexer.ingest.edits import with_kept_mentions
from indexer.ingest.inbox import next_batch
from indexer.ingest.isolation import PLAIN_ARTICLE, isolate
from indexer.ingest.screening import screened
from indexer.ingest.summary import AddSummary
from indexer.workspace import Workspace
from storage.inbox import dequeue
from storage.rejects import add_rejects

if TYPE_CHECKING:
    from indexer.encoding.encoder import Encoded
    from indexer.engine.chaining import Chaining
    from indexer.engine.engine import Engine

Chunk = Sequence[Article | Reject]
Report = Callable[[AddSummary], None]

_CHUNKS_BETWEEN_DROPS = 32


def add_chunks(workspace: Workspace, chunks: Iterable[Chunk], report: Report | None = None) -> AddSummary:
    """Index the chunks, stepping aside whenever another caller wants to add or forget something."""
    total, remaining = AddSummary(), iter(chunks)
    more_in_a_turn = _CHUNKS_BETWEEN_DROPS - 1 if workspace.keep else None
    for first in remaining:
        with workspace.article_turns, Ingestion(workspace, report) as ingestion:
            ingestion.add(first)
            turn = islice(remaining, more_in_a_turn)
            while not workspace.article_turns.contended and (chunk := next(turn, None)):
                ingestion.add(chunk)
        total.include(ingestion.total)
        if dropped := drop_expired(workspace):
            total.dropped += dropped
            if report:
                report(AddSummary(dropped=dropped))
    return total


def consume_inbox(
    workspace: Workspace,
    *,
    only: Sequence[int] | None = None,
    report: Report | None = None,
    should_stop: Callable[[], bool] = lambda: False,
) -> None:
    """Index what waits in the inbox, or `only` these places of it. The caller holds `article_turns`.

    A record leaves the inbox in the transaction that commits it.
    """
    with Ingestion(workspace, report) as ingestion:
        while waiting := next_batch(workspace.store, only=only, taken=ingestion.inbox_seqs):
            ingestion.add([each.record for each in waiting], [each.seq for each in waiting])
            if should_stop():
                break


@dataclass(slots=True)
class _Flight:
    """A batch between its admission and its commit. One with no entries needs neither stage, nor the model."""

    batch: Batch
    inbox_seqs: Sequence[int]
    encoding: "Future[Encoded] | None" = None
    chaining: "Chaining | None" = None


class Ingestion:
    """Lasts for one turn, during which nobody else adds or removes articles. Leaving it commits what is in flight."""

    def __init__(self, workspace: Workspace, report: Report | None = None) -> None:
        self._workspace, self._store, self._report = workspace, workspace.store, report
        self._admission = Admission(workspace.store, workspace.keep)
        self._in_flight: deque[_Flight] = deque()
        self._characters = 0
        self._is_ending = False
        self._unreported = AddSummary()
        self.total = AddSummary()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # What was read before the input broke still goes in, but Ctrl-C waits for nothing.
        if error and not isinstance(error, Exception):
            self._abandon()
        self._is_ending = True
        while self._in_flight:
            self._finish_first()

    @property
    def inbox_seqs(self) -> list[int]:
        return [seq for flight in self._in_flight for seq in flight.inbox_seqs]

    def add(self, chunk: Chunk, inbox_seqs: Sequence[int] = ()) -> None:
        *earlier, last = self._admit(chunk)
        for batch in earlier:
            self._start(batch)
        self._start(last, inbox_seqs)

    def add_batch(self, batch: Batch) -> None:
        """For articles that have their ids already."""
        self._start(screened(self._store, batch, [flight.batch for flight in self._in_flight]))

    def _start(self, batch: Batch, inbox_seqs: Sequence[int] = ()) -> None:
        """Start encoding it, and finish earlier ones until no more are in flight than the workers need."""
        self._in_flight.append(_Flight(batch, inbox_seqs, self._encode(batch.entries) if batch.entries else None))
        while self._in_flight and (not self._in_flight[0].encoding or len(self._in_flight) > self._engine.depth):
            self._finish_first()

    def _finish_first(self) -> None:
        first = self._in_flight[0]
        try:
            try:
                if first.encoding:
                    self._start_chaining()
                self._commit(first.batch, first.chaining, first.inbox_seqs)
            except Exception as error:
                self._isolate_first(error)
            self._in_flight.popleft()
            summary, self._unreported = self._unreported, AddSummary()
            self.total.include(summary)
            if self._report:
                self._report(summary)
        except BaseException:
            self._abandon()
            raise

    # The stages

    def _admit(self, chunk: Chunk) -> list[Batch]:
        admitted: list[Batch] = []

        def admit(records: Chunk) -> None:
            before, batches = [*(flight.batch for flight in self._in_flight), *admitted], list[Batch]()
            for batch in self._admission.admit(records, before):
                batch = replace(batch, entries=with_kept_mentions(self._store, batch.entries))
                batches.append(screened(self._store, batch, before + batches))
            admitted.extend(batches)

        try:
            admit(chunk)
        except Exception as error:
            faulty = isolate(chunk, error, admit, self._plain_batch)
            admitted.append(Batch(rejects=[rejected(cast(Article, record), reason) for record, reason in faulty]))
        return admitted

    def _encode(self, entries: Sequence[Entry]) -> "Future[Encoded]":
        drafts = _drafts(entries)
        self._characters += sum(len(draft.title) + len(draft.text) for draft in drafts)
        self._engine.expect(self._characters)
        return self._engine.encode(drafts)

    def _start_chaining(self) -> None:
        """For the first batch and the `chain_lag` after it, in order."""
        uncommitted: list[Chaining] = []
        for flight in islice(self._in_flight, 1 + self._engine.chain_lag):
            if not flight.encoding:
                continue
            if not flight.chaining:
                # With no more to encode, a writer that waited here would have the last commits to do alone.
                if self._is_ending and uncommitted and not flight.encoding.done():
                    return
                try:
                    flight.chaining = self._engine.chain(
                        _drafts(flight.batch.entries), flight.encoding.result(), uncommitted
                    )
                except Exception:
                    if flight is self._in_flight[0]:
                        raise
                    return  # it fails again when it comes first, and is dealt with then
            uncommitted.append(flight.chaining)

    def _commit(self, batch: Batch, chaining: "Chaining | None", inbox_seqs: Sequence[int] = ()) -> None:
        counts: Mapping[str, Any] = {}
        if chaining or batch.rejects or inbox_seqs:
            chained = chaining.result() if chaining else None
            with self._store.write() as transaction:
                if chained:
                    counts = commit_batch(transaction, batch.entries, chained, self._engine)
                add_rejects(transaction, [asdict(reject) for reject in batch.rejects])
                dequeue(transaction, inbox_seqs)
        self._unreported.include(
            AddSummary(
                **counts,
                unchanged=batch.unchanged,
                too_old=batch.too_old,
                rejected=len(batch.rejects),
                first_rejects=batch.rejects,
            )
        )

    # When a stage fails

    def _isolate_first(self, error: Exception) -> None:
        """Commit the first batch in parts, without the articles at fault."""
        first, *later = self._in_flight
        if not first.batch.entries:
            raise error
        self._rewind()

        def index(entries: Sequence[Entry]) -> None:
            with self._chained_alone(entries) as chaining:
                self._commit(Batch(list(entries)), chaining)

        faulty = isolate(first.batch.entries, error, index, self._try_plain_article)
        rejects = [rejected(entry.article, reason) for entry, reason in faulty if not entry.is_reread]
        self._commit(replace(first.batch, entries=[], rejects=first.batch.rejects + rejects), None, first.inbox_seqs)
        for flight in later:
            if flight.chaining:  # against articles that may not have gone in
                flight.encoding, flight.chaining = self._encode(flight.batch.entries), None

    @contextmanager
    def _chained_alone(self, entries: Sequence[Entry]) -> "Iterator[Chaining]":
        encoded = self._encode(entries).result()
        try:
            yield self._engine.chain(_drafts(entries), encoded, [])
        except BaseException:
            self._rewind()
            raise

    def _try_plain_article(self) -> None:
        """Take it through every stage, and keep nothing of it."""
        entries = self._plain_batch().entries
        with suppress(_Rollback), self._chained_alone(entries) as chaining:
            chained = chaining.result()
            with self._store.write() as transaction:
                commit_batch(transaction, entries, chained, self._engine)
                raise _Rollback

    def _plain_batch(self) -> Batch:
        [batch] = Admission(self._store).admit([replace(PLAIN_ARTICLE, source=uuid.uuid4().hex)], [])
        return batch

    def _abandon(self) -> None:
        if self._in_flight:
            self._in_flight.clear()
            self._rewind()

    def _rewind(self) -> None:
        if self._workspace.loaded_engine:
            self._workspace.loaded_engine.rewind()

    @cached_property
    def _engine(self) -> "Engine":
        return self._workspace.engine()


class _Rollback(Exception):
    pass


def _drafts(entries: Sequence[Entry]) -> list[Draft]:
    return [entry.draft() for entry in entries]
