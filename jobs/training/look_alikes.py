"""Hard negatives by construction: a report retold with other names, another place or on another day."""

import random
import re
from bisect import bisect_right
from datetime import datetime, timedelta

from indexer.encoding.lexicon import WORD
from jobs.evaluation.corpus import Document, GoldMention
from jobs.training.rehearsal import Labelled, linkable

_CHANGES = (("participant",), ("place",), ("participant", "place"), ("day",))
_LEAD_CHARACTERS = 250


def look_alikes(items: list[Labelled], share: float, seed: int) -> list[Document]:
    """Twins of about `share` of the documents. A twin's `extra` names its story and what was changed."""
    rng = random.Random(seed)
    stock = {role: sorted({word for item in items for word in item.names[role]}) for role in ("participant", "place")}
    twins = []
    for item in items:
        changes, document = rng.choice(_CHANGES), item.document
        lead = set(WORD.findall(document.text[:_LEAD_CHARACTERS]))
        names: dict[str, str] = {}
        for role in sorted(set(changes) & set(stock)):
            names |= {word: rng.choice(stock[role]) for word in sorted(item.names[role])}
        if rng.random() < share and (lead & names.keys() or (changes == ("day",) and document.published)):
            twins.append(_twin(document, f"{document.id}~{seed}", names, rng, move=changes == ("day",)))
    return twins


def is_ambiguous(first: Document, second: Document) -> bool:
    """Whether one is a twin, and the other a report of the same story that gives no way to tell them apart."""
    if first is second or first.story != second.story:
        return False
    if "changed" in first.extra and "changed" in second.extra:
        return True
    twin, other = (first, second) if "changed" in first.extra else (second, first)
    if "changed" not in twin.extra:
        return False
    if twin.extra["changed"]:
        return not twin.extra["changed"] & set(WORD.findall(other.text[:_LEAD_CHARACTERS]))
    return other.published != twin.extra["first_published"]


def _twin(document: Document, name: str, names: dict[str, str], rng: random.Random, *, move: bool) -> Document:
    ends, growth = [], [0]
    figures: dict[str, str] = {}
    new_figures = rng.random() < 0.7

    def swap(match: re.Match[str]) -> str:
        word = match[0]
        if new_figures and word[0].isdigit() and not re.fullmatch(r"(19|20)\d\d", word):
            figures.setdefault(word, re.sub("[1-9]", lambda _: rng.choice("123456789"), word))
        new = names.get(word) or names.get(word.title(), "").upper() * word.isupper() or figures.get(word, word)
        ends.append(match.end())
        growth.append(growth[-1] + len(new) - len(word))
        return new

    text = WORD.sub(swap, document.text)

    def moved(offset: int) -> int:
        return offset + growth[bisect_right(ends, offset)]

    published = document.published
    if move and published:
        # Whole weeks, so that the weekdays in the text stay true.
        weeks = rng.choice([-1, 1]) * rng.choice([1, 1, 2, 4, 13, 52, 160])
        published = (datetime.fromisoformat(published) + timedelta(weeks=weeks)).date().isoformat()
    return Document(
        id=name,
        text=text,
        lang=document.lang,
        published=published,
        story=document.story,
        mentions=[GoldMention(moved(m.start), moved(m.end), f"{name}:{m.event}") for m in linkable(document)],
        extra={"changed": set(names), "first_published": document.published},
    )
