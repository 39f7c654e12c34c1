"""The end that dials."""

import asyncio
import ssl

from cardhall.runtime.http2 import frames, headers
from cardhall.runtime.http2.connection import Connection
from cardhall.runtime.http2.frames import STREAM_ID_MAX, ConnectionFault, ErrorCode
from cardhall.runtime.http2.stream import wake

_STREAM_WINDOW = 4 << 20


class ClientConnection(Connection):
    preface = b""
    ping_at_silent_ticks = 2
    drop_at_silent_ticks = 3

    def __init__(self) -> None:
        super().__init__(_STREAM_WINDOW)
        #: Done once the server has greeted, or the connection has ended.
        self.settled = self.loop.create_future()
        self._streams_max = STREAM_ID_MAX

    @property
    def has_room(self) -> bool:
        return (
            self.open
            and not self.retiring
            and len(self.streams) < self._streams_max
            and self.last_stream_id < STREAM_ID_MAX
        )

    def next_stream_id(self) -> int:
        """For a stream that sends its headers at once."""
        self.last_stream_id += 2 if self.last_stream_id else 1
        return self.last_stream_id

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.write(frames.PREFACE)
        self.greet({frames.ENABLE_PUSH: 0})

    def stream_begun(self, stream_id: int, fields: headers.Fields, ends: bool) -> None:
        raise ConnectionFault(f"stream {stream_id} was never opened")

    def settings_received(self, values: dict[int, int]) -> None:
        if values.get(frames.ENABLE_PUSH):
            raise ConnectionFault("a server cannot ask for pushes")
        self._streams_max = values.get(frames.MAX_CONCURRENT_STREAMS, self._streams_max)
        wake(self.settled)

    def goodbye_received(self, last_stream_id: int) -> None:
        self.retire()
        for stream in [each for each in self.streams.values() if each.id > last_stream_id]:
            stream.close()

    def say_goodbye(self, code: ErrorCode, cause: str) -> None:
        if code:  # some servers would answer a polite one by ending the open streams
            self.write(frames.go_away(0, code, cause))

    def ended(self) -> None:
        super().ended()
        wake(self.settled)


async def connect(host: str, port: int, tls: ssl.SSLContext | None) -> ClientConnection:
    """Returns once the server has said how many streams it takes. Raises OSError."""
    _, connection = await asyncio.get_running_loop().create_connection(
        ClientConnection, host, port, ssl=tls
    )
    try:
        await connection.settled
        if not connection.has_room:
            raise ConnectionRefusedError("the server takes no HTTP/2 streams")
    except BaseException:
        connection.abort()
        raise
    return connection
