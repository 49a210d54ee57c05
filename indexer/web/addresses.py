"""Which network addresses a link from a stranger may reach."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from indexer.errors import UsageError
from indexer.web.domains import is_public_name

# IPv6 ranges whose last four bytes are an IPv4 address: mapped, compatible and NAT64.
_CARRY_IPV4 = [ip_network(network) for network in ("::ffff:0:0/96", "::/96", "64:ff9b::/96")]


class PrivateAddress(OSError):
    """An OSError, so that the client moves on to the host's next address."""


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if any(address in network for network in _CARRY_IPV4):
            return is_public(IPv4Address(address.packed[-4:]))
        if address.sixtofour:
            return is_public(address.sixtofour)
        if address.is_site_local:
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved


class Guard:
    def __init__(self, trusted_networks: Sequence[str]) -> None:
        try:
            self._trusted = [ip_network(network, strict=False) for network in trusted_networks]
        except ValueError as error:
            raise UsageError(f"trusted_networks: {error}") from error

    def open_socket(self, address_info: Any) -> socket.socket:
        """A socket factory that sees the very address about to be connected, so no DNS answer can slip past it."""
        family, kind, protocol, _, (host, *_) = address_info
        self._check(host)
        return socket.socket(family, kind, protocol)

    def check_name(self, host: str) -> None:
        """For a host that a proxy will connect to. Behind a proxy, public names often do not resolve."""
        try:
            found = socket.getaddrinfo(host, None)
        except socket.gaierror:
            if not is_public_name(host):
                raise PrivateAddress("private address") from None
            return
        for *_, (address, *_) in found:
            self._check(str(address))

    def _check(self, host: str) -> None:
        address = ip_address(host)
        if not is_public(address) and not any(address in network for network in self._trusted):
            raise PrivateAddress("private address")
