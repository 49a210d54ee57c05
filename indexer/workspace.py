"""What the process that holds an index has open."""

import logging
import threading
from collections import deque
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from indexer.batches import Compute
from indexer.errors import BusyError, CorefeedError, UsageError
from indexer.model.version import FORMER_DEFAULTS, SETTINGS, VERSION, version_of_model
from storage.backups import remove_abandoned_drafts
from storage.encodings import StoredEncodings, load_model, model_file, save_model
from storage.files import remove_database
from storage.rebuilding import is_rebuilding
from storage.runs import close_abandoned_runs
from storage.sandbox import Sandbox
from storage.scrubbing import is_scrub_due, scrub_if_due
from storage.store import DEFAULT_MEMORY_LIMIT, Store
from storage.tables import count_rows

if TYPE_CHECKING:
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
        compute: Compute,
        *,
        read_only: bool = False,
        memory_limit: str = DEFAULT_MEMORY_LIMIT,
        keep: timedelta | None = None,
        resident: bool = False,
    ) -> None:
        self.store = Store(path, read_only=read_only, memory_limit=memory_limit, rolling=bool(keep))
        self.keep = keep
        self.compute = compute
        self.sandbox = Sandbox(self.store)
        self.article_turns = FairLock()  # held while articles are added, edited or forgotten
        self.exporting = threading.Lock()  # so that an older export never lands on a newer one
        self.scrubbing = threading.Lock()  # taken before `article_turns`
        self.scratch_path = Path(f"{path}.reindex")
        self.scratch: Workspace | None = None  # open while a reindex runs; set and cleared under `scrubbing`
        self.reclustering = threading.Lock()  # held by recluster and reindex
        self.loaded_engine: Engine | None = None
        self._loading = threading.RLock()
        self._is_current = False  # once it is, it stays so
        # A killed process may have left copies of the articles behind.
        self.sandbox.discard()
        with self.store.read() as session:
            can_resume = is_rebuilding(session) and not is_scrub_due(session)
        if not (read_only or can_resume):
            remove_database(self.scratch_path)
        if not read_only:
            remove_abandoned_drafts(self.store)
        close_abandoned_runs(self.store)
        try:
            if not resident:  # a service does it in the background
                scrub_if_due(self.store, self.exporting)
        except CorefeedError as error:
            logging.getLogger(__name__).warning("%s", error)

    @property
    def is_outdated(self) -> bool:
        """Whether the index was built by a model that this release cannot run."""
        if not self._is_current:
            with self.store.read() as session:
                settings = model_file(session, SETTINGS)
            self._is_current |= settings is None or version_of_model(settings) == VERSION
        return not self._is_current

    def refuse_own_model(self) -> None:
        """An outdated model that the user has trained is replaced only when they say by which."""
        with self.store.read() as session:
            name, digest = session.setting("model_name"), session.setting("model_digest")
        if digest not in FORMER_DEFAULTS:
            raise CorefeedError(
                f"this index was built with your own model ({name}), which this release cannot run. Train it again"
                " with `corefeed train`, then run `corefeed reindex --model FOLDER`; or run `corefeed reindex` to"
                " switch to the bundled model"
            )

    def engine(self) -> "Engine":
        """The engine, with the model that built this index."""
        from indexer.engine.engine import Engine
        from indexer.model.bundle import ModelBundle

        with self._loading:
            if self.loaded_engine is None:
                if self.is_outdated:
                    self._ask_for_upgrade()
                with self.store.read() as session:
                    files = load_model(session)
                bundle = ModelBundle(files) if files else ModelBundle.default()
                if not files:
                    self.use_model(bundle)
                self.loaded_engine = Engine(bundle, StoredEncodings(self.store), self.compute)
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
            if scratch := self.scratch:
                scratch.close()
            self.close_engine()
            self.sandbox.discard()
        finally:
            self.store.close()

    def _ask_for_upgrade(self) -> NoReturn:
        cause = "this needs the model, and the index has that of an earlier release"
        if self.reclustering.locked():
            raise BusyError(f"{cause}: try again when the upgrade that is under way has ended")
        self.refuse_own_model()
        where = " on a copy that can be written" if self.store.read_only else ""
        raise CorefeedError(f"{cause}: run `corefeed reindex`{where} first")
