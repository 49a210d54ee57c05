"""The model-written thesaurus: each line of synonyms/ lists English, then Dutch, words for one kind of happening."""

import random
from collections import defaultdict
from functools import cache
from pathlib import Path

from jobs.evaluation.corpus import Document, GoldMention

_FOLDER = Path(__file__).parent / "synonyms"
_PHRASES_TOGETHER = 6
_LANGUAGES = ("en", "nl")


@cache
def _lines() -> list[list[list[str]]]:
    lines = [line for path in sorted(_FOLDER.glob("*.txt")) for line in path.read_text("utf-8").splitlines() if line]
    return [
        [[phrase.strip() for phrase in side.split(",") if phrase.strip()] for side in line.split("|")] for line in lines
    ]


def concept_count() -> int:
    return len(_lines())


@cache
def concepts() -> dict[str, list[int]]:
    """The lines that each phrase is on."""
    found = defaultdict(list)
    for number, sides in enumerate(_lines()):
        for phrase in {phrase for side in sides for phrase in side}:
            found[phrase].append(number)
    return dict(found)


def phrases_of(line: int, lang: str) -> list[str]:
    return dict(zip(_LANGUAGES, _lines()[line], strict=False)).get(lang, [])


def word_lists() -> list[Document]:
    """Every phrase among unrelated ones, so that its vector must come from the phrase itself."""
    documents = []
    for side, lang in enumerate(_LANGUAGES):
        phrases = sorted({phrase for sides in _lines() if len(sides) > side for phrase in sides[side]})
        random.Random(0).shuffle(phrases)
        for start in range(0, len(phrases), _PHRASES_TOGETHER):
            document = Document(id=f"{lang}{start}", text="", lang=lang, story=f"{lang}{start // 60}")
            for phrase in phrases[start : start + _PHRASES_TOGETHER]:
                at = len(document.text)
                document.mentions.append(GoldMention(at, at + len(phrase), f"{document.id}@{at}"))
                document.text += f"{phrase}, "
            documents.append(document)
    return documents
