"""The end that listens, and the bound on what all its clients together make it hold."""

import asyncio
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import attrgetter

import structlog

from cardhall.runtime.http2 import frames, headers
from cardhall.runtime.http2.connection import Connection
from cardhall.runtime.http2.frames import ConnectionFault, ErrorCode, StreamFault
from cardhall.runtime.http2.stream import Stream

log = structlog.get_logger()

#: On one connection. A proxy or a room of bots puts many players on one.
STREAMS_MAX = 10_000
#: Beyond this, the connections that hold most are closed.
HELD_BYTES_MAX = 512 << 20
#: What a connection or a stream counts for when it holds nothing.
OWN_WEIGHT_BYTES = 4 << 10
HANDSHAKE_TIMEOUT_S = 10
BACKLOG = 2048
_LAST_WORDS_S = 0.1


class ServerConnection(Connection):
    preface = frames.PREFACE
    ping_at_silent_ticks = 6
    drop_at_silent_ticks = 8

    def __init__(self, listener: "Listener") -> None:
        super().__init__(listener.stream_window)
        self.peer_host = ""
        self.held_bytes = 0
        self._listener = listener
        self._last_accepted_id = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.peer_host = (transport.get_extra_info("peername") or ("",))[0]
        self._listener.connections.add(self)
        self.weigh(OWN_WEIGHT_BYTES)
        self.greet({frames.MAX_CONCURRENT_STREAMS: STREAMS_MAX})
        if self._listener.stopping:
            self.abort()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._listener.forget(self)

    def stream_begun(self, stream_id: int, fields: headers.Fields, ends: bool) -> None:
        self.last_stream_id = stream_id
        if self.retiring or len(self.streams) >= STREAMS_MAX:
            raise StreamFault("there is no room for a stream", ErrorCode.REFUSED_STREAM)
        self._last_accepted_id = stream_id
        self._listener.new_stream(self, stream_id).receive_headers(fields, ends)

    def say_goodbye(self, code: ErrorCode, cause: str) -> None:
        self.write(frames.go_away(self._last_accepted_id, code, cause))

    def weigh(self, more_bytes: int) -> None:
        if self.open:
            self.held_bytes += more_bytes
            self._listener.weigh(more_bytes)

    def ended(self) -> None:
        self._listener.weigh(-self.held_bytes)
        self.held_bytes = 0
        super().ended()


class Listener:
    def __init__(
        self, new_stream: Callable[[ServerConnection, int], Stream], stream_window: int
    ) -> None:
        self.new_stream = new_stream
        self.stream_window = stream_window
        self.connections: set[ServerConnection] = set()
        self.held_bytes = 0
        self.stopping = False
        self._servers: list[asyncio.Server] = []
        self._shedding = False
        self._deserted = asyncio.Event()

    async def start(self, sockets: Sequence[socket.socket], tls: ssl.SSLContext | None) -> None:
        for each in sockets:
            server = await asyncio.get_running_loop().create_server(
                lambda: ServerConnection(self),
                sock=each,
                backlog=BACKLOG,
                ssl=tls,
                ssl_handshake_timeout=HANDSHAKE_TIMEOUT_S if tls else None,
            )
            self._servers.append(server)

    async def stop(self, grace_s: float) -> None:
        """Takes no more streams, and gives the open ones some time to end."""
        self.stopping = True
        for server in self._servers:
            server.close()
        try:
            for connection in list(self.connections):
                connection.retire()
            await self._until_deserted(grace_s)
        finally:
            for connection in list(self.connections):
                connection.abort()
        await self._until_deserted(_LAST_WORDS_S)

    def forget(self, connection: ServerConnection) -> None:
        self.connections.discard(connection)
        if not self.connections:
            self._deserted.set()

    def weigh(self, more_bytes: int) -> None:
        self.held_bytes += more_bytes
        if self.held_bytes > HELD_BYTES_MAX and not self._shedding:
            self._shedding = True
            asyncio.get_running_loop().call_soon(self._shed)

    def _shed(self) -> None:
        """Refusing newcomers instead would let one client shut out all others."""
        heaviest = sorted(self.connections, key=attrgetter("held_bytes"))
        # Well below the bound, so that the sorting is rare.
        while heaviest and self.held_bytes > HELD_BYTES_MAX * 0.9:
            connection = heaviest.pop()
            log.warning("short of memory", closing=connection.peer_host, held=connection.held_bytes)
            cause = "the server is short of memory, and this connection holds most"
            connection.fail(ConnectionFault(cause, ErrorCode.ENHANCE_YOUR_CALM))
        self._shedding = False

    async def _until_deserted(self, timeout_s: float) -> None:
        if self.connections:
            self._deserted.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await self._deserted.wait()
