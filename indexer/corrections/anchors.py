"""Finds a mention again, by its sentence and phrase, after the text around it has changed."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import Any

from indexer.batches import Place
from storage.corrections import anchors_of_articles
from storage.session import Ids, Session
from storage.tokenizer import jaccard, word_set

_MIN_LIKENESS = 0.5
_MAX_RIVALS = 200


@dataclass(slots=True, frozen=True)
class Anchor:
    in_title: bool
    sentence: str
    phrase: str
    phrase_offset: int

    @classmethod
    def of(cls, mention: Mapping[str, Any], title: str | None, text: str | None) -> "Anchor":
        field = (title if mention["in_title"] else text) or ""
        return cls(
            mention["in_title"],
            field[mention["sentence_start"] : mention["sentence_end"]],
            field[mention["start_char"] : mention["end_char"]],
            mention["start_char"] - mention["sentence_start"],
        )


def anchors_by_article(
    mentions: Iterable[tuple[int, Mapping[str, Any]]], texts: Mapping[int, tuple[str | None, str | None]]
) -> dict[int, dict[int, Anchor]]:
    """The anchors of keyed mentions, for the articles whose title and text are given."""
    anchors: dict[int, dict[int, Anchor]] = defaultdict(dict)
    for key, mention in mentions:
        if mention["article_id"] in texts:
            anchors[mention["article_id"]][key] = Anchor.of(mention, *texts[mention["article_id"]])
    return anchors


def match_unchanged(old: Mapping[int, Anchor], new: Mapping[int, Anchor]) -> dict[int, int]:
    """Keys of `new` to keys of `old`, where phrase and sentence differ in white space at most."""

    def wording(anchor: Anchor) -> tuple:
        before = anchor.sentence[: anchor.phrase_offset]
        return anchor.in_title, *("".join(part.split()) for part in (anchor.sentence, before, anchor.phrase))

    waiting: dict[tuple, deque[int]] = defaultdict(deque)
    for key, anchor in old.items():
        waiting[wording(anchor)].append(key)
    return {key: same.popleft() for key, anchor in new.items() if (same := waiting.get(wording(anchor)))}


def match_reworded(old: Mapping[int, Anchor], new: Mapping[int, Anchor]) -> dict[int, int]:
    """Keys of `new` to keys of `old`, where the phrases share a word and the sentences most of theirs."""
    words = lru_cache(None)(word_set)
    by_word: dict[tuple[bool, str], list[int]] = defaultdict(list)
    for key, anchor in old.items():
        for word in words(anchor.phrase):
            by_word[anchor.in_title, word].append(key)
    options = []
    for key, anchor in new.items():
        rivals = {rival for word in words(anchor.phrase) for rival in by_word[anchor.in_title, word][:_MAX_RIVALS]}
        for rival in rivals:
            likeness = jaccard(words(anchor.sentence), words(old[rival].sentence))
            if likeness >= _MIN_LIKENESS:
                options.append((-likeness, abs(anchor.phrase_offset - old[rival].phrase_offset), key, rival))
    matches: dict[int, int] = {}
    taken = set()
    for *_, key, rival in sorted(options):
        if key not in matches and rival not in taken:
            matches[key] = rival
            taken.add(rival)
    return matches


def places_of(anchors: Iterable[Anchor], title: str | None, text: str | None) -> tuple[Place, ...]:
    """Where those of the mentions stand whose sentences are there word for word."""
    places = set()
    for anchor, count in Counter(anchors).items():
        sentences = re.finditer(re.escape(anchor.sentence), (title if anchor.in_title else text) or "")
        for sentence in islice(sentences, count):
            start = sentence.start() + anchor.phrase_offset
            places.add((anchor.in_title, start, start + len(anchor.phrase)))
    return tuple(sorted(places))


def without(anchors: Mapping[int, Anchor], keys: Iterable[int]) -> dict[int, Anchor]:
    dropped = set(keys)
    return {key: anchor for key, anchor in anchors.items() if key not in dropped}


def stored_anchors(session: Session, article_ids: Ids) -> dict[int, dict[int, Anchor]]:
    """By article, the anchors of mentions that a correction names."""
    anchors: dict[int, dict[int, Anchor]] = defaultdict(dict)
    for row in anchors_of_articles(session, article_ids):
        article_id, mention_id = row.pop("article_id"), row.pop("mention_id")
        anchors[article_id][mention_id] = Anchor(**row)
    return anchors
