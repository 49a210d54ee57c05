"""An article as a feed would give it."""

import re

from indexer.encoding.cleaning import clean

FORMS = ("whole", "teaser", "headline")
# Fewer words than this are a byline or a button.
_TEASER_WORDS = 10
_TEASER_CHARS, _SEARCHED_CHARS = 240, 1500


def shortened(title: str, text: str, form: str) -> tuple[str, str]:
    """A teaser is the title and the first real sentence. Without a title, that sentence is the headline too."""
    if form == "whole":
        return title, text
    if form == "headline" and title.strip():
        return title, ""
    opening = clean(text[:_SEARCHED_CHARS], "en")
    sentences = [opening.text[start:end] for start, end in opening.sentences]
    first = next((sentence for sentence in sentences if len(sentence.split()) >= _TEASER_WORDS), opening.text)
    return title, re.sub(r"\s\S*$", "…", first[:_TEASER_CHARS]) if len(first) > _TEASER_CHARS else first
