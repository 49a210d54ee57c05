"""HTML's tags and entities where they stand in a text. It is in storage because stored titles depend on it."""

import html
import re
from html.entities import name2codepoint

BLOCKS = "p|div|hr|li|tr|d[dt]|h[1-6]|pre|blockquote|section|article|table|[ou]l"
_BREAKS = f"{BLOCKS}|br|t[dh]|figure|figcaption"
_INLINE = "[abiuq]|em|strong|span|img|font|su[bp]|small|big|mark|cite|abbr|time|nobr|wbr"
TAG = re.compile(r"<(/?[A-Za-z][\w:]*)(?:\s[^<>]*)?/?>")
# Text is often escaped once more on its way into a feed or an export, so `&lt;b&gt;` and `&amp;amp;` count too.
_ENTITY = (
    rf"&(?:amp;(?:apos|{'|'.join(name2codepoint)})"
    r"|(?:amp;)?#(?:\d{1,6}|[xX][0-9a-fA-F]{1,5})|[a-zA-Z]{2,8}\d{0,2});"
)
# What marks up prose, named in full and in lower case, because a ticker such as <B> is no tag.
_ELEMENT = rf"/?(?:(?P<block>{_BREAKS})|(?P<inline>{_INLINE}))"
_AFTER_NAME = r"(?(escaped)(?:\s(?:(?!&[lg]t;)[^<>])*)?/?&gt;|(?:\s[^<>]*)?/?>)"
MARKUP = re.compile(rf"(?:<|&(?P<escaped>lt;)){_ELEMENT}{_AFTER_NAME}|{_ENTITY}")
_CLOSING_TAG = rf"</(?:{_BREAKS}|{_INLINE})>|<br ?/?>"
_CLOSING_TAGS = {"<": re.compile(_CLOSING_TAG), "&lt;": re.compile(html.escape(_CLOSING_TAG))}


def stand_in(markup: re.Match[str]) -> str:
    """What a reader sees of a match of MARKUP."""
    return "\n" if markup["block"] else "" if markup["inline"] else _unescaped(markup[0])


def shown(part: str, whole: str) -> str:
    """A part of a title or text, as a reader sees it.

    Its tags stay if the whole closes none, or if it holds other elements than those of prose: it is then about code.
    """
    if "&" not in part and "<" not in part:
        return part
    openings = tuple(
        opening
        for opening, closing_tag in _CLOSING_TAGS.items()
        if closing_tag.search(whole) and f"{opening}/" not in closing_tag.sub("", part)
    )
    return MARKUP.sub(lambda found: stand_in(found) if found[0].startswith(openings) else _unescaped(found[0]), part)


def _unescaped(markup: str) -> str:
    return html.unescape(markup.replace("&amp;", "&"))
