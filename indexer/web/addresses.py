"""Which network addresses a link from a stranger may reach."""

import socket
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

from indexer.errors import UsageError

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


def guarded_sockets(trusted_networks: Sequence[str]) -> Callable[[Any], socket.socket]:
    """A socket factory that sees the very address about to be connected, so no DNS answer can slip past it."""
    try:
        trusted = [ip_network(network, strict=False) for network in trusted_networks]
    except ValueError as error:
        raise UsageError(f"trusted_networks: {error}") from error

    def open_socket(address_info: Any) -> socket.socket:
        family, kind, protocol, _, (host, *_) = address_info
        address = ip_address(host)
        if not is_public(address) and not any(address in network for network in trusted):
            raise PrivateAddress("private address")
        return socket.socket(family, kind, protocol)

    return open_socket
