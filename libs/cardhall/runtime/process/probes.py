"""/metrics, /healthz and /readyz, answered on the event loop so that a stuck loop shows."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from prometheus_client import CollectorRegistry, generate_latest

from cardhall.runtime.rpc.sockets import bound_socket

_REQUEST_TIMEOUT_S = 5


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

    async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, EOFError, asyncio.LimitOverrunError, IndexError):
                async with asyncio.timeout(_REQUEST_TIMEOUT_S):
                    status, body = answer((await reader.readuntil(b"\r\n\r\n")).split()[1])
                    head = (
                        f"HTTP/1.1 {status}\r\nContent-Length: {len(body)}\r\nConnection: close\r\n"
                        "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n\r\n"
                    )
                    writer.write(head.encode() + body)
                    await writer.drain()
        finally:
            writer.close()

    server = await asyncio.start_server(handle, sock=bound_socket(address), ssl=tls)
    try:
        yield
    finally:
        server.close()
