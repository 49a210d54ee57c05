"""Where an article's furniture stands, once it is known what its site repeats."""

from collections import Counter
from collections.abc import Collection

from indexer.batches import Place
from indexer.furniture.headlines import headline_span, is_named, mark_of
from indexer.furniture.page import Page, Passage
from indexer.furniture.repetition import has_figures, is_about
from storage.tokenizer import tokens

_LINK_WORDS = range(4, 40)
_LEAST_LINKS = 2
_OWN_WORDS = 0.3


def places_of(page: Page, repeated: Collection[int], headlines: Collection[int]) -> tuple[Place, ...]:
    """In reading order. The marks are those of its site's furniture, and of the site's other `headlines`."""
    passages = page.passages
    doomed = [
        (passage.mark in repeated or passage.mark in headlines) and not is_about(passage, page) for passage in passages
    ]
    # A description that echoes the headline may say whose it is.
    signature = page.signature(passages[0]) if passages and page.parts else None
    if signature is not None and (len(passages) == 1 or passages[1].line > passages[0].line):
        doomed[0] = True
    _add_closing_links(page, doomed)
    if all(doomed) and not page.parts:
        return ()

    spans: list[tuple[int, int]] = []
    for place, passage in enumerate(passages):
        if doomed[place]:
            start = spans.pop()[0] if place and doomed[place - 1] else passage.start
            spans.append((start, passage.end))
    spans += [card for card in page.cards if not any(start <= card[0] < end for start, end in spans)]
    return (*_beside_headline(page, repeated, signature), *((False, start, end) for start, end in sorted(spans)))


def _beside_headline(page: Page, repeated: Collection[int], signature: str | None) -> list[Place]:
    doomed = [
        place
        for place, part in enumerate(page.parts if len(page.parts) > 1 else [])
        if page.side_marks.get(place) in repeated
        or is_named(part.text, page.names)
        or (signature and mark_of(signature) == mark_of(part.text) and part.looks_like_a_name)
    ]
    if not doomed:
        return []
    start, end = headline_span(page.parts, doomed)
    return [(True, *span) for span in ((0, start), (end, len(page.title))) if span[0] < span[1]]


def _add_closing_links(page: Page, doomed: list[bool]) -> None:
    """A list of links changes by the hour, but its heading does not. Nothing of the article follows it."""
    passages, first = page.passages, len(doomed)
    while first and (doomed[first - 1] or _may_be_link(passages[first - 1])):
        first -= 1
    uses = Counter(passage.mark for passage in passages)
    # "Advertisement" stands anywhere, and heads nothing.
    headings = (at for at in range(first, len(doomed)) if doomed[at] and uses[passages[at].mark] == 1)
    heading = next((at for at in headings if not passages[at].is_prose), len(doomed))
    links = [at for at in range(heading, len(doomed)) if not doomed[at]]
    if len(links) >= _LEAST_LINKS:
        # The article's key points have its own words.
        own = page.terms(" ".join([page.headline, *(passage.text for passage in passages[:heading])]))
        terms = [page.terms(passages[at].text) for at in links]
        if sum(len(each & own) for each in terms) < _OWN_WORDS * sum(map(len, terms)):
            for at in links:
                doomed[at] = not is_about(passages[at], page)


def _may_be_link(passage: Passage) -> bool:
    is_line = not passage.is_prose or passage.text.endswith("?")
    return is_line and len(tokens(passage.text)) in _LINK_WORDS and not has_figures(passage.text)
