"""Sentences that a feed puts before or after every article."""

import re
from collections import defaultdict
from collections.abc import Iterable

from indexer.feeds.fingerprints import alike, fingerprint

HEAD, TAIL = 2, 6  # how many sentences at each end may be boilerplate
MIN_STORIES = 3
MIN_SHARE = 0.2

_BETWEEN_SENTENCES = re.compile(r"\s*\n\s*|(?<=[.!?…])\s+(?=[^\sa-z])|(?<=[。！？])(?=\S)")
_WORDPRESS = re.compile(r"\s*The post .{1,400} (?:appeared first|first appeared) on .{1,100}$")


def edges(text: str | None, title: str | None) -> list[str]:
    """Fingerprints of the sentences at both ends."""
    marks = [mark for _, _, mark in _outer_sentences(text or "", title)]
    return list(dict.fromkeys(marks))


def repeated(items: Iterable[tuple[list[int], list[str]]]) -> set[str]:
    """The edges that many of these `(headline sketch, edges)` share.

    They must stand under unrelated headlines: follow-ups repeat their background, and that is news.
    """
    headlines = defaultdict(list)
    total = 0
    for headline, marks in items:
        total += bool(marks)
        for mark in marks:
            headlines[mark].append(headline)
    least = max(MIN_STORIES, MIN_SHARE * total)
    return {mark for mark, under in headlines.items() if len(under) >= least and _on_several_stories(under)}


def without_boilerplate(text: str | None, title: str | None, boilerplate: set[str]) -> str | None:
    sentences = _outer_sentences(text or "", title)
    kept = [place for place, (_, _, mark) in enumerate(sentences) if mark not in boilerplate]
    if not text or not sentences:
        return None
    if not kept:
        # A long text repeated from end to end is a wire copy; a short one is a slogan.
        return text if len(sentences) > HEAD or not title else None
    first, last = kept[0], kept[-1]
    if len(sentences) == HEAD + TAIL:  # there may be a middle that was not looked at
        start = sentences[first][0] if first < HEAD else sentences[HEAD - 1][1]
        end = sentences[last][1] if last >= HEAD else sentences[HEAD][0]
        return text[start:end].strip()
    return text[sentences[first][0] : sentences[last][1]]


def _on_several_stories(headlines: list[list[int]]) -> bool:
    stories: list[list[int]] = []
    for headline in headlines:
        if not any(alike(headline, story) for story in stories):
            stories.append(headline)
            if len(stories) == MIN_STORIES:
                return True
    return False


def _outer_sentences(text: str, title: str | None) -> list[tuple[int, int, str]]:
    signature = _WORDPRESS.search(text, max(0, len(text) - 600))
    text = text[: signature.start()] if signature else text.rstrip()
    cuts = [0, *(edge for gap in _BETWEEN_SENTENCES.finditer(text) for edge in gap.span()), len(text)]
    spans = [(start, end) for start, end in zip(cuts[::2], cuts[1::2], strict=True) if start < end]
    spans = spans[:HEAD] + spans[HEAD:][-TAIL:]
    return [(start, end, _mark(text[start:end], title)) for start, end in spans]


def _mark(sentence: str, title: str | None) -> str:
    """Footers often quote the headline; a sentence that is little more than the headline is no footer."""
    if title and len(sentence) > len(title) + 15:
        sentence = sentence.replace(title, "")
    return fingerprint(sentence)[:10]
