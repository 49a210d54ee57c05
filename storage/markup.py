"""HTML's tags and entities where they stand in a text. It is in storage because stored titles depend on it."""

import html
import re

BLOCKS = "p|div|hr|li|tr|d[dt]|h[1-6]|pre|blockquote|section|article|table|[ou]l"
_BREAKS = f"{BLOCKS}|br|t[dh]|figure|figcaption"
_INLINE = "[abiuq]|em|strong|span|img|font|su[bp]|small|big|mark|cite|abbr|time|nobr|wbr"
_ATTRIBUTES = r"(?:\s[^<>]*)?/?"
TAG = re.compile(rf"<(/?[A-Za-z][\w:]*){_ATTRIBUTES}>")
# What marks up prose, named in full and in lower case, because a ticker such as <B> is no tag.
MARKUP = re.compile(
    r"&(?:#\d{1,6}|#[xX][0-9a-fA-F]{1,5}|[a-zA-Z]{2,8}\d{0,2});"
    rf"|<(?:(?P<block>/?(?:{_BREAKS}){_ATTRIBUTES})|(?P<inline>/?(?:{_INLINE}){_ATTRIBUTES}))>"
)
_CLOSING_TAG = re.compile(rf"</(?:{_BREAKS}|{_INLINE})>|<br ?/?>")


def stand_in(markup: re.Match[str]) -> str:
    """What a reader sees of a match of MARKUP."""
    return "\n" if markup["block"] else "" if markup["inline"] else html.unescape(markup[0])


def shown(part: str, whole: str) -> str:
    """A part of a title or text, as a reader sees it.

    Its tags stay if the whole closes none, or if it holds other elements than those of prose: it is then about code.
    """
    if "&" not in part and "<" not in part:
        return part
    plain = _without_markup(part, whole)
    # Text is often escaped once more on its way into a feed or an export.
    return _without_markup(plain, plain) if "&" in part else plain


def _without_markup(text: str, whole: str) -> str:
    is_html = _CLOSING_TAG.search(whole) and "</" not in _CLOSING_TAG.sub("", text)
    return MARKUP.sub(lambda found: stand_in(found) if is_html or not found.lastgroup else found[0], text)
