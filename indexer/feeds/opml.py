"""Subscription lists."""

import re

from indexer.errors import CorefeedError
from indexer.reading.feeds import NotAFeed, read_xml
from indexer.reading.markup import one_line

_BARE_AMPERSAND = re.compile(rb"&(?!#?\w+;)")


def parse_opml(data: bytes) -> list[tuple[str, str | None]]:
    """The address and title of each feed, from every folder."""
    try:
        # Exporters forget to escape addresses, and the parser's recovery would drop part of the query.
        root = read_xml(data if b"\0" in data[:4] else _BARE_AMPERSAND.sub(b"&amp;", data))
    except NotAFeed as error:
        raise CorefeedError(f"not an OPML file: {error}") from error
    if not root.tag.lower().endswith("opml"):
        raise CorefeedError(f"not an OPML file: it starts with <{root.tag}>")
    outlines = [{name.lower(): value for name, value in node.items()} for node in root.iter("{*}outline")]
    return [
        (outline["xmlurl"].strip(), one_line(outline.get("title") or outline.get("text") or "") or None)
        for outline in outlines
        if outline.get("xmlurl", "").strip()
    ]
