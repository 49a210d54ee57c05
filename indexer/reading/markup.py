"""HTML as plain text."""

import re
from typing import Any

import lxml.html
from lxml import etree

from storage.markup import BLOCKS, TAG

_BLOCKS = re.compile(BLOCKS)
_CELLS = ("td", "th")
_NOT_PROSE = ("script", "style", "iframe", "object", "noscript", "figure", "svg")
_CLOSING_TAG = re.compile(r"</([a-z]\w*)>|<(br) ?/?>")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LINE, _PARAGRAPH = "\u2028", "\u2029"


def has_markup(text: str) -> bool:
    return any((closed or line_break) in lxml.html.defs.tags for closed, line_break in _CLOSING_TAG.findall(text))


def plain_text(fragment: str) -> str:
    """The fragment's prose, with an empty line between paragraphs."""
    root = html_tree(f"<html><body>{TAG.sub(_escape_unless_markup, fragment)}</body></html>")
    etree.strip_elements(root, "form", with_tail=False)  # in a whole page, one may hold everything
    text = _text(root, " ")
    breaks = f"[{_LINE}{_PARAGRAPH}]"
    parts = re.split(breaks if re.search(breaks, text) else r"\n\s*\n|(?<=[.!?”])\n {2,}", text)
    return "\n\n".join(filter(None, map(one_line, parts)))


def paragraphs(root: Any) -> list[str]:
    """Each block and table cell under an element, with its line breaks."""
    blocks = (map(one_line, block.split(_LINE)) for block in _text(root, _PARAGRAPH).split(_PARAGRAPH))
    return [paragraph for lines in blocks if (paragraph := "\n".join(filter(None, lines)))]


def html_tree(markup: str) -> Any:
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = lxml.html.document_fromstring(_UNPRINTABLE.sub(" ", markup).encode(), parser)
    etree.strip_elements(root, *_NOT_PROSE, with_tail=False)
    return root


def one_line(text: str) -> str:
    return " ".join(text.split())


def _text(root: Any, around_cells: str) -> str:
    pieces = []
    for event, element in etree.iterwalk(root, events=("start", "end")):
        tag = str(element.tag)
        pieces.append(_PARAGRAPH if _BLOCKS.fullmatch(tag) else around_cells * (tag in _CELLS) or _LINE * (tag == "br"))
        pieces.append((element.text if event == "start" else element is not root and element.tail) or "")
    return "".join(pieces)


def _escape_unless_markup(tag: re.Match[str]) -> str:
    """Wire stories put tickers and company names in angle brackets: `Standard Oil <SRD>`."""
    name = tag[1].lstrip("/")
    is_markup = name[0].islower() or name.lower() in lxml.html.defs.tags
    return tag[0] if is_markup else "&lt;" + tag[0][1:]
