"""Keeps text in the CSV files we write from running as a formula when a spreadsheet opens them."""

import re

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def protect_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unprotect_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
