"""One gRPC call at the server, from its headers to its status."""

import asyncio
import re
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import structlog
from google.protobuf.message import DecodeError

from cardhall.refusals import Refused, quoted
from cardhall.runtime import rpc
from cardhall.runtime.http2 import headers
from cardhall.runtime.http2.frames import ErrorCode
from cardhall.runtime.http2.headers import Headers
from cardhall.runtime.http2.server import OWN_WEIGHT_BYTES, ServerConnection
from cardhall.runtime.rpc.grpc_messages import CONTENT_TYPE, ENCODINGS, MessageStream
from cardhall.runtime.rpc.grpc_status import DETAILS_KEY, StatusCode, details_of, status_code

log = structlog.get_logger()

#: For the one request of a call that does not stream them.
REQUEST_TIMEOUT_S = 30

_GRPC_CONTENT = re.compile(r"application/grpc($|[+;])", re.IGNORECASE)
_TIMEOUT = re.compile(r"([0-9]{1,12})([HMSmun])")
_SECONDS = {"H": 3600, "M": 60, "S": 1, "m": 1e-3, "u": 1e-6, "n": 1e-9}
_NOT_METADATA = {"content-type", "te", "grpc-timeout", "grpc-encoding", rpc.PEER_KEY}
_UNESCAPED = "".join(chr(code) for code in range(0x20, 0x7F) if chr(code) != "%")

_RESPONSE = headers.encode(
    [
        (":status", "200"),
        ("content-type", CONTENT_TYPE),
        ("grpc-accept-encoding", ",".join(["identity", *ENCODINGS])),
    ]
)
_OK = headers.encode([("grpc-status", "0")])


@dataclass(frozen=True)
class Desk:
    """What the calls to one server share."""

    #: By path, who answers and what.
    routes: Mapping[str, tuple[rpc.Channel, rpc.Method]]
    request_bytes_max: int
    tasks: set[asyncio.Task[None]] = field(default_factory=set)


