"""Marks a batch's furniture, and adds the earlier articles that must be read again without theirs.

The outcome depends on the input alone: what is remembered is in the store, or in the batches still in flight.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from indexer.batches import Place
from indexer.corrections.anchors import places_of, stored_anchors
from indexer.furniture.finding import Finding, Trace, find_furniture
from indexer.furniture.page import Page
from indexer.ingest.admission import READ_CHARS, Batch, Entry
from indexer.ingest.history import STORED_COLUMNS, stored_article
from indexer.ingest.identity import version_of
from storage.furniture import remembered_passages
from storage.session import Session
from storage.store import Store

# Less new furniture than this, in characters and as a share of the text, is not worth a second reading.
_MUCH, _MUCH_OF_TEXT = 200, 0.03


def screened(store: Store, batch: Batch, in_flight: Sequence[Batch]) -> Batch:
    if not batch.entries:
        return batch
    pages = {entry.article_id: Page(entry.article, READ_CHARS) for entry in batch.entries}
    earlier = {entry.article_id: entry for each in in_flight for entry in each.entries}
    with store.read() as session:

        def load(article_ids: Collection[int]) -> dict[int, Page]:
            earlier.update(_stored_entries(session, [each for each in article_ids if each not in earlier]))
            return {each: Page(earlier[each].article, READ_CHARS) for each in article_ids}

        rows = remembered_passages(session, [page.site for page in pages.values()])
        traces = {row["article_id"]: Trace(**row) for row in rows}
        traces |= {article_id: entry.trace for article_id, entry in earlier.items() if entry.trace}
        findings = find_furniture(pages, traces.values(), load)
        again, revealed = [], sorted(findings.keys() - pages.keys())
        corrected = stored_anchors(session, revealed) if revealed else {}
        for article_id in revealed:
            old = earlier[article_id]
            kept = places_of(corrected[article_id].values(), old.article.title, old.article.text)
            new = _marked(replace(old, kept=kept, is_reread=True), findings[article_id])
            if _is_much_cleaner(new, old):
                again.append(new)
    return replace(batch, entries=again + [_marked(entry, findings[entry.article_id]) for entry in batch.entries])


def _marked(entry: Entry, finding: Finding) -> Entry:
    """A text that comes with its mentions was prepared by someone, and is read whole. So is a corrected passage."""
    furniture = tuple(
        (in_title, start, end)
        for in_title, start, end in finding.places
        if (in_title or entry.article.mentions is None)
        and not any(in_title == field and first < end and start < last for field, first, last in entry.kept)
    )
    return replace(entry, furniture=furniture, trace=finding.trace)


def _is_much_cleaner(new: Entry, old: Entry) -> bool:
    def size(places: Iterable[Place], *, in_title: bool) -> int:
        return sum(end - start for field, start, end in places if field == in_title)

    in_title, in_text = (
        size(new.furniture, in_title=is_so) - size(old.furniture, in_title=is_so) for is_so in (True, False)
    )
    return in_title > 0 or in_text > min(_MUCH, _MUCH_OF_TEXT * len(new.article.text or ""))


def _stored_entries(session: Session, article_ids: list[int]) -> dict[int, Entry]:
    entries = {}
    for row in session.by_article("articles", f"{STORED_COLUMNS}, revision, dated, furniture", article_ids).to_pylist():
        article_id, revision, dated, furniture = map(row.pop, ("article_id", "revision", "dated", "furniture"))
        article, places = stored_article(row), tuple(map(tuple, json.loads(furniture or "[]")))
        entries[article_id] = Entry(article_id, revision, article, version_of(article), dated, furniture=places)
    return entries
