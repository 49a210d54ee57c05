"""The caller's side of adding articles: it reads the input, and the index's server does the rest."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from indexer.errors import CorefeedError
from indexer.ingest.admission import chunked
from indexer.ingest.bursts import Record, in_bursts
from indexer.ingest.loop import add_chunks
from indexer.ingest.summary import AddSummary
from indexer.ipc.client import Client
from indexer.workspace import Workspace
from storage.runs import close_abandoned_runs, end_run, start_run

_CHUNKS_PER_CALL = 8


def use_model(workspace: Workspace, folder: Path) -> None:
    from indexer.model.bundle import ModelBundle

    with workspace.article_turns:
        workspace.use_model(ModelBundle.from_folder(folder))


def add_records(
    client: Client,
    records: Iterable[Record],
    progress: Callable[[AddSummary], None] | None,
    job: str | None,
    may_stall: bool,
) -> AddSummary:
    total, started = AddSummary(), time.monotonic()

    def report(summary: AddSummary) -> None:
        total.include(summary)
        total.seconds = time.monotonic() - started
        if progress:
            progress(total)

    def take(some: Iterable[Record]) -> None:
        chunks = chunked(some)
        while True:
            with client.local(heavy=True) as workspace:
                if workspace:
                    add_chunks(workspace, chunks, report)
                    return
            # A page at a time, so that slow input never keeps the server waiting, and its death costs one page.
            if not (page := list(islice(chunks, _CHUNKS_PER_CALL))):
                return
            report(client.run(add_chunks, page, heavy=True))

    with _recorded(client, job, total):
        if may_stall:
            in_bursts(records, take)
        else:
            take(records)
    return total


@contextmanager
def _recorded(client: Client, job: str | None, total: AddSummary) -> Iterator[None]:
    if not job:
        yield
        return
    run_id = client.run(open_run, job, heavy=True)
    with client.finally_in_server(abandon_run, run_id):
        try:
            yield
        except BaseException as error:
            with suppress(CorefeedError):
                client.run(close_run, run_id, total.counts(), _portable(error))
            raise
        client.run(close_run, run_id, total.counts(), None)


def open_run(workspace: Workspace, job: str) -> int:
    return start_run(workspace.store, job)


def close_run(workspace: Workspace, run_id: int, counts: dict[str, int], error: BaseException | None) -> None:
    end_run(workspace.store, run_id, counts, error)


def abandon_run(workspace: Workspace, run_id: int) -> None:
    close_abandoned_runs(workspace.store, run_id)


def _portable(error: BaseException) -> BaseException:
    return CorefeedError(str(error) or type(error).__name__) if isinstance(error, Exception) else KeyboardInterrupt()
