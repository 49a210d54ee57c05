"""A watch's alerts as an Atom feed."""

import re
from xml.etree.ElementTree import Element, SubElement, tostring

from indexer.alerts.watches import list_alerts
from indexer.workspace import Workspace
from storage.alerts import watch_uid
from storage.rows import existing_row

ENTRIES = 100
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def atom_feed(workspace: Workspace, watch_id: int, page_url: str | None) -> str:
    """Entries link to their article, and to their story on the page at `page_url`."""
    alerts = list_alerts(workspace, watch_id, ENTRIES).to_pylist()
    with workspace.store.read() as session:
        watch = existing_row(session, "watch", watch_id)
        uid = watch_uid(session, watch_id)
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    updated = watch["last_alert"] or watch["created"]
    _add(feed, id=f"urn:uuid:{uid}", title=f"corefeed: {watch['name']}", updated=updated.isoformat())
    _add(SubElement(feed, "author"), name="corefeed")
    for alert in alerts:
        entry = SubElement(feed, "entry")
        what = "A new story" if alert["kind"] == "story" else "A new event in a story"
        _add(
            entry,
            id=f"urn:uuid:{alert['uid']}",
            title=alert["title"] or f"Story {alert['story_id']}",
            updated=alert["raised"].isoformat(),
            content=what + (f", reported by {alert['outlet']}." if alert["outlet"] else "."),
        )
        links = [alert["url"], page_url and f"{page_url}#/story/{alert['story_id']}"]
        web_links = [link for link in links if link and link.lower().startswith(("http://", "https://"))]
        for relation, link in zip(("alternate", "related"), web_links, strict=False):
            SubElement(entry, "link", rel=relation, href=_NOT_IN_XML.sub("", link))
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(feed, encoding="unicode")


def _add(parent: Element, **texts: str) -> None:
    for tag, text in texts.items():
        SubElement(parent, tag).text = _NOT_IN_XML.sub(" ", text)
