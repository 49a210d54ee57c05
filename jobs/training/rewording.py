"""Vary the training text, so that a model learns words that the corpora use seldom or never."""

import random
from dataclasses import replace
from functools import cache
from itertools import accumulate

import numpy as np
import wordfreq
from tokenizers import Tokenizer

from indexer.encoding.lexicon import WORD, is_function_word
from jobs.training.examples import UNLABELLED, Example
from jobs.training.thesaurus import concept_count, phrases_of

_ENDINGS = ("ing", "ed", "s", "en", "de", "te", "")
_VOCABULARY = 30_000


def with_synonyms(example: Example, share: float, tokenizer: Tokenizer, rng: random.Random) -> Example:
    """The example with `share` of its one-word triggers swapped for others of their line in the thesaurus."""
    for number, span in enumerate(example.spans):
        if span.line is None or len(span.words) > 1 or rng.random() >= share:
            continue
        choices = phrases_of(span.line, example.lang) or [span.phrase]
        phrase = rng.choice([choice for choice in choices if _ending(choice) == _ending(span.phrase)] or choices)
        new = tokenizer.encode(_cased_like(phrase, span.phrase), add_special_tokens=False).ids
        word = span.words[0]
        start, end = example.word_tokens[word]
        word_tokens, tags = example.word_tokens.copy(), example.tags.copy()
        word_tokens[word_tokens >= end] += len(new) - (end - start)
        word_tokens[:, 1] = np.maximum(word_tokens[:, 1], word_tokens[:, 0] + 1)
        if " " in phrase:
            tags[word] = UNLABELLED
        sources = example.token_sources
        example = replace(
            example,
            token_ids=np.concatenate([example.token_ids[:start], new, example.token_ids[end:]]),
            token_sources=np.concatenate([sources[:start], sources[[start] * len(new)], sources[end:]]),
            word_tokens=word_tokens,
            tags=tags,
            spans=[replace(span, phrase=phrase) if n == number else other for n, other in enumerate(example.spans)],
        )
    return example


def with_other_words(text: str, lang: str, share: float, rng: random.Random) -> str:
    """The text with `share` of its content words swapped at random. It means nothing, but a teacher can read it."""
    words, weights = vocabulary(lang)

    def swapped(word: str) -> str:
        if not words or rng.random() >= share or not word.isalpha() or is_function_word(word, lang):
            return word
        return _cased_like(rng.choices(words, cum_weights=weights)[0], word)

    return WORD.sub(lambda found: swapped(found[0]), text)


@cache
def vocabulary(lang: str) -> tuple[list[str], list[float]]:
    """A language's words and the thesaurus's phrases, with running weights that are kind to rare words."""
    if lang not in wordfreq.available_languages("small"):
        return [], []
    words = [w for w in wordfreq.top_n_list(lang, _VOCABULARY, "small") if w.isalpha()]
    weights = [(rank + 500) ** -0.5 for rank in range(len(words))]
    phrases = [phrase for line in range(concept_count()) for phrase in phrases_of(line, lang)]
    weights += [0.6 * sum(weights) / max(len(phrases), 1)] * len(phrases)
    return words + phrases, list(accumulate(weights))


def _ending(phrase: str) -> str:
    return next(ending for ending in _ENDINGS if phrase.split()[0].lower().endswith(ending))


def _cased_like(phrase: str, model: str) -> str:
    return phrase.capitalize() if model[0].isupper() else phrase
