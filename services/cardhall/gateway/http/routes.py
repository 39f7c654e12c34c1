"""Plain HTTP on the browsers' door, for callers that speak no RPC."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple

from cardhall.runtime import rpc


class Request(NamedTuple):
    method: str
    path: str
    #: As it was sent, since signatures cover these very bytes.
    query: str
    #: By name, in lower case.
    headers: Mapping[str, str]
    body: bytes
    #: The headers and the caller's address, as the authenticator takes them.
    metadata: rpc.Metadata = ()


class Response(NamedTuple):
    status: int = 200
    body: bytes = b""
    content_type: str = "text/plain; charset=utf-8"
    headers: Sequence[tuple[str, str]] = ()


class Route(NamedTuple):
    """A path that ends in a slash takes all below it. A refusal becomes an HTTP status."""

    method: str
    path: str
    handle: Callable[[Request], Awaitable[Response]]

    def covers(self, path: str) -> bool:
        return path.startswith(self.path) if self.path.endswith("/") else path == self.path
