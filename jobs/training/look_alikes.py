"""Training pairs by construction: a report retold with other names, another place or on another day is about other
events, while a shortened or updated copy is about the same ones."""

import random
import re
from bisect import bisect_right
from dataclasses import replace
from datetime import datetime, timedelta

from indexer.encoding.lexicon import WORD
from jobs.evaluation.corpus import Document, GoldMention
from jobs.training.sources import draw, linkable

_CHANGES = ("participant", "place", "participant place", "participant place", "one name", "day", "day", "copy", "copy")
_LEAD_CHARACTERS = 250
_TOLD_TOGETHER = 0.3
_SENTENCE = re.compile(r"[^\n]+?(?:\.(?= [A-Z])|$)", re.MULTILINE)
_NAMELESS_SENTENCE = re.compile(r"(?<=[.\n]\s)[A-Z][^A-Z.\n]{15,160}\.")


def look_alikes(documents: list[Document], found: list[dict[str, set[str]]], share: float, seed: int) -> list[Document]:
    """Twins of about `share` of the documents, given the words of each one's participants and places."""
    rng = random.Random(seed)
    stock = {role: sorted({word for own in found for word in own[role]}) for role in ("participant", "place")}
    twins = []
    for document, own in zip(documents, found, strict=True):
        change = rng.choice(_CHANGES)
        roles = [role for role in change.split() if role in stock]
        names = {word: rng.choice(stock[role]) for role in roles for word in sorted(own[role])}
        if change == "one name" and (leading := sorted(own["participant"] & _lead_words(document))):
            names = {rng.choice(leading): rng.choice(stock["participant"])}
        if rng.random() >= share:
            continue
        if change == "copy":
            twins.append(_copy(document, rng))
        elif change == "day" and document.published:
            # Whole weeks, so that the weekdays in the text stay true.
            twins.append(_other(document, {}, 7 * rng.choice([-1, 1]) * rng.choice([1, 1, 2, 4, 13, 52, 160]), rng))
        elif _lead_words(document) & names.keys():
            twin = _other(document, names, 0, rng)
            twins.append(_told_with(twin, document, set(names.values())) if rng.random() < _TOLD_TOGETHER else twin)
    return twins


def with_stock_sentences(documents: list[Document], share: float, seed: int) -> list[Document]:
    """The documents, `share` of them ending in a nameless sentence of another story.

    The same footnote in two reports on different things is about different events.
    """
    rng = random.Random(seed)
    stock = [
        (document, found.start(), found.end())
        for document in documents
        for found in _NAMELESS_SENTENCE.finditer(document.text)
        if any(found.start() <= mention.start < found.end() for mention in linkable(document))
    ]
    stock = rng.sample(stock, min(len(stock), 1 + int(share * len(documents) / 3)))
    extended = []
    for document in documents:
        # Of the same topic where there is one, as footnotes are.
        fitting = [item for item in stock if item[0].lang == document.lang and item[0].story != document.story]
        if fitting and rng.random() < share:
            donor, start, end = rng.choice([item for item in fitting if item[0].topic == document.topic] or fitting)
            shift = len(document.text) + 1 - start
            borrowed = [
                GoldMention(mention.start + shift, mention.end + shift, f"{document.story}<{mention.event}")
                for mention in linkable(donor)
                if start <= mention.start and mention.end <= end
            ]
            text = f"{document.text}\n{donor.text[start:end]}"
            document = replace(document, text=text, mentions=document.mentions + borrowed)
        extended.append(document)
    return extended


def single_sentences(documents: list[Document], seed: int) -> list[Document]:
    """An early sentence of each, as in a feed of headlines. Half of the stories lose their dates."""
    rng, short = random.Random(seed), []
    for document in documents:
        if sentences := list(_SENTENCE.finditer(document.text))[:3]:
            short.append(_cut(document, *rng.choice(sentences).span()))
            if draw(f"undated {document.story}") < 0.5:
                short[-1].published = None
    return short


def _cut(document: Document, start: int, end: int) -> Document:
    kept = (mention for mention in linkable(document) if start <= mention.start and mention.end <= end)
    mentions = [GoldMention(mention.start - start, mention.end - start, mention.event) for mention in kept]
    return replace(document, text=document.text[start:end], mentions=mentions)


def _lead_words(document: Document) -> set[str]:
    return set(WORD.findall(document.text[:_LEAD_CHARACTERS]))


def _copy(document: Document, rng: random.Random) -> Document:
    copy = _retold(document, {}, rng.random() < 0.25, rng.choice([0, 0, 0, 1]), rng)
    breaks = [found.end() for found in re.finditer(r"\n|\. ", copy.text)]
    start = rng.choice([0, *breaks[:1]])
    end = rng.choice([len(copy.text), *(found for found in breaks if found > start + 40)])
    return _cut(copy, start, end)


def _other(document: Document, names: dict[str, str], days_later: int, rng: random.Random) -> Document:
    twin = _retold(document, names, rng.random() < 0.75, days_later, rng)
    for mention in twin.mentions:
        mention.event = f"{twin.id}:{mention.event}"
    # Another report of the story may lack all that was changed, so only the original is known to differ.
    twin.extra = {"changed": set(names), "twin_of": document.id}
    return twin


def _told_with(twin: Document, document: Document, new_names: set[str]) -> Document:
    """One article on both happenings, of the sentences that hold a changed name, as it was and as it is."""
    both = replace(twin, text="", mentions=[])
    for source, names in ((document, twin.extra["changed"]), (twin, new_names)):
        telling = [found for found in _SENTENCE.finditer(source.text) if names & set(WORD.findall(found[0]))]
        for found in telling[:2]:
            shift = len(both.text) - found.start()
            inside = (m for m in linkable(source) if found.start() <= m.start and m.end <= found.end())
            both.mentions += [GoldMention(m.start + shift, m.end + shift, m.event) for m in inside]
            both.text += f"{found[0]}\n"
    return both if both.mentions else twin


def _retold(
    document: Document, names: dict[str, str], new_figures: bool, days_later: int, rng: random.Random
) -> Document:
    ends, growth = [], [0]
    swaps = names | {name.upper(): new.upper() for name, new in names.items()}

    def swap(match: re.Match[str]) -> str:
        word = match[0]
        if new_figures and word[0].isdigit() and not re.fullmatch(r"(19|20)\d\d", word):
            swaps.setdefault(word, re.sub("[1-9]", lambda _: rng.choice("123456789"), word))
        new = swaps.get(word, word)
        ends.append(match.end())
        growth.append(growth[-1] + len(new) - len(word))
        return new

    def moved(offset: int) -> int:
        return offset + growth[bisect_right(ends, offset)]

    text = WORD.sub(swap, document.text)
    published = (
        document.published and (datetime.fromisoformat(document.published) + timedelta(days_later)).isoformat()[:10]
    )
    mentions = [GoldMention(moved(mention.start), moved(mention.end), mention.event) for mention in linkable(document)]
    name = f"{document.id}~{rng.getrandbits(32)}"
    return Document(
        id=name, text=text, lang=document.lang, published=published, story=document.story, mentions=mentions
    )
