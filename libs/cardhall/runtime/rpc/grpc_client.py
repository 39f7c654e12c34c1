"""Makes calls over gRPC, for the services and the Python client."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from operator import methodcaller
from traceback import clear_frames
from typing import Any

import grpc

from cardhall.refusals import Refused
from cardhall.runtime import rpc
from cardhall.runtime.rpc.grpc_status import refusal_of

_OPTIONS = (
    ("grpc.max_receive_message_length", 64 << 20),
    # Despite its name, this is how long an attempt to connect may take.
    ("grpc.min_reconnect_backoff_ms", 5_000),
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.enable_http_proxy", 0),
    # Requests are retried by their ids. gRPC's own retries would only buffer every message.
    ("grpc.enable_retries", 0),
    # Each channel has its own connection.
    ("grpc.use_local_subchannel_pool", 1),
)


def open_channel(
    address: str, credentials: grpc.ChannelCredentials | None, *options: tuple[str, int]
) -> grpc.aio.Channel:
    """grpcio's own channel. It connects at its first call."""
    if credentials:
        return grpc.aio.secure_channel(address, credentials, (*_OPTIONS, *options))
    return grpc.aio.insecure_channel(address, (*_OPTIONS, *options))


class GrpcChannel:
    """A connection to one of some addresses, failing over to the next when one gives no answer."""

    def __init__(
        self,
        addresses: str,
        credentials: grpc.ChannelCredentials | None = None,
        timeout_s: float = 10,
        on_no_answer: Callable[[str, str], None] = lambda address, cause: None,
    ) -> None:
        """Several addresses have commas between them. Streams have no timeout."""
        self._addresses = addresses.split(",")
        self._credentials = credentials
        self._timeout_s = timeout_s
        self._on_no_answer = on_no_answer
        self._channels = [open_channel(address, credentials) for address in self._addresses]
        self._current = 0

    async def unary(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        index = self._current
        call = (await self._channel(index)).unary_unary(method.path, *_codecs(method))
        try:
            return await call(request, metadata=tuple(metadata), timeout=self._timeout_s)
        except grpc.aio.AioRpcError as error:
            raise self._refusal(error, index) from None
        except asyncio.CancelledError:
            self._fail_over(index)  # the caller's patience ran out, so this server may be frozen
            if _task_is_cancelled():
                raise
            raise rpc.unavailable("the server") from None

    async def stream(
        self, method: rpc.Method, request: Any, metadata: rpc.Metadata
    ) -> AsyncGenerator[Any, None]:
        index = self._current
        channel, sending = await self._channel(index), None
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
            if _task_is_cancelled():
                raise
            raise rpc.unavailable(self._addresses[index]) from None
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

    async def _channel(self, index: int) -> grpc.aio.Channel:
        """Replaces a channel that failed to connect. It would fail every call until its backoff
        ends, and keep its host's old IP address, although the server may be back."""
        channel = self._channels[index]
        state = channel.get_state()
        if state == grpc.ChannelConnectivity.SHUTDOWN:
            raise rpc.unavailable("the server")
        if state == grpc.ChannelConnectivity.TRANSIENT_FAILURE:
            self._channels[index] = open_channel(self._addresses[index], self._credentials)
            await channel.close()
        return self._channels[index]

    def _fail_over(self, failed: int) -> None:
        self._current = (failed + 1) % len(self._channels)

    def _refusal(self, error: grpc.aio.AioRpcError, index: int) -> Refused:
        if refused := refusal_of(error, self._addresses[index]):
            return refused
        self._on_no_answer(self._addresses[index], error.details() or "")
        self._fail_over(index)
        return rpc.unavailable("the server")


def _task_is_cancelled() -> bool:
    """grpc.aio raises CancelledError also when only the call was cancelled, as `close` does."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


async def _send_all(requests: AsyncIterator[Any], call: Any) -> None:
    """The call's only writer. gRPC's own would wait for a request for ever once the call failed."""
    try:
        async for request in requests:
            await call.write(request)
        await call.done_writing()
    except (grpc.aio.AioRpcError, asyncio.CancelledError):
        pass  # the reader hears of it, or is gone
    except Exception:
        call.cancel()


def _codecs(method: rpc.Method) -> Sequence[Any]:
    return methodcaller("SerializeToString"), method.response_type.FromString
