"""Plain HTTP routes, for callers that speak no RPC protocol."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import NamedTuple

from cardhall.runtime import rpc


class HttpRequest(NamedTuple):
    """A request, with its whole body."""

    method: str
    path: str
    #: As it was sent, since signatures cover these very bytes.
    query: str
    #: By name, in lower case.
    headers: Mapping[str, str]
    body: bytes
    #: As an RPC would have it, with the client's address.
    metadata: rpc.Metadata = ()


class HttpResponse(NamedTuple):
    """A response, with its whole body."""

    status: int = 200
    body: bytes = b""
    content_type: str = "text/plain; charset=utf-8"
    headers: Sequence[tuple[str, str]] = ()


class Route(NamedTuple):
    """A handler for a method and a path. A path that ends in a slash matches all below it.

    A `Refused` from the handler becomes an HTTP status.
    """

    method: str
    path: str
    handle: Callable[[HttpRequest], Awaitable[HttpResponse]]
    #: A page of any origin may read its answers, whatever `allowed_origins` says.
    any_origin: bool = False

    def covers(self, path: str) -> bool:
        return path.startswith(self.path) if self.path.endswith("/") else path == self.path
