"""Calls over gRPC by grpcio, for the Python client. Services use `grpc_peers`."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from traceback import clear_frames
from typing import Any, cast

import grpc

from cardhall.refusals import Refused
from cardhall.runtime import rpc
from cardhall.runtime.rpc.grpc_status import DETAILS_KEY, RESPONSE_BYTES_MAX, refusal_of

_OPTIONS = (
    ("grpc.max_receive_message_length", RESPONSE_BYTES_MAX),
    # The default backs off to two minutes, long after a restarted server is back.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.enable_http_proxy", 0),
    # Requests are retried by their ids. gRPC's own retries would only buffer every message.
    ("grpc.enable_retries", 0),
    ("grpc.use_local_subchannel_pool", 1),
)


class GrpcChannel:
    """A connection to one of some addresses, moving on to the next when one fails."""

    def __init__(
        self,
        addresses: str,
        credentials: grpc.ChannelCredentials | None = None,
        timeout_s: float = 10,
    ) -> None:
        """Several addresses have commas between them."""
        self._addresses = addresses
        self._timeout_s = timeout_s
        self._channels = [
            grpc.aio.secure_channel(address, credentials, _OPTIONS)
            if credentials
            else grpc.aio.insecure_channel(address, _OPTIONS)
            for address in addresses.split(",")
        ]
        self._current = 0

    async def unary(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        index = self._current
        call = self._channels[index].unary_unary(method.path, *_codecs(method))
        try:
            return await call(request, metadata=tuple(metadata), timeout=self._timeout_s)
        except grpc.aio.AioRpcError as error:
            raise self._refusal(error, index) from None
        except asyncio.CancelledError:
            self._move_on(index)  # the caller's patience ran out, so this server may be frozen
            raise

    async def stream(
        self, method: rpc.Method, request: Any, metadata: rpc.Metadata
    ) -> AsyncGenerator[Any, None]:
        index = self._current
        channel, sending = self._channels[index], None
        call: Any
        if method.client_streaming:
            call = channel.stream_stream(method.path, *_codecs(method))(metadata=tuple(metadata))
            sending = asyncio.create_task(_send_all(request, call))
        else:
            opening = channel.unary_stream(method.path, *_codecs(method))
            call = opening(request, metadata=tuple(metadata))
        responses = aiter(call)
        try:
            async for response in responses:
                yield response
        except grpc.aio.AioRpcError as error:
            raise self._refusal(error, index) from None
        except asyncio.CancelledError as cancelled:
            clear_frames(cancelled.__traceback__)
            # grpc.aio raises this in the reader also when the call, not the task, was cancelled.
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            raise rpc.unavailable(self._addresses) from None
        finally:
            call.cancel()
            if sending:
                sending.cancel()
            await responses.aclose()
            # A call keeps its connection open, even past `close`, for as long as anything refers
            # to it. Tracebacks would, until the next full garbage collection.
            del call

    async def close(self) -> None:
        for channel in self._channels:
            await channel.close()

    def _move_on(self, failed: int) -> None:
        self._current = (failed + 1) % len(self._channels)

    def _refusal(self, error: grpc.aio.AioRpcError, index: int) -> Refused:
        details = dict(tuple(error.trailing_metadata() or ())).get(DETAILS_KEY, b"")
        code, message = error.code().value[0], error.details() or ""
        if refused := refusal_of(code, message, cast(bytes, details), self._addresses):
            return refused
        self._move_on(index)
        return rpc.unavailable("the server")


async def _send_all(requests: AsyncIterator[Any], call: Any) -> None:
    """gRPC's own sender would wait for the next request for ever once the call has failed."""
    try:
        async for request in requests:
            await call.write(request)
        await call.done_writing()
    except (grpc.aio.AioRpcError, asyncio.CancelledError):
        pass  # the reader hears of it, or is gone
    except Exception:
        call.cancel()


def _codecs(method: rpc.Method) -> Sequence[Any]:
    return method.request_type.SerializeToString, method.response_type.FromString
