"""Web addresses."""

import re
from contextlib import suppress
from urllib.parse import unquote, urlencode

from yarl import URL

MAX_URL_CHARACTERS = 2000
_TRACKING = re.compile(
    r"(utm|at|mc|ns|pk|mtm|hsa|itm|wt|_hs|_ga|oly|vero)[_.].*|_ga|_hs.*|[a-z]*clid|[gw]braid|igshid|ito|mkt_tok"
    r"|cmp|cmpid|ocid|ncid|icid|xtor|smid|smtyp|emc|ref_src|referrer|rss|ftag|taid|guccounter|maca|oc",
    re.IGNORECASE,
)
# These say where a visitor came from, or with a number which article is meant.
_REFERRERS = ("ref", "partner")
_DECORATIVE_FRAGMENT = re.compile(r"[^/!]*=.*|\..*|top|comments?|respond|main|content|more(?:-\d+)?|rss|amp|", re.I)
_SECTION = re.compile(
    r"""(?:/(?:[a-z]{2}|(?:19|20)\d\d(?:/\d\d){0,2}|(?:index|home|default)(?:\.\w+)?|articles?|stories|latest|archive
    |(?:\w+-)?news|world|international|national|local|regional|politics|business|economy|markets?|finance|money|sports?
    |tech(?:nology)?|science|health|culture|entertainment|lifestyle|opinion|crime|weather|live|blog|videos?|africa
    |americas|asia|europe|middle-east|nieuws|binnenland|buitenland|economie|regio|politiek|404|error|not-found
    |not-available|unavailable|login|subscribe|consent))*(?:/(?:categor(?:y|ie)|sections?|tags?|topics?)/[^/?#]+)?
    (?:/page/\d+|\?page=\d+)?""",
    re.IGNORECASE | re.VERBOSE,
)
_NUMBER_OR_SLUG = re.compile(r"\d{3}|[/=#-]\d+(?:\.\w+)?(?:$|[/&])|(?:[^\W_][-_][^\W_]*){3}")
_FRONT_PAGE = re.compile(r"[^/?#]*(?:/[a-z]{2}(?:-[a-z]{2})?)?(?:/(?:index|home|default)(?:\.\w+)?)?", re.IGNORECASE)
_SITE_PREFIX = re.compile(r"^(www\d?|m|mobile|amp)\.(?=.*\.)")


def parsed(url: str | None, *, as_written: bool = True) -> URL | None:
    """None for a malformed address. One that is not left `as_written` is quoted and normalised, for fetching."""
    with suppress(ValueError, IndexError):
        address = URL((url or "").strip(), encoded=as_written)
        _ = address.explicit_port  # yarl checks the host and port only when asked for them
        return address
    return None


def web_address(url: str) -> URL | None:
    """The address to fetch, if it is an http or https one."""
    address = parsed(url, as_written=False)
    with suppress(UnicodeError):
        if address and address.scheme in ("http", "https") and address.host and " " not in address.host:
            return address
    return None


def canonical_url(url: str) -> str:
    """The address without scheme, `www.` or tracking: for comparing, not for fetching. `#post-3` is another page.

    An index stores its hash, so its spelling must never change.
    """
    if (parts := parsed(url)) is None:
        return url.strip()
    port = "" if parts.explicit_port in (None, 80, 443) else f":{parts.explicit_port}"
    kept = sorted(pair for pair in parts.query.items() if not _is_tracking(*pair))
    fragment = "" if _DECORATIVE_FRAGMENT.fullmatch(parts.raw_fragment) else f"#{parts.raw_fragment}"
    path = unquote(parts.raw_path).rstrip("/")
    return host_of(url) + port + path + (f"?{urlencode(kept)}" if kept else "") + fragment


def is_front_page(url: str) -> bool:
    return _FRONT_PAGE.fullmatch(canonical_url(url)) is not None


def is_section_page(url: str) -> bool:
    """A front page, or one that by its name lists or stands in for many articles."""
    return is_front_page(url) or _SECTION.fullmatch(_after_host(url)) is not None


def is_article_address(url: str) -> bool:
    """It has a number or a headline in it."""
    return _NUMBER_OR_SLUG.search(_after_host(url)) is not None


def full_host_of(url: str | None) -> str | None:
    address = parsed(url)
    return address.raw_host.lower() if address and address.raw_host else None


def host_of(url: str | None) -> str:
    """Without `www.`, `m.` and the like."""
    return _SITE_PREFIX.sub("", full_host_of(url) or "")


def _after_host(url: str) -> str:
    return re.sub(r"^[^/?#]*", "", canonical_url(url))[:2000]


def _is_tracking(name: str, value: str) -> bool:
    return not re.search(r"\d", value) if name.lower() in _REFERRERS else _TRACKING.fullmatch(name) is not None
