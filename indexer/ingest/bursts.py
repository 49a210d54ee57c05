"""Input that can stall, such as a pipe: what has arrived is indexed, and nobody else has to wait for the rest."""

import queue
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

from indexer.article import Article, Reject
from indexer.ingest.admission import BATCH_ARTICLES

# How long a batch's records are waited for, in all.
PATIENCE_SECONDS = 3.0

Record = Article | Reject


def in_bursts(records: Iterable[Record], take: Callable[[Iterator[Record]], None]) -> None:
    """Call `take`, in another thread, on each run of records that arrive without a long wait.

    The records are read in this thread, because their source may be tied to it, and so that Ctrl-C ends a wait.
    """
    arrived: queue.Queue[Record | None] = queue.Queue(BATCH_ARTICLES)
    ended = False

    def burst(record: Record | None) -> Iterator[Record]:
        nonlocal ended
        for number in count():
            if record is None:
                ended = True
                return
            yield record
            if number % BATCH_ARTICLES == 0:
                patience = PATIENCE_SECONDS
            started = time.monotonic()
            try:
                record = arrived.get(timeout=max(patience, 0))
            except queue.Empty:
                return
            patience -= time.monotonic() - started

    def take_all() -> None:
        while not ended:
            take(burst(arrived.get()))

    with ThreadPoolExecutor(1, "corefeed-add") as pool:
        taking = pool.submit(take_all)

        def hand_on(record: Record | None) -> bool:
            while not taking.done():
                with suppress(queue.Full):
                    arrived.put(record, timeout=0.2)
                    return True
            return False

        try:
            all(map(hand_on, records))
        finally:
            hand_on(None)
        taking.result()
