"""/metrics, /healthz and /readyz, answered on the event loop so that a stuck loop shows."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from prometheus_client import CollectorRegistry, generate_latest

from cardhall.runtime.rpc.bounded_waits import BoundedWaits
from cardhall.runtime.rpc.sockets import BACKLOG, bound_socket

#: For the TLS handshake, and then again for the request and the reading of its response.
_REQUEST_TIMEOUT_S = 5
_HEAD_BYTES_MAX = 64 << 10
_CONNECTIONS_MAX = 64


@asynccontextmanager
async def serve_probes(
    address: str,
    registry: CollectorRegistry,
    ready: Callable[[], bool],
    tls: ssl.SSLContext | None = None,
) -> AsyncIterator[None]:
    def answer(path: bytes) -> tuple[str, bytes]:
        match path.partition(b"?")[0]:
            case b"/metrics":
                return "200 OK", generate_latest(registry)
            case b"/healthz":
                return "200 OK", b"alive\n"
            case b"/readyz":
                return ("200 OK", b"ready\n") if ready() else ("503 Unavailable", b"not ready\n")
        return "404 Not Found", b"Try /metrics, /healthz or /readyz.\n"

    async def answer_request(reader: asyncio.StreamReader) -> tuple[str, bytes]:
        try:
            return answer((await reader.readuntil(b"\r\n\r\n")).split()[1])
        except asyncio.LimitOverrunError:
            message = f"The URL and headers may take at most {_HEAD_BYTES_MAX:,} bytes.\n"
            return "431 Request Header Fields Too Large", message.encode()

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, EOFError, IndexError):
                async with connections.timeout(_REQUEST_TIMEOUT_S):
                    status, body = await answer_request(reader)
                    head = (
                        f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n"
                        "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n\r\n"
                    )
                    writer.write(head.encode() + body)
                    writer.close()
                    await writer.wait_closed()
        finally:
            writer.transport.abort()  # `close` waits for ever for a client that does not read

    connections = BoundedWaits(_CONNECTIONS_MAX, "connections to the metrics port")
    server = await asyncio.start_server(
        handle,
        sock=bound_socket(address),
        limit=_HEAD_BYTES_MAX,
        backlog=BACKLOG,
        ssl=tls,
        ssl_handshake_timeout=_REQUEST_TIMEOUT_S if tls else None,
    )
    try:
        yield
    finally:
        server.close()
