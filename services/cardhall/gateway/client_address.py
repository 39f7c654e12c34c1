"""A client's IP address, read from X-Forwarded-For behind trusted proxies."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from cardhall.runtime import rpc


def client_address(metadata: rpc.Metadata, proxies: Sequence[IPv4Network | IPv6Network]) -> str:
    """The nearest hop that is not a trusted proxy. A client could forge those before it."""
    forwarded = ",".join(value for key, value in metadata if key == "x-forwarded-for")
    address = None
    for hop in (rpc.value_of(metadata, rpc.PEER_KEY), *reversed(forwarded.split(","))):
        try:
            address = _unmapped(ip_address(hop.strip()))
        except ValueError:
            break
        if not any(address in proxy for proxy in proxies):
            break
    if isinstance(address, IPv6Address):  # one subscriber has a whole /64
        return str(IPv6Network((int(address), 64), strict=False))
    return str(address)


def _unmapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address
