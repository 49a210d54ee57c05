"""Adding and removing the feeds that the service follows."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from indexer.errors import NotFoundError, UsageError
from indexer.web.urls import MAX_URL_CHARACTERS, web_address
from indexer.workspace import Workspace
from storage.credentials import without_credentials
from storage.feeds import delete_feed, feed_health, feed_ids_by_url, insert_feeds, update_feed

MAX_SECONDS = 366 * 86_400


def add_feeds(workspace: Workspace, feeds: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Subscribe to each `{url, title, source, every_seconds, fetch_pages}`; only `url` is needed.

    A feed that is already followed takes the options given, and is polled at once.
    Returns `feed_id` and `new` for each distinct address.
    """
    wanted = {feed_address(feed["url"]): _options(feed) for feed in feeds}
    defaults = {"title": None, "source": None, "every_seconds": None, "fetch_pages": True}
    if any(without_credentials(url) != url for url in wanted):
        workspace.store.keep_private()
    with workspace.store.write() as transaction:
        before = feed_ids_by_url(transaction)
        insert_feeds(transaction, [{"url": url} | defaults | wanted[url] for url in wanted if url not in before])
        for url in wanted.keys() & before.keys():
            update_feed(transaction, before[url], wanted[url] | {"next_poll": datetime.now(UTC)})
        ids = feed_ids_by_url(transaction)
    return [{"feed_id": ids[url], "new": url not in before} for url in wanted]


def remove_feed(workspace: Workspace, feed: int | str) -> int:
    """Unsubscribe by id or address. The feed's articles stay."""
    with workspace.store.write() as transaction:
        ids = feed_ids_by_url(transaction)
        feed_id = int(feed) if str(feed).isdecimal() else ids.get(feed_address(str(feed)))
        if feed_id is None or feed_id not in ids.values():
            raise NotFoundError(f"no feed has the id or address {without_credentials(str(feed))}")
        delete_feed(transaction, feed_id)
    return feed_id


def list_feeds(workspace: Workspace) -> pa.Table:
    with workspace.store.read() as session:
        return feed_health(session)


def feed_address(typed: str) -> str:
    """The address as it is stored. People leave out the scheme, and browsers hand over `feed://`."""
    url = re.sub(r"^feed:(?=http)", "", typed.strip(), flags=re.IGNORECASE)
    url = re.sub(r"^feed://|^(?=(?:[\w-]+\.)+[a-z]{2,}/|www\.)", "https://", url, flags=re.IGNORECASE)
    address = web_address(url) if len(url) <= MAX_URL_CHARACTERS else None
    if address is None:
        raise UsageError(f"not an http or https address: {without_credentials(typed)[:200]!r}")
    return str(address.with_fragment(None))


def _options(feed: Mapping[str, Any]) -> dict[str, Any]:
    options = {name: feed.get(name) for name in ("title", "source", "every_seconds", "fetch_pages")}
    if options["every_seconds"] is not None and not 1 <= options["every_seconds"] <= MAX_SECONDS:
        raise UsageError("the time between polls must be from one second to a year")
    return {name: value for name, value in options.items() if value is not None}
