"""Where each word stands in each article, kept so that a search reads a small share of the text.

An article has one row, with a column for each initial. A column holds entries such as ` oil:-3:17:40`: a word and its
positions, those of the headline below zero. A search for a word scans one column, and a row goes with its article.
"""

from collections.abc import Iterable
from string import ascii_lowercase

import pyarrow as pa

from storage.session import Transaction
from storage.tokenizer import FIRST_GLUED, search_terms

_GLUED_COLUMN = "x"


def column_of(word: str) -> str:
    return ascii_lowercase[(ord(word[0]) - ord("a")) % 26] if word < FIRST_GLUED else _GLUED_COLUMN


def save_words(transaction: Transaction, articles: Iterable[tuple[int, str | None, str | None]]) -> None:
    """Add the rows of these articles, each given as its id, title and text."""
    transaction.insert("words", word_rows(articles))


def word_rows(articles: Iterable[tuple[int, str | None, str | None]]) -> pa.Table:
    article_ids: list[int] = []
    columns: dict[str, list[str]] = {initial: [] for initial in ascii_lowercase}
    for article_id, title, text in articles:
        headline, body = search_terms(title or ""), search_terms(text or "")
        places: dict[str, list[int]] = {}
        # Position 0 is left out, so that no phrase runs from the headline into the text.
        for words, first in ((headline, -len(headline)), (body, 1)):
            for position, word in enumerate(words, first):
                places.setdefault(word, []).append(position)
        entries: dict[str, list[str]] = {initial: [] for initial in ascii_lowercase}
        for word, positions in places.items():
            listed = positions[0] if len(positions) == 1 else ":".join(map(str, positions))
            (entries.get(word[0]) or entries[column_of(word)]).append(f" {word}:{listed}")
        article_ids.append(article_id)
        for initial, column in columns.items():
            column.append("".join(entries[initial]))
    strings = {initial: pa.array(column, pa.string()) for initial, column in columns.items()}
    return pa.table({"article_id": pa.array(article_ids, pa.int64())} | strings)
