"""Serves an rpc.Server over gRPC. docs/gateway.md lists the limits that are set here."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import grpc

from cardhall.runtime import rpc
from cardhall.runtime.process.open_files import open_files_max
from cardhall.runtime.rpc.grpc_handlers import GrpcHandlers
from cardhall.runtime.rpc.grpc_standard import StandardServices
from cardhall.runtime.rpc.sockets import bindable_hosts
from cardhall.runtime.settings import SettingsError, split_address

#: On one connection. A proxy or a room of bots puts many players on one.
STREAMS_MAX = 10_000
#: For a connection with no call open. Its client connects again by itself at its next call.
IDLE_TIMEOUT_MS = 120_000

_STOP_GRACE_S = 0.5
_STOP_TIMEOUT_S = 1
_METADATA_BYTES_MAX = 16 << 10
_PENDING_CALLS_MAX = 50_000
_WINDOW_BYTES_MIN, _WINDOW_BYTES_MAX = 64 << 10, 4 << 20

_OPTIONS = {
    # Otherwise a second server would bind a taken port, and get half of its connections.
    "grpc.so_reuseport": 0,
    "grpc.server_handshake_timeout_ms": 10_000,
    "grpc.max_metadata_size": _METADATA_BYTES_MAX,
    "grpc.absolute_max_metadata_size": _METADATA_BYTES_MAX,
    # After a restart all players call at once. By default, calls past the first 1,000 are dropped.
    "grpc.server.max_pending_requests": _PENDING_CALLS_MAX,
    "grpc.server.max_pending_requests_hard_limit": _PENDING_CALLS_MAX,
    # A fixed flow-control window bounds the requests that wait for a handler.
    "grpc.http2.bdp_probe": 0,
    "grpc.keepalive_time_ms": 60_000,
    "grpc.keepalive_timeout_ms": 20_000,
    "grpc.http2.ping_timeout_ms": 20_000,
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
    # By default, a client that pings more often than every five minutes is disconnected.
    "grpc.http2.min_ping_interval_without_data_ms": 500,
    "grpc.http2.max_ping_strikes": 100,
}


@asynccontextmanager
async def serve_grpc(
    server: rpc.Server,
    address: str,
    *,
    request_bytes_max: int,
    streams_max: int = STREAMS_MAX,
    ready: Callable[[], bool] = lambda: True,
    tls: grpc.ServerCredentials | None = None,
) -> AsyncIterator[int]:
    """Yields the port, which the system picks if the address has 0."""
    window_bytes = min(max(request_bytes_max, _WINDOW_BYTES_MIN), _WINDOW_BYTES_MAX)
    options = _OPTIONS | {
        # The other ports and the database need files too.
        "grpc.max_allowed_incoming_connections": open_files_max() * 3 // 4,
        "grpc.max_connection_idle_ms": IDLE_TIMEOUT_MS,
        "grpc.max_concurrent_streams": streams_max,
        "grpc.http2.lookahead_bytes": window_bytes,
        # Above our own limit, since grpcio's refusal carries no typed reason.
        "grpc.max_receive_message_length": min(4 * request_bytes_max, 2**31 - 1),
    }
    handlers = GrpcHandlers(server, request_bytes_max)
    standard = StandardServices(handlers, [each.full_name for each in server.services], ready)
    health = standard.health
    grpc_server = grpc.aio.server(
        handlers=[*handlers.by_service(), *standard.by_service()], options=list(options.items())
    )
    port = _bind(grpc_server, address, tls)
    await health.publish()
    await grpc_server.start()
    following = asyncio.create_task(health.follow_readiness())
    try:
        yield port
    finally:
        following.cancel()
        await health.enter_graceful_shutdown()
        # Open calls are cancelled after the grace period, and their handlers then clean up.
        stopping = asyncio.create_task(grpc_server.stop(_STOP_GRACE_S))
        await asyncio.wait([stopping, *handlers.running], timeout=_STOP_TIMEOUT_S)


def _bind(server: grpc.aio.Server, address: str, tls: grpc.ServerCredentials | None) -> int:
    """Binds every address of the host, since a client may try only one of them."""
    _, port = split_address(address)
    for host in bindable_hosts(address):
        target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        try:
            port = server.add_secure_port(target, tls) if tls else server.add_insecure_port(target)
        except RuntimeError as error:
            cause = "gRPC cannot use this kind of certificate" if tls else "the port is taken"
            raise SettingsError(f"cannot listen on {address}: {cause}.") from error
    return port
