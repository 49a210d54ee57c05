"""What the process that holds an index has open."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.errors import CorefeedError, UsageError
from storage.copies import remove_abandoned_drafts
from storage.encodings import StoredEncodings, load_model, save_model
from storage.files import remove_database
from storage.runs import close_abandoned_runs
from storage.sandbox import Sandbox
from storage.scrubbing import scrub_if_due
from storage.store import DEFAULT_MEMORY_LIMIT, Store
from storage.tables import count_rows

if TYPE_CHECKING:
    from indexer.batches import Compute
    from indexer.engine.engine import Engine
    from indexer.model.bundle import ModelBundle


class FairLock:
    """A first-come, first-served lock whose holder can see that others wait."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line: deque[int] = deque()

    @property
    def contended(self) -> bool:
        return len(self._line) > 1

    def __enter__(self) -> None:
        me = threading.get_ident()
        with self._changed:
            if me in self._line:
                raise CorefeedError("articles cannot be added or forgotten from inside add()")
            self._line.append(me)
            try:
                self._changed.wait_for(lambda: self._line[0] == me)
            except BaseException:
                self.__exit__()
                raise

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._line.remove(threading.get_ident())
            self._changed.notify_all()


class Workspace:
    def __init__(
        self,
        path: Path,
        compute: "Callable[[], Compute]",
        *,
        read_only: bool = False,
        memory_limit: str = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        self.store = Store(path, read_only=read_only, memory_limit=memory_limit)
        self.compute = compute  # deferred, because its module loads scipy, which reading does not need
        self.sandbox = Sandbox(self.store)
        self.article_turns = FairLock()  # held while articles are added, edited or forgotten
        self.exporting = threading.Lock()  # so that an older export never lands on a newer one
        self.scratch_path = Path(f"{path}.reindex")
        self.reclustering = threading.Lock()  # held by recluster and reindex
        self.loaded_engine: Engine | None = None
        self._loading = threading.RLock()
        # A killed process may have left copies of the articles behind.
        self.sandbox.discard()
        if not read_only:
            remove_database(self.scratch_path)
            remove_abandoned_drafts(self.store)
        close_abandoned_runs(self.store)
        try:
            scrub_if_due(self.store)
        except CorefeedError as error:
            logging.getLogger(__name__).warning("%s", error)

    def engine(self) -> "Engine":
        """The engine, with the model that built this index."""
        from indexer.engine.engine import Engine
        from indexer.model.bundle import ModelBundle

        with self._loading:
            if self.loaded_engine is None:
                with self.store.read() as session:
                    files = load_model(session)
                bundle = ModelBundle(files) if files else ModelBundle.default()
                if not files:
                    self.use_model(bundle)
                self.loaded_engine = Engine(bundle, StoredEncodings(self.store), self.compute())
            return self.loaded_engine

    def use_model(self, bundle: "ModelBundle") -> None:
        """Choose the model of an index that is still empty, or confirm that it is the one in use."""
        with self._loading:
            with self.store.write() as transaction:
                if transaction.setting("model_digest") == bundle.digest:
                    return
                if count_rows(transaction, "articles"):
                    raise UsageError(
                        f"this index was built with another model ({transaction.setting('model_name')}):"
                        " leave the model out, or switch with `corefeed reindex --model`"
                    )
                save_model(transaction, bundle.files, bundle.name, bundle.digest)
            self.close_engine()

    def close_engine(self) -> None:
        with self._loading:
            engine, self.loaded_engine = self.loaded_engine, None
            if engine:
                engine.close()

    def close(self) -> None:
        try:
            self.close_engine()
            self.sandbox.discard()
        finally:
            self.store.close()
