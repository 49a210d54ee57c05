"""Runs records through admission, the engine and the commit, one transaction a batch."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from itertools import chain
from pathlib import Path

from indexer.article import Article, Reject
from indexer.batches import Draft
from indexer.ingest.admission import Admission, Batch, rejected
from indexer.ingest.commit import commit_batch, write_rejects
from indexer.workspace import Workspace

Chunk = list[Article | Reject]

_KEPT_REJECTS = 20


@dataclass(slots=True)
class AddSummary:
    """`copies` are among the `added`; `mentions` and `events` count new ones."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    rejected: int = 0
    copies: int = 0
    mentions: int = 0
    events: int = 0
    seconds: float = 0.0
    first_rejects: list[Reject] = field(default_factory=list, repr=False)

    @property
    def records(self) -> int:
        return self.added + self.updated + self.unchanged + self.rejected

    def counts(self) -> dict[str, int]:
        return {column.name: getattr(self, column.name) for column in fields(self) if column.type is int}

    def include(self, other: "AddSummary") -> None:
        for name, count in other.counts().items():
            setattr(self, name, getattr(self, name) + count)
        self.first_rejects = (self.first_rejects + other.first_rejects)[:_KEPT_REJECTS]


def use_model(workspace: Workspace, folder: Path) -> None:
    from indexer.model.bundle import ModelBundle

    with workspace.article_turns:
        workspace.use_model(ModelBundle.from_folder(folder))


def add_chunks(
    workspace: Workspace, chunks: Iterable[Chunk], report: Callable[[AddSummary], None] | None = None
) -> AddSummary:
    """Index the chunks, stepping aside whenever another caller wants to add or forget something."""
    total, remaining = AddSummary(), iter(chunks)
    for first in remaining:
        with workspace.article_turns:
            admission = Admission(workspace.store)
            turn = chain([first], _until_contended(workspace, remaining))
            batches = (batch for chunk in turn for batch in admission.admit(chunk))
            for summary in commit_batches(workspace, batches, admission.in_flight):
                total.include(summary)
                if report:
                    report(summary)
    return total


def commit_batches(workspace: Workspace, batches: Iterator[Batch], in_flight: deque[Batch]) -> Iterator[AddSummary]:
    """`in_flight` holds the batches that the engine has taken and that are not yet committed."""
    idle: list[AddSummary] = []
    failure: list[Exception] = []

    def drafts(first: Batch) -> Iterator[list[Draft]]:
        try:
            for batch in chain([first], batches):
                if batch.entries:
                    in_flight.append(batch)
                    yield [entry.draft() for entry in batch.entries]
                else:
                    idle.append(_commit_rejects(workspace, batch))
        except Exception as error:  # what was read before the input broke still goes in
            failure.append(error)

    # A file that is already indexed never loads the model.
    for first in batches:
        if not first.entries:
            yield _commit_rejects(workspace, first)
            continue
        engine = workspace.engine()
        for linked in engine.link(drafts(first)):
            batch, failures = in_flight[0], linked.failures
            entries = [entry for entry in batch.entries if entry.article_id not in failures]
            batch.rejects += [
                rejected(entry.article, failures[entry.article_id])
                for entry in batch.entries
                if entry.article_id in failures
            ]
            with workspace.store.write() as transaction:
                counts = commit_batch(transaction, entries, linked, engine.assign) if entries else Counter()
                write_rejects(transaction, batch.rejects)
            in_flight.popleft()
            yield _summary(batch, counts)
            while idle:
                yield idle.pop(0)
        yield from idle
        if failure:
            raise failure[0]


def _until_contended(workspace: Workspace, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    while not workspace.article_turns.contended and (chunk := next(chunks, None)):
        yield chunk


def _commit_rejects(workspace: Workspace, batch: Batch) -> AddSummary:
    if batch.rejects:
        with workspace.store.write() as transaction:
            write_rejects(transaction, batch.rejects)
    return _summary(batch, Counter())


def _summary(batch: Batch, counts: Counter[str]) -> AddSummary:
    summary = AddSummary(unchanged=batch.unchanged, rejected=len(batch.rejects), first_rejects=batch.rejects)
    for name, count in counts.items():
        setattr(summary, name, count)
    return summary
