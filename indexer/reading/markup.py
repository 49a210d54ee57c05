"""The plain text of the HTML fragments that feeds carry."""

import re

import lxml.html
from lxml import etree

_BLOCKS = re.compile(r"p|div|br|hr|li|tr|d[dt]|h[1-6]|pre|blockquote|section|article|table|[ou]l")
_NOT_PROSE = ("script", "style", "iframe", "object", "noscript", "figure", "svg", "form")
_TAG = re.compile(r"<(/?[A-Za-z][\w:]*)(?:\s[^<>]*)?/?>")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_BREAK = "\u2029"


def plain_text(fragment: str) -> str:
    """The fragment's prose, with an empty line between paragraphs."""
    fragment = _UNPRINTABLE.sub(" ", _TAG.sub(_escape_unless_markup, fragment))
    root = lxml.html.document_fromstring(f"<html><body><div>{fragment}</div></body></html>")
    has_paragraphs = False
    etree.strip_elements(root, *_NOT_PROSE, etree.Comment, with_tail=False)
    for element in root.iterfind("body/div//*"):
        if element.tag in ("td", "th"):
            element.tail = " " + (element.tail or "")
        elif _BLOCKS.fullmatch(element.tag):
            has_paragraphs = True
            element.text = _BREAK + (element.text or "")
            element.tail = _BREAK + (element.tail or "")
    paragraphs = re.split(_BREAK if has_paragraphs else r"\n\s*\n|(?<=[.!?”])\n {2,}", root.text_content())
    return "\n\n".join(filter(None, map(one_line, paragraphs)))


def one_line(text: str) -> str:
    return " ".join(text.split())


def _escape_unless_markup(tag: re.Match[str]) -> str:
    """Wire stories put tickers and company names in angle brackets: `Standard Oil <SRD>`."""
    name = tag[1].lstrip("/")
    is_markup = name[0].islower() or name.lower() in lxml.html.defs.tags
    return tag[0] if is_markup else "&lt;" + tag[0][1:]
