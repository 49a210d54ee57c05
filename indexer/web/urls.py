"""Web addresses."""

import re
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from yarl import URL

_TRACKING = re.compile(
    r"(utm|at|mc|ns|pk|mtm|hsa|itm|wt|_hs|_ga|oly|vero)[_.].*|_ga|_hs.*|[a-z]*clid|[gw]braid|igshid|ito|mkt_tok"
    r"|cmp|cmpid|ocid|ncid|icid|xtor|smid|smtyp|emc|partner|ref|ref_src|referrer|rss|ftag|taid|guccounter|maca|oc",
    re.IGNORECASE,
)
_FRONT_PAGE = re.compile(r"[^/?#]*(?:/[a-z]{2}(?:-[a-z]{2})?)?(?:/(?:index|home|default)(?:\.\w+)?)?", re.IGNORECASE)
_SITE_PREFIX = re.compile(r"^(www\d?|m|mobile|amp)\.(?=.*\.)")


def web_address(url: str) -> URL | None:
    """The parsed address, if it is an http or https one."""
    with suppress(ValueError):
        address = URL(url.strip())
        if address.scheme in ("http", "https") and address.host and " " not in address.host:
            return address
    return None


def canonical_url(url: str) -> str:
    """The address without scheme, `www.`, fragment or tracking parameters: for comparing, not for fetching."""
    try:
        parts = urlsplit(url.strip())
        port = f":{parts.port}" if parts.port not in (None, 80, 443) else ""
    except ValueError:
        return url.strip()
    kept = sorted(pair for pair in parse_qsl(parts.query, keep_blank_values=True) if not _TRACKING.fullmatch(pair[0]))
    route = f"#{parts.fragment}" if parts.fragment.startswith(("/", "!")) else ""
    return host_of(url) + port + unquote(parts.path).rstrip("/") + (f"?{urlencode(kept)}" if kept else "") + route


def is_front_page(url: str) -> bool:
    return _FRONT_PAGE.fullmatch(canonical_url(url)) is not None


def host_of(url: str | None) -> str:
    try:
        return _SITE_PREFIX.sub("", urlsplit((url or "").strip()).hostname or "")
    except ValueError:
        return ""
