"""Finds the rejects that quote an article, however their file had escaped its words."""

import html
import re
from collections.abc import Iterable

from indexer.article import Article
from indexer.ingest.identity import trust_in_link, url_key_of
from storage.markup import TAG
from storage.tokenizer import tokens

# A run of so many words points at one article, and so does a whole title or text of so many characters.
_TELLING_WORDS, _TELLING_CHARACTERS = 8, 16
_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})|\\[nrt]")
_ADDRESS = re.compile(r"https?://[^\s\"<>|\\]+", re.IGNORECASE)


class Quotations:
    def __init__(self, articles: Iterable[Article]) -> None:
        self._url_keys: set[int] = set()
        self._runs: set[int] = set()
        self._lengths: set[int] = set()
        for article in articles:
            if article.url and trust_in_link(article.url):
                self._url_keys.add(url_key_of(article.url))
            for field in (article.title, article.text):
                if field and len(field) >= _TELLING_CHARACTERS and (words := _words(field)):
                    length = min(len(words), _TELLING_WORDS)
                    self._lengths.add(length)
                    starts = [*range(0, len(words) - length, length), len(words) - length]
                    self._runs.update(hash(words[start : start + length]) for start in starts)

    def found_in(self, raw: str) -> bool:
        if any(url_key_of(address) in self._url_keys for address in addresses_in(raw)):
            return True
        words = _words(raw)
        runs = (words[start : start + length] for length in self._lengths for start in range(len(words) - length + 1))
        return not self._runs.isdisjoint(map(hash, runs))


def addresses_in(raw: str) -> set[str]:
    """In a row of a table, an address may end at a comma or go on past it."""
    found = _ADDRESS.findall(unescaped(raw).replace("&amp;", "&"))
    return {form for address in found for form in (address, re.split("[,;']", address)[0])}


def unescaped(raw: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", raw).replace("\\/", "/")


def _words(text: str) -> tuple[str, ...]:
    # Commas part a table's cells too.
    return tuple(tokens(TAG.sub(" ", html.unescape(unescaped(text))).replace(",", " ").casefold()))
