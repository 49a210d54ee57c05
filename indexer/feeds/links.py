"""Web addresses."""

import re
from contextlib import suppress

from yarl import URL


def web_address(url: str) -> URL | None:
    """The parsed address, if it is an http or https one."""
    with suppress(ValueError):
        address = URL(url.strip())
        if address.scheme in ("http", "https") and address.host and " " not in address.host:
            return address
    return None


def without_credentials(url: str) -> str:
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)
