"""Serves an rpc.Server over Connect and gRPC-Web."""

from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing
from typing import Any

from connectrpc.code import Code
from connectrpc.codec import Codec
from connectrpc.compat import google_protobuf_codecs
from connectrpc.errors import ConnectError
from connectrpc.method import IdempotencyLevel, MethodInfo, StreamType
from connectrpc.request import RequestContext
from connectrpc.server import ConnectASGIApplication, Endpoint
from google.protobuf.json_format import ParseError
from google.protobuf.message import DecodeError
from protobuf.wkt import Any as Packed

from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.rpc.grpc_status import status_code

Context = RequestContext[Any, Any]

#: protobuf reads JSON in Python, value by value, before any token or rate limit is checked.
_JSON_VALUES_MAX = 2_048


def metadata_of(headers: Iterable[tuple[str, str]], peer: str) -> rpc.Metadata:
    """The headers and the socket's peer address, which a client cannot override."""
    return (*(pair for pair in headers if pair[0] != rpc.PEER_KEY), (rpc.PEER_KEY, peer))


class ConnectApplication(ConnectASGIApplication[rpc.Server]):
    """An ASGI application with an endpoint for each RPC."""

    def __init__(self, server: rpc.Server, request_bytes_max: int) -> None:
        self.endpoints = {
            method.path: _endpoint(server, method)
            for service in server.services
            for method in rpc.methods_of(service)
        }
        super().__init__(
            service=server,
            endpoints=lambda _: self.endpoints,
            # The dispatcher refuses with a typed reason. This is the backstop, with room for JSON.
            read_max_bytes=4 * request_bytes_max,
            # Frames are small, and compressing secrets beside a player's text would leak them.
            compressions=(),
            codecs=[_RefusingCodec(codec) for codec in google_protobuf_codecs()],
        )

    @property
    def path(self) -> str:
        return "/"


class _RefusingCodec:
    """A codec that gives a typed refusal for what it cannot read."""

    def __init__(self, codec: Codec) -> None:
        self._codec = codec

    def name(self) -> str:
        return self._codec.name()

    def encode(self, message: Any) -> bytes:
        return self._codec.encode(message)

    def decode(self, data: bytes | bytearray, message_class: Any) -> Any:
        if self.name().startswith("json") and sum(map(data.count, b",[{")) > _JSON_VALUES_MAX:
            message = f"A JSON request may hold at most {_JSON_VALUES_MAX:,} values."
            raise _error(Refused(Reason.REASON_INVALID_REQUEST, message))
        try:
            return self._codec.decode(bytes(data), message_class)
        except (DecodeError, ParseError, ValueError, RecursionError):
            message = f"The request is not a {message_class.DESCRIPTOR.name} message."
            raise _error(Refused(Reason.REASON_INVALID_REQUEST, message)) from None


def _endpoint(server: rpc.Server, method: rpc.Method) -> Any:
    async def unary(request: Any, context: Context) -> Any:
        try:
            return await server.unary(method, request, _metadata(context))
        except Refused as refused:
            raise _error(refused) from None

    async def stream(request: Any, context: Context) -> AsyncIterator[Any]:
        request = _refusing(request) if method.client_streaming else request
        try:
            async with aclosing(server.stream(method, request, _metadata(context))) as responses:
                async for response in responses:
                    yield response
        except Refused as refused:
            raise _error(refused) from None

    def info(kind: StreamType) -> MethodInfo[Any, Any]:
        _, service, name = method.path.split("/")
        level = IdempotencyLevel.NO_SIDE_EFFECTS if method.read_only else IdempotencyLevel.UNKNOWN
        return MethodInfo(
            name=name,
            service_name=service,
            input=method.request_type,
            output=method.response_type,
            idempotency_level=level,
            stream_type=kind,
        )

    if method.client_streaming:
        return Endpoint.bidi_stream(info(StreamType.BIDI_STREAM), stream)
    if method.server_streaming:
        return Endpoint.server_stream(info(StreamType.SERVER_STREAM), stream)
    return Endpoint.unary(info(StreamType.UNARY), unary)


async def _refusing(requests: AsyncIterator[Any]) -> AsyncIterator[Any]:
    """A request stream that breaks is refused as invalid, not logged as a server fault."""
    try:
        async for request in requests:
            yield request
    except ConnectError as error:
        raise Refused(Reason.REASON_INVALID_REQUEST, error.message) from None


def _metadata(context: Context) -> rpc.Metadata:
    peer = (context.client_address or "").rpartition(":")[0]
    return metadata_of(context.request_headers.allitems(), peer)


def _error(refused: Refused) -> ConnectError:
    refusal = refused.to_proto()
    detail = Packed(
        type_url=f"type.googleapis.com/{refusal.DESCRIPTOR.full_name}",
        value=refusal.SerializeToString(),
    )
    name = status_code(refused.reason).name
    return ConnectError(Code[name], refused.message, [detail])
