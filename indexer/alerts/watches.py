"""Saved searches and events, and the alerts that they have raised."""

import base64
import secrets
import uuid
from dataclasses import asdict, dataclass
from typing import Any

import pyarrow as pa

from indexer.errors import NotFoundError, UsageError
from indexer.search.filters import checked_language, criteria_of
from indexer.search.syntax import MAX_CHARACTERS
from indexer.web.urls import MAX_URL_CHARACTERS, web_address
from indexer.workspace import Workspace
from storage.alerts import current_watches, latest_alerts, retire_watch, webhook_of
from storage.criteria import Criteria
from storage.events import existing_event
from storage.rows import MAX_ID, existing_row
from storage.session import Session

MAX_WATCHES = 500
SECRET_PREFIX = "whsec_"


@dataclass(slots=True, frozen=True)
class Watch:
    """An article matches if it meets everything that is given."""

    name: str | None = None
    words: str | None = None
    participant: str | None = None
    place: str | None = None
    source: str | None = None
    lang: str | None = None
    event_id: int | None = None
    min_sources: int = 1


def add_watch(workspace: Workspace, watch: Watch, webhook: str | None) -> dict[str, Any]:
    """Returns its row, and the `secret` that signs its webhook. The same request again gives the same watch."""
    row = {name: _tidy(name, value) if isinstance(value, str) else value for name, value in asdict(watch).items()}
    row["lang"] = checked_language(row["lang"])
    terms = [row[name] for name in ("words", "participant", "place", "source", "lang") if row[name]]
    if not terms and watch.event_id is None and watch.min_sources < 2:
        raise UsageError("say what to watch: words, a participant, a place, a source, an event or a number of sources")
    if not 1 <= watch.min_sources <= 1000:
        raise UsageError("the least number of sources must be between 1 and 1,000")
    host = None if webhook is None else _host(webhook)
    secret = host and SECRET_PREFIX + base64.b64encode(secrets.token_bytes(24)).decode()
    with workspace.store.write() as transaction:
        # A search that cannot run is refused now, and never in the middle of a commit.
        if (words := watch_criteria(transaction, row).words) and not words.terms:
            raise UsageError("the words to watch have no letter or digit")
        if watch.event_id is not None:
            row["event_id"] = event_id = existing_event(transaction, watch.event_id)
            terms.append(f"event {event_id}")
        row["name"] = row["name"] or ", ".join(map(str, terms)) or f"stories with {watch.min_sources} sources"
        others = current_watches(transaction)
        for twin in (other["watch_id"] for other in others if row.items() <= other.items()):
            if (hook := webhook_of(transaction, twin))["url"] == webhook:
                return existing_row(transaction, "watch", twin) | {"secret": hook["secret"]}
        if len(others) >= MAX_WATCHES:
            raise UsageError(f"an index may have {MAX_WATCHES} watches at most: remove one first")
        watch_id = transaction.new_id("watch")
        row |= {"watch_id": watch_id, "webhook_host": host, "uid": str(uuid.uuid4()), "created": transaction.now}
        if secret:
            workspace.store.keep_private()
        transaction.insert("watches", [row])
        if host:
            transaction.insert("webhooks", [{"watch_id": watch_id, "url": webhook, "secret": secret}])
        row = existing_row(transaction, "watch", watch_id)
    return row | {"secret": secret}


def remove_watch(workspace: Workspace, watch_id: int) -> None:
    with workspace.store.write() as transaction:
        existing_row(transaction, "watch", watch_id)
        retire_watch(transaction, watch_id)


def list_alerts(workspace: Workspace, watch_id: int | None, limit: int, before: int = MAX_ID) -> pa.Table:
    with workspace.store.read() as session:
        if watch_id is not None and not 0 < watch_id <= session.counter("watch"):  # a removed one has alerts too
            raise NotFoundError(f"there is no watch {watch_id}")
        return latest_alerts(session, watch_id, limit, before)


def watch_criteria(session: Session, watch: dict[str, Any]) -> Criteria:
    return criteria_of(session, *(watch[name] for name in ("words", "participant", "place", "source", "lang")))


def _tidy(name: str, text: str) -> str | None:
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"a watch's {name} may be {MAX_CHARACTERS} characters long at most")
    return text.replace("\0", " ").encode(errors="replace").decode().strip() or None


def _host(webhook: str) -> str:
    """The rest of the address is often a secret itself."""
    is_plain = len(webhook) <= MAX_URL_CHARACTERS and webhook.isprintable() and " " not in webhook
    if not (is_plain and (address := web_address(webhook)) and address.host and address.port):
        raise UsageError("a webhook must be an http or https address")
    return address.host
