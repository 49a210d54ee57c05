"""Hiding the passwords and keys in web addresses: one set of rules, for Python and for the views."""

import re
from urllib.parse import unquote

from storage.quoting import literal

_KINDS = "api|access|app|application|auth|client|consumer|feed|licen[cs]e|private|rss|secret|subscription|user"
_NAMES = (
    rf"(?:[\w.-]*(?:{_KINDS})[-_.]?)?key|[\w.-]*(?:token|secret|password|passwd|signature|credentials?)"
    r"|auth|authorization|pass|passcode|passkey|pw|pwd|sig|jwt|app_?id|session_?id"
)
# In the syntax that Python and DuckDB share.
_KEY = rf"(?i)([?&;](?:{_NAMES})=)([^&#\s]+)"
_RULES = ((r"(://)[^/?#\s]*@", r"\1"), (_KEY, r"\1…"))


def without_credentials(text: str) -> str:
    """An address, or a message that holds some, as it may be shown."""
    for pattern, replacement in _RULES:
        text = re.sub(pattern, replacement, text)
    return text


def without_keys_of(address: str, text: str) -> str:
    """Private feeds repeat their key in their links. Another `key=` there may be all that tells two articles apart."""
    keys = {unquote(key) for _, key in re.findall(_KEY, address)}
    return re.sub(_KEY, lambda found: f"{found[1]}…" if unquote(found[2]) in keys else found[0], text) if keys else text


def hiding_macro() -> str:
    hidden = "address"
    for pattern, replacement in _RULES:
        hidden = f"regexp_replace({hidden}, {literal(pattern)}, {literal(replacement)}, 'g')"
    return f"CREATE OR REPLACE MACRO _store.without_credentials(address) AS {hidden};"
