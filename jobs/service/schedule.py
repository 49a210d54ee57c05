"""Jobs on a cron schedule, and chores that are looked at again and again."""

import logging
import threading
from collections.abc import Callable
from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

from indexer.errors import BusyError, CorefeedError, UsageError

CHORE_SECONDS, LONGEST_RETRY_SECONDS = 30, 3600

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


def repeat(name: str, chore: Callable[[], object], stopping: threading.Event) -> None:
    """Now, and after each pause. The chore returns something false if there was nothing to do."""
    pause = CHORE_SECONDS
    while not stopping.is_set():
        try:
            if done := chore():
                log.info("%s: %s", name, "done" if done is True else done)
            pause = CHORE_SECONDS
        except Exception as error:
            if not stopping.is_set():
                log.error("%s failed: %s", name, error, exc_info=not isinstance(error, CorefeedError))
            pause = min(4 * pause, LONGEST_RETRY_SECONDS)
        stopping.wait(pause)
