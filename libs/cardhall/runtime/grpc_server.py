"""Serves an rpc.Server over gRPC, with health checks and reflection."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any, NoReturn
from urllib.parse import unquote

import grpc
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped, unused-ignore]
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.settings import SettingsError, split_address

_STOP_GRACE_S = 0.5

_STATUS_CODES = {
    Reason.REASON_INVALID_REQUEST: StatusCode.INVALID_ARGUMENT,
    Reason.REASON_INVALID_NICKNAME: StatusCode.INVALID_ARGUMENT,
    Reason.REASON_INVALID_PASSWORD: StatusCode.INVALID_ARGUMENT,
    Reason.REASON_INVALID_RECEIPT: StatusCode.INVALID_ARGUMENT,
    Reason.REASON_BUY_IN_OUT_OF_RANGE: StatusCode.INVALID_ARGUMENT,
    Reason.REASON_NOT_FOUND: StatusCode.NOT_FOUND,
    Reason.REASON_REQUEST_ID_REUSED: StatusCode.ALREADY_EXISTS,
    Reason.REASON_LOGIN_TAKEN: StatusCode.ALREADY_EXISTS,
    Reason.REASON_UNAVAILABLE: StatusCode.UNAVAILABLE,
    Reason.REASON_WRONG_NODE: StatusCode.UNAVAILABLE,
    Reason.REASON_INTERNAL: StatusCode.INTERNAL,
    Reason.REASON_RATE_LIMITED: StatusCode.RESOURCE_EXHAUSTED,
    Reason.REASON_LIMIT_REACHED: StatusCode.RESOURCE_EXHAUSTED,
    Reason.REASON_OVERLOADED: StatusCode.RESOURCE_EXHAUSTED,
    Reason.REASON_TOO_SLOW: StatusCode.RESOURCE_EXHAUSTED,
    Reason.REASON_UNAUTHENTICATED: StatusCode.UNAUTHENTICATED,
    Reason.REASON_TOKEN_EXPIRED: StatusCode.UNAUTHENTICATED,
    Reason.REASON_WRONG_CREDENTIALS: StatusCode.UNAUTHENTICATED,
    Reason.REASON_FORBIDDEN: StatusCode.PERMISSION_DENIED,
    Reason.REASON_BANNED: StatusCode.PERMISSION_DENIED,
}


def status_code(reason: Reason.ValueType) -> StatusCode:
    return _STATUS_CODES.get(reason, StatusCode.FAILED_PRECONDITION)


def bound_socket(address: str) -> socket.socket:
    """A listening socket, or one clear line on why there is none."""
    host, port = split_address(address)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        raise SettingsError(f"cannot listen on {address}: {cause}. Choose another port.") from error


class _Health(health_pb2_grpc.HealthServicer):
    def __init__(self, names: list[str], ready: Callable[[], bool]) -> None:
        self._names = {"", *names}
        self._ready = ready

    async def Check(self, request: Any, context: Any) -> Any:  # noqa: N802
        if request.service not in self._names:
            await context.abort(StatusCode.NOT_FOUND, "This server has no such service.")
        return health_pb2.HealthCheckResponse(status="SERVING" if self._ready() else "NOT_SERVING")

    async def Watch(self, request: Any, context: Any) -> Any:  # noqa: N802
        await context.abort(StatusCode.UNIMPLEMENTED, "Call Check.")


@asynccontextmanager
async def serve_grpc(
    server: rpc.Server,
    address: str,
    *,
    request_bytes_max: int,
    ready: Callable[[], bool] = lambda: True,
    credentials: grpc.ServerCredentials | None = None,
) -> AsyncIterator[int]:
    """Yields the port, which the system picks if the address has 0."""
    bound_socket(address).close()  # gRPC would log its own account of a taken port
    listener = grpc.aio.server(
        options=(
            ("grpc.so_reuseport", 0),
            # Small messages gain nothing from probing for bandwidth, and each probe costs a ping.
            ("grpc.http2.bdp_probe", 0),
            ("grpc.enable_channelz", 0),
            ("grpc.max_receive_message_length", request_bytes_max),
            ("grpc.keepalive_time_ms", 60_000),
            ("grpc.keepalive_timeout_ms", 20_000),
            ("grpc.http2.min_ping_interval_without_data_ms", 5_000),
            ("grpc.server.max_pending_requests", 10_000),
            ("grpc.server.max_pending_requests_hard_limit", 20_000),
        )
    )
    for service in server.services:
        handlers = {
            method.path.rpartition("/")[2]: _handler(server, method)
            for method in rpc.methods_of(service)
        }
        listener.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(service.full_name, handlers)]
        )
    names = [service.full_name for service in server.services]
    health_pb2_grpc.add_HealthServicer_to_server(_Health(names, ready), listener)
    reflection.enable_server_reflection(
        [*names, "grpc.health.v1.Health", reflection.SERVICE_NAME], listener
    )
    if credentials:
        port = listener.add_secure_port(address, credentials)
    else:
        port = listener.add_insecure_port(address)
    await listener.start()
    try:
        yield port
    finally:
        await listener.stop(_STOP_GRACE_S)


def _handler(server: rpc.Server, method: rpc.Method) -> Any:
    # Requests are parsed here, so that bytes that are no message get a typed refusal.
    def parse(raw: bytes) -> Any:
        try:
            return method.request_type.FromString(raw)
        except DecodeError:
            message = f"The request is not a {method.request_type.DESCRIPTOR.name} message."
            raise Refused(Reason.REASON_INVALID_REQUEST, message) from None

    async def parse_each(context: Any) -> AsyncIterator[Any]:
        # A task that only reads may outlive the call by a moment.
        with suppress(grpc.aio.BaseError):
            while (raw := await context.read()) is not grpc.aio.EOF:
                yield parse(raw)

    async def unary(raw: bytes, context: Any) -> Any:
        try:
            return await server.unary(method, parse(raw), _metadata(context))
        except Refused as refused:
            await _abort(context, refused)

    async def stream(raw: Any, context: Any) -> None:
        try:
            request = parse_each(context) if method.client_streaming else parse(raw)
            async with aclosing(server.stream(method, request, _metadata(context))) as responses:
                async for response in responses:
                    await context.write(response)
        except Refused as refused:
            await _abort(context, refused)

    serialize = method.response_type.SerializeToString
    if method.client_streaming:
        return grpc.stream_stream_rpc_method_handler(stream, None, serialize)
    if method.server_streaming:
        return grpc.unary_stream_rpc_method_handler(stream, None, serialize)
    return grpc.unary_unary_rpc_method_handler(unary, None, serialize)


def _metadata(context: Any) -> rpc.Metadata:
    sent = context.invocation_metadata() or ()
    host = unquote(context.peer()).partition(":")[2].rpartition(":")[0].strip("[]")
    return (
        *((key, value) for key, value in sent if key != rpc.PEER_KEY and isinstance(value, str)),
        (rpc.PEER_KEY, host),
    )


async def _abort(context: Any, refused: Refused) -> NoReturn:
    code = status_code(refused.reason)
    status = Status(code=code.value[0], message=refused.message)
    status.details.add().Pack(refused.to_proto())
    trailers = (("grpc-status-details-bin", status.SerializeToString()),)
    await context.abort(code, refused.message, trailers)
    raise AssertionError("abort always raises")
