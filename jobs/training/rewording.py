"""Vary the training text, so that a model learns words that the corpora use seldom or never."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from tokenizers import Tokenizer

from jobs.training.examples import UNLABELLED, Example
from jobs.training.thesaurus import phrases_of

_ENDINGS = ("ing", "ed", "s", "en", "de", "te", "")


def with_synonyms(example: Example, share: float, tokenizer: Tokenizer, rng: random.Random) -> Example:
    """The example with `share` of its one-word triggers swapped for others of their line in the thesaurus."""
    for number, span in enumerate(example.spans):
        if span.line is None or len(span.words) > 1 or rng.random() >= share:
            continue
        choices = phrases_of(span.line, example.lang) or [span.phrase]
        phrase = rng.choice([choice for choice in choices if _ending(choice) == _ending(span.phrase)] or choices)
        cased = phrase.capitalize() if span.phrase[0].isupper() else phrase
        example = _with_word(example, span.words[0], tokenizer.encode(cased, add_special_tokens=False).ids)
        example.spans = [replace(span, phrase=phrase) if n == number else s for n, s in enumerate(example.spans)]
        if " " in phrase:
            example.tags = np.where(np.arange(len(example.tags)) == span.words[0], UNLABELLED, example.tags)
    return example


def with_other_names(example: Example, stock: dict[int, list[np.ndarray]], rng: random.Random) -> Example:
    """The example with its names swapped for others of the same role. It then tells of no event in particular."""
    for word in example.names:
        example = _with_word(example, word, rng.choice(stock[example.roles[word]]))
    mentions = [span for span in example.spans if span.labels]
    return replace(example, spans=mentions, teaches_identity=example.teaches_identity and not example.names)


def name_stock(examples: list[Example]) -> dict[int, list[np.ndarray]]:
    """By role, the tokens of each distinct name, so that a famous one is drawn no more often than others."""
    stock: dict[int, dict[str, np.ndarray]] = {}
    for example in examples:
        for word, name in example.names.items():
            stock.setdefault(example.roles[word], {})[name] = example.token_ids[slice(*example.word_tokens[word])]
    return {role: list(names.values()) for role, names in stock.items()}


def _with_word(example: Example, word: int, tokens: Sequence[int] | np.ndarray) -> Example:
    start, end = example.word_tokens[word]
    word_tokens, sources = example.word_tokens.copy(), example.token_sources
    word_tokens[word_tokens >= end] += len(tokens) - (end - start)
    word_tokens[:, 1] = np.maximum(word_tokens[:, 1], word_tokens[:, 0] + 1)
    return replace(
        example,
        token_ids=np.concatenate([example.token_ids[:start], tokens, example.token_ids[end:]]),
        token_sources=np.concatenate([sources[:start], [-1] * len(tokens), sources[end:]]),
        word_tokens=word_tokens,
    )


def _ending(phrase: str) -> str:
    return next(ending for ending in _ENDINGS if phrase.split()[0].lower().endswith(ending))
