"""Dictionary forms of words."""

from collections.abc import Sequence
from functools import lru_cache

import simplemma

from indexer.encoding import lexicon
from jobs.evaluation.corpus import Document


def languages_of(documents: Sequence[Document]) -> list[str]:
    return sorted({lexicon.language_of(document.lang, document.text) for document in documents})


@lru_cache(maxsize=100_000)
def lemma(word: str, *languages: str) -> str:
    """By the first of the languages that changes the word. A language without a dictionary changes none."""
    word = word.lower()
    for lang in languages:
        try:
            if (found := simplemma.lemmatize(word, lang).lower()) != word:
                return found
        except ValueError:
            continue
    return word


def head_lemma(phrase: str, *languages: str) -> str:
    """Of the first word that is not a function word: "checked" in "checked into", "quake" in "the quake"."""
    words = lexicon.WORD.findall(phrase) or [phrase]

    def is_content(word: str) -> bool:
        return not any(lexicon.facts(word.lower(), lang)[2] & lexicon.FUNCTION_WORD for lang in languages)

    return lemma(next(filter(is_content, words), words[0]), *languages)
