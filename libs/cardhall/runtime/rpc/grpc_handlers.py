"""Adapts an rpc.Server to grpcio: reads a call's requests, and writes its responses and status."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from functools import partial
from typing import Any, TypeAlias
from urllib.parse import unquote

import grpc
import structlog
from google.protobuf.message import DecodeError

from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.rpc.grpc_status import status_of

log = structlog.get_logger()

#: For the one request of a call that does not stream them.
REQUEST_TIMEOUT_S = 30
#: For a client to make room for the next response of a stream.
WRITE_TIMEOUT_S = 60

_Context: TypeAlias = "grpc.aio.ServicerContext[bytes, bytes]"


class GrpcHandlers:
    """grpcio's method handlers for one server.

    Each is registered as taking a stream of bytes, which is the same on the wire. That way a
    request that is late, missing, malformed or too large gets a typed refusal from here.
    """

    def __init__(self, server: rpc.Server, request_bytes_max: int) -> None:
        self._server = server
        self._request_bytes_max = request_bytes_max
        #: The tasks of the open calls.
        self.running: set[asyncio.Task[Any]] = set()

    def by_service(self) -> list[grpc.GenericRpcHandler]:
        return [
            grpc.method_handlers_generic_handler(
                service.full_name,
                {
                    name: self._handler(rpc.method_of(service, name))
                    for name in service.methods_by_name
                },
            )
            for service in self._server.services
        ]

    def _handler(self, method: rpc.Method) -> "grpc.RpcMethodHandler[bytes, bytes]":
        if method.server_streaming:
            return grpc.stream_stream_rpc_method_handler(partial(self._handle, method))
        return grpc.stream_unary_rpc_method_handler(partial(self._handle, method))

    async def _handle(self, method: rpc.Method, _: object, context: _Context) -> bytes | None:
        task = asyncio.current_task()
        assert task
        self.running.add(task)
        task.add_done_callback(self.running.discard)
        try:
            return await self._answer(method, context)
        except Refused as refused:
            status = status_of(refused)
        except grpc.aio.InternalError:  # a write failed, because the client has gone
            raise asyncio.CancelledError from None
        except asyncio.CancelledError:
            if task.cancelling():
                raise
            status = status_of(rpc.unavailable("the server"))  # what it awaited was cancelled
        except Exception:
            log.exception("a call failed", method=method.path)
            status = status_of(rpc.failed())
        if not method.server_streaming:
            await context.abort(status.code, status.details, status.trailing_metadata)
        # `abort` leaves a reference cycle. An old call would stay in it, and count against the
        # connection's stream limit, until the next full garbage collection.
        context.set_code(status.code)
        context.set_details(status.details)
        context.set_trailing_metadata(status.trailing_metadata)
        return None

    async def _answer(self, method: rpc.Method, context: _Context) -> bytes | None:
        metadata = _metadata_of(context)
        if method.client_streaming:
            request = self._requests(method, context)
        else:
            request = await self._only_request(method, context)
        if method.server_streaming:
            responses = self._server.stream(method, request, metadata)
            await _write_all(context, responses)
            return None
        response = await self._server.unary(method, request, metadata)
        return bytes(response.SerializeToString())

    async def _requests(self, method: rpc.Method, context: _Context) -> AsyncIterator[Any]:
        while isinstance(raw := await context.read(), bytes):
            yield self._parse(method, raw)

    async def _only_request(self, method: rpc.Method, context: _Context) -> Any:
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT_S):
                raw = await context.read()
        except TimeoutError:
            raise _invalid(f"did not come within {REQUEST_TIMEOUT_S} s") from None
        if not isinstance(raw, bytes):
            raise _invalid("is missing or cut short")
        return self._parse(method, raw)

    def _parse(self, method: rpc.Method, raw: bytes) -> Any:
        if len(raw) > self._request_bytes_max:
            raise rpc.too_large(self._request_bytes_max)
        try:
            return method.request_type.FromString(raw)
        except DecodeError:
            raise _invalid(f"is not a {method.request_type.DESCRIPTOR.name} message") from None


async def _write_all(context: _Context, responses: AsyncGenerator[Any, None]) -> None:
    """The call's only writer. It waits for flow control, which is the handler's backpressure."""
    headers_sent = False
    async with aclosing(responses):
        async for response in responses:
            try:
                async with asyncio.timeout(WRITE_TIMEOUT_S):
                    if not headers_sent:  # apart, or no status could follow a stuck first write
                        await context.send_initial_metadata(())
                        headers_sent = True
                    await context.write(response.SerializeToString())
            except TimeoutError:
                message = f"The client read nothing for {WRITE_TIMEOUT_S} s. Call again."
                raise Refused(Reason.REASON_TOO_SLOW, message) from None


def _metadata_of(context: _Context) -> rpc.Metadata:
    """The caller's text metadata, and its IP address."""
    sent = (
        (key, value.strip())
        for key, value in context.invocation_metadata() or ()
        if isinstance(value, str) and value.isascii() and key != rpc.PEER_KEY
    )
    # The peer is like ipv4:127.0.0.1:50000 or ipv6:%5B::1%5D:50000.
    host = unquote(context.peer()).partition(":")[2].rpartition(":")[0].strip("[]")
    return (*sent, (rpc.PEER_KEY, host))


def _invalid(fault: str) -> Refused:
    return Refused(Reason.REASON_INVALID_REQUEST, f"The request {fault}.")
