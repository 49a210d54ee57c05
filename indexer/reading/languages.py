"""Language tags, codes and names as ISO 639 codes."""

import re
import unicodedata
from functools import lru_cache

# Names that the ISO tables spell otherwise, or that Dutch exports use.
_OTHER_NAMES = {"nederlands": "nl", "engels": "en", "duits": "de", "frans": "fr", "spaans": "es", "greek": "el"}


@lru_cache(maxsize=1024)
def language_code(value: str) -> str | None:
    """`en-GB`, `eng` and `ENGLISH` all give `en`. None when no single language is named."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", value).lower())
    if not words or words[0] in ("n", "na", "un", "xx"):
        return None
    word = words[0]
    if len(word) == 2 and word.isascii() and word.isalpha():
        return word
    if word in _OTHER_NAMES:
        return _OTHER_NAMES[word]

    from iso639 import Lang, is_language

    name = word if len(word) == 3 else word.title()
    return Lang(name).pt1 or None if is_language(name) else None
