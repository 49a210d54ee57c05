"""Which part of a host's name is one site, by the Public Suffix List that tldextract carries."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract

# Hosts of many publishers that the list leaves out.
_PLATFORMS = (
    *("beehiiv.com", "canalblog.com", "dreamwidth.org", "ghost.io", "go.com", "livejournal.com", "medium.com"),
    *("neocities.org", "over-blog.com", "substack.com", "tistory.com", "tumblr.com", "typepad.com", "weebly.com"),
    "wordpress.com",
)


@cache
def _suffixes() -> "TLDExtract":
    from tldextract import TLDExtract

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True, extra_suffixes=_PLATFORMS)


@lru_cache(maxsize=2**14)
def site_of(host: str) -> str:
    """bbc.co.uk for news.bbc.co.uk; a hosted blog is a site of its own."""
    parts = _suffixes()(host)
    if parts.ipv4 or parts.ipv6:
        return host
    if not parts.suffix:
        return ".".join(host.split(".")[-2:])
    if parts.domain == "blogspot" and parts.subdomain:  # it has a domain in most countries
        return f"{parts.subdomain.rpartition('.')[2]}.{parts.top_domain_under_public_suffix}"
    return parts.top_domain_under_public_suffix or host


def is_platform(host: str) -> bool:
    """Whether others have their sites under it, as under medium.com."""
    return site_of(f"anyone.{host}") == f"anyone.{host}"


def is_public_name(host: str) -> bool:
    return "." in host.strip(".") and bool(_suffixes()(host).suffix)
