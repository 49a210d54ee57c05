"""The few lines under a story's headline."""

import re

READ_CHARACTERS = 1500
_LENGTH = 240
_LEAST_WORDS = 8
_PARAGRAPH_BREAK = re.compile(r"\n(?:\s*\n|[ \t]+)")
_SENTENCE_END = re.compile(r"[.!?…。][\"'”’]?$")
_NOTICE = re.compile(r"(?i:corrections?|editor['’]s note|updated?|photo|foto)\b[^.]{0,20}:")


def summary_of(opening: str | None) -> str | None:
    """From the first paragraph of prose: a byline or a picture's caption and credit does not end as a sentence does."""
    paragraphs = [" ".join(part.split()) for part in _PARAGRAPH_BREAK.split(opening or "")]
    prose = (
        place
        for place, part in enumerate(paragraphs)
        if part.count(" ") >= _LEAST_WORDS - 1 and _SENTENCE_END.search(part) and not _NOTICE.match(part)
    )
    words = " ".join(paragraphs[next(prose, 0) :]).strip()
    if len(words) <= _LENGTH:
        return words or None
    return words[:_LENGTH].rsplit(" ", 1)[0].rstrip(",;:.") + "…"
