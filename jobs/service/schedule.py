"""Jobs on a cron schedule."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from indexer.errors import BusyError, CorefeedError, UsageError

log = logging.getLogger("corefeed.schedule")


class Schedule:
    """A cron expression in UTC, or "off". A sixth field, in front, gives the seconds."""

    def __init__(self, job: str, expression: str) -> None:
        self.job, self._expression = job, expression.strip()
        try:
            self.next_run()
        except CronSimError as error:
            raise UsageError(
                f'the {job} schedule {expression!r} is neither "off" nor a cron expression like "*/15 * * * *": {error}'
            ) from None

    def next_run(self) -> datetime | None:
        if self._expression.lower() in ("", "off"):
            return None
        return next(CronSim(self._expression, datetime.now(UTC)), None)

    def follow(self, job: Callable[[], object], stopping: threading.Event) -> None:
        """Runs never overlap: the times that pass during a run are skipped."""
        while due := self.next_run():
            # In short waits, because the clock may be set or the machine suspended.
            while (seconds := (due - datetime.now(UTC)).total_seconds()) > 0 and not stopping.is_set():
                stopping.wait(min(seconds, 30))
            if stopping.is_set():
                return
            try:
                log.info("%s: %s", self.job, job())
            except BusyError as error:
                log.info("%s skipped: %s", self.job, error)
            except Exception as error:
                if stopping.is_set():  # the stop has taken its workers away
                    return
                log.error("%s failed: %s", self.job, error, exc_info=not isinstance(error, CorefeedError))
