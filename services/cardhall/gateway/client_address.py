"""A client's IP address, read from X-Forwarded-For behind trusted proxies."""

from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

import structlog

from cardhall.runtime import rpc

log = structlog.get_logger()

Proxies = Sequence[IPv4Network | IPv6Network]

_FORWARDING_HEADERS = ("x-forwarded-for", "forwarded", "x-real-ip")
#: Any client can send such a header. More than one is logged, so that it cannot hide the proxy.
_LOGGED_PEERS_MAX = 16


def client_address(metadata: rpc.Metadata, proxies: Proxies) -> str:
    """The nearest hop that is not a trusted proxy. A client could forge those before it."""
    address = None
    for hop in (rpc.value_of(metadata, rpc.PEER_KEY), *reversed(_forwarded_hops(metadata))):
        if (parsed := _parse(hop)) is None:
            break
        address = parsed
        if not any(address in proxy for proxy in proxies):
            break
    if isinstance(address, IPv6Address):  # one subscriber has a whole /64
        return str(IPv6Network((int(address), 64), strict=False))
    return str(address)


class ProxyWarnings:
    """Logs, once for each peer, a proxy whose clients all share its rate limits."""

    def __init__(self, proxies: Proxies) -> None:
        self._proxies = proxies
        self._logged: set[str] = set()

    def check(self, metadata: rpc.Metadata) -> None:
        peer = rpc.value_of(metadata, rpc.PEER_KEY)
        if peer in self._logged or len(self._logged) >= _LOGGED_PEERS_MAX:
            return
        if not any(key in _FORWARDING_HEADERS for key, _ in metadata):
            return
        address = _parse(peer)
        if address is None or not any(address in proxy for proxy in self._proxies):
            cause = "forwarded headers are ignored, since the peer is not in trusted_proxies"
        elif _parse(_forwarded_hops(metadata)[-1]) is None:
            cause = "a peer in trusted_proxies gives no address in X-Forwarded-For"
        else:
            return
        self._logged.add(peer)
        log.warning(f"{cause}: all its clients share one rate limit", peer=peer)


def _forwarded_hops(metadata: rpc.Metadata) -> list[str]:
    return ",".join(value for key, value in metadata if key == "x-forwarded-for").split(",")


def _parse(hop: str) -> IPv4Address | IPv6Address | None:
    """Reads `address`, `address:port`, `[address]` and `[address]:port`."""
    hop = hop.strip()
    host, _, port = hop.rpartition(":")
    for text in (hop, host) if port.isdigit() else (hop,):
        with suppress(ValueError):
            address = ip_address(text.removeprefix("[").removesuffix("]"))
            return (isinstance(address, IPv6Address) and address.ipv4_mapped) or address
    return None
