"""Delivers alerts at least once, signed as the Standard Webhooks specification describes."""

import asyncio
import base64
import hmac
import json
import logging
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

import aiohttp
from yarl import URL

from indexer.alerts.watches import SECRET_PREFIX
from indexer.errors import CorefeedError
from indexer.web.client import client_session, proxy_for
from indexer.workspace import Workspace
from storage.alerts import alerts_to_send, record_attempt, retry_undelivered
from storage.store import Store

ANSWER_SECONDS = 10
# The wait doubles from the first to the longest; 90 attempts span more than three days.
FIRST_WAIT, LONGEST_WAIT = timedelta(seconds=2), timedelta(hours=1)
MAX_ATTEMPTS = 90
_LOOK_EVERY_SECONDS = 0.5
_PER_WATCH_AND_ROUND = 50
_FIELDS = ("alert_id", "watch_id", "watch", "kind", "story_id", "event_id", "article_id", "title", "url", "outlet")

log = logging.getLogger("corefeed.alerts")


def send_alerts(workspace: Workspace) -> dict[str, int]:
    """Try each undelivered alert once, those that had been given up too."""
    store, outcomes = workspace.store, Counter[str]()
    with store.write() as transaction:
        started = transaction.now
        retry_undelivered(transaction)
    # In a thread, because the caller's may have an event loop already, as a notebook's does.
    with ThreadPoolExecutor(1) as thread:
        while due := due_alerts(store, started):
            outcomes += thread.submit(asyncio.run, _send_all(store, due)).result()
    return {name: outcomes[name] for name in ("delivered", "undelivered")}


def keep_sending(store: Store, stopping: threading.Event) -> None:
    """Each watch is served by itself, so a slow receiver delays no other."""

    async def run() -> None:
        sending: dict[int, asyncio.Task] = {}
        while not stopping.is_set():
            for watch_id in [watch_id for watch_id, task in sending.items() if task.done()]:
                try:
                    sending.pop(watch_id).result()
                except CorefeedError as error:  # such as a full disk: the alerts are still due
                    log.warning("a delivery could not be recorded: %s", error)
                    await asyncio.sleep(ANSWER_SECONDS)
            for watch_id, alerts in (await asyncio.to_thread(due_alerts, store, datetime.now(UTC))).items():
                if watch_id not in sending:
                    sending[watch_id] = asyncio.create_task(_send_in_turn(store, alerts))
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
        await asyncio.gather(*sending.values())

    asyncio.run(run())


def due_alerts(store: Store, now: datetime) -> dict[int, list[dict[str, Any]]]:
    """By watch, oldest first."""
    due = defaultdict(list)
    with store.read() as session:
        for alert in alerts_to_send(session, now, _PER_WATCH_AND_ROUND):
            due[alert["watch_id"]].append(alert)
    return due


def signature(secret: str, message_id: str, timestamp: str, body: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    return "v1," + base64.b64encode(hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")).decode()


async def _send_in_turn(store: Store, alerts: list[dict[str, Any]]) -> Counter[str]:
    """One watch's alerts. If its receiver cannot be reached, the rest wait too."""
    errors: list[str | None] = []
    async with client_session("alerts") as client:
        try:
            for alert in alerts:
                errors.append(await _post(client, alert))
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # Its own message may hold the address, which is a secret.
            cause = "no answer in time" if isinstance(error, TimeoutError) else f"not reached ({type(error).__name__})"
            errors += [cause] * (len(alerts) - len(errors))
    await asyncio.to_thread(_record, store, alerts, errors)
    return Counter("undelivered" if error else "delivered" for error in errors)


async def _send_all(store: Store, due: dict[int, list[dict[str, Any]]]) -> Counter[str]:
    return sum(await asyncio.gather(*(_send_in_turn(store, alerts) for alerts in due.values())), Counter())


async def _post(client: aiohttp.ClientSession, alert: dict[str, Any]) -> str | None:
    payload = {"id": alert["uid"], **{name: alert[name] for name in _FIELDS}}
    payload |= {name: alert[name] and alert[name].isoformat() for name in ("raised", "published")}
    body, timestamp = json.dumps(payload).encode(), str(int(time.time()))
    headers = {
        "Content-Type": "application/json",
        "webhook-id": alert["uid"],
        "webhook-timestamp": timestamp,
        "webhook-signature": signature(alert["secret"], alert["uid"], timestamp, body),
    }
    target = URL(alert["webhook"])
    async with (
        asyncio.timeout(ANSWER_SECONDS),
        client.post(target, data=body, headers=headers, allow_redirects=False, proxy=proxy_for(target)) as answer,
    ):
        return None if 200 <= answer.status < 300 else f"HTTP {answer.status}"


def _record(store: Store, alerts: list[dict[str, Any]], errors: list[str | None]) -> None:
    with store.write() as transaction:
        for alert, error in zip(alerts, errors, strict=True):
            attempts = alert["attempts"] + 1
            delivery = "delivered" if not error else "waiting" if attempts < MAX_ATTEMPTS else "failed"
            wait = min(FIRST_WAIT * 2 ** min(attempts - 1, 20), LONGEST_WAIT)
            next_attempt = transaction.now + wait if delivery == "waiting" else None
            record_attempt(transaction, alert["alert_id"], delivery, attempts, next_attempt, error)