class Call(MessageStream, rpc.Duplex):
    pseudo_headers = headers.REQUEST
    noun = "request"

    def __init__(self, desk: Desk, connection: ServerConnection, stream_id: int) -> None:
        super().__init__(connection, stream_id, desk.request_bytes_max)
        self._desk = desk
        self._peer_host = connection.peer_host
        self._begun = self._responding = self._finished = False
        self._task: asyncio.Task[None] | None = None
        self._deadline: asyncio.TimerHandle | None = None
        self._request_bytes = 0

    async def __anext__(self) -> Any:
        raw = None if self.closed else await self.read()
        if raw is not None:
            return self._parse(raw)
        if self.cut_short and not self.closed:
            raise self.invalid("is cut short")
        raise StopAsyncIteration

    def take_early(self, take: Callable[[Any], bool]) -> None:
        self.shortcut = lambda raw: take(self._parse(raw))

    def send_now(self, response: bytes) -> bool:
        if self.unsent or not self._responding:
            return False
        self.send(response)
        return True

    def changed(self) -> None:
        super().changed()
        if self.closed:
            self._stop_work()
        elif self.headers and not self._begun:
            self._begun = True
            self._begin(self.headers)

    def held_bytes(self) -> int:
        sizes = (each.size for each in (self.headers, self.trailers) if each)
        return OWN_WEIGHT_BYTES + sum(sizes) + self._request_bytes + super().held_bytes()

    def _begin(self, request: Headers) -> None:
        named = request.named
        encoding = named.get("grpc-encoding", "identity")
        timeout = _TIMEOUT.fullmatch(named.get("grpc-timeout", ""))
        if named[":method"] != "POST":
            self.end(headers.encode([(":status", "405"), ("allow", "POST")]))
        elif not _GRPC_CONTENT.match(named.get("content-type", "")):
            self.end(headers.encode([(":status", "415"), ("accept-post", CONTENT_TYPE)]))
        elif request.size > headers.LIST_BYTES_MAX:
            self._refuse(rpc.too_large(headers.LIST_BYTES_MAX, "metadata"))
        elif named[":path"] not in self._desk.routes:
            self._fail(StatusCode.UNIMPLEMENTED, "This server has no such method.")
        elif encoding != "identity" and encoding not in ENCODINGS:
            message = f"This server cannot unpack {quoted(encoding)}. Use gzip or deflate."
            self._fail(StatusCode.UNIMPLEMENTED, message)
        elif "grpc-timeout" in named and not timeout:
            self._refuse(self.invalid("has a grpc-timeout that is not like 10S or 250m"))
        else:
            loop = self.connection.loop
            if timeout:
                self._deadline = loop.call_later(
                    int(timeout[1]) * _SECONDS[timeout[2]], self._expire
                )
            server, self._method = self._desk.routes[named[":path"]]
            self._task = loop.create_task(self._answer(server, self._metadata(request)))
            self._desk.tasks.add(self._task)
            self._task.add_done_callback(self._desk.tasks.discard)

    def _metadata(self, request: Headers) -> rpc.Metadata:
        """Handlers take only text, so binary values are left out."""
        sent = (
            (key, value)
            for key, value in request.fields
            if value.isascii() and key not in _NOT_METADATA and not key.endswith("-bin")
        )
        return (*sent, (rpc.PEER_KEY, self._peer_host))

    async def _answer(self, server: rpc.Channel, metadata: rpc.Metadata) -> None:
        method = self._method
        try:
            request = self if method.client_streaming else await self._only_request()
            if method.server_streaming:
                await rpc.take_all(server.stream(method, request, metadata), self._stream_out)
            else:
                self._respond(await server.unary(method, request, metadata))
            self._finish(_OK)
        except Refused as refused:
            self._refuse(refused)
        except Exception:
            log.exception("a call failed", method=method.path)
            self._refuse(rpc.failed())
        finally:
            if not (self._finished or self.closed):  # what the handler awaited was cancelled
                self._refuse(rpc.unavailable("the server"))

    async def _stream_out(self, response: Any) -> None:
        self._respond(response)
        if self.unsent:
            await self.flushed()

    async def _only_request(self) -> Any:
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT_S):
                raw = await self.read()
        except TimeoutError:
            raise self.invalid(f"did not come within {REQUEST_TIMEOUT_S} s") from None
        if raw is None:
            raise self.invalid("is missing or cut short")
        self._request_bytes = len(raw)
        self.reweigh()
        return self._parse(raw)

    def _parse(self, raw: bytes) -> Any:
        kind = self._method.request_type
        try:
            return kind.FromString(raw)
        except DecodeError:
            raise self.invalid(f"is not a {kind.DESCRIPTOR.name} message") from None

    def _respond(self, response: Any) -> None:
        if not self._responding:
            self._responding = True
            self.send_headers(_RESPONSE)
        self.send(response.SerializeToString())

    def _expire(self) -> None:
        if self.unsent:  # a status could only follow it
            self.reset(ErrorCode.CANCEL)
        else:
            self._stop_work()
            self._fail(StatusCode.DEADLINE_EXCEEDED, "The call's deadline has passed.")

    def _stop_work(self) -> None:
        self.shortcut = None
        if self._deadline:
            self._deadline.cancel()
        if self._task and not self._finished:
            self._task.cancel()
        self._task = self._deadline = None

    def _refuse(self, refused: Refused) -> None:
        details = b64encode(details_of(refused)).rstrip(b"=").decode()
        self._fail(status_code(refused.reason), refused.message, (DETAILS_KEY, details))

    def _fail(self, code: StatusCode, message: str, *more: tuple[str, str]) -> None:
        text = quote(message.strip(), _UNESCAPED)
        self._finish(headers.encode([("grpc-status", str(code)), ("grpc-message", text), *more]))

    def _finish(self, trailers: bytes) -> None:
        """With no response before them, the trailers go in one block with the headers."""
        self._finished = True
        block = trailers if self._responding else _RESPONSE + trailers
        self._responding = True
        self.end(block)
