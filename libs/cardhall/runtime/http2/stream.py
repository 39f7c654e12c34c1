"""One exchange: its state, its windows, and what it has yet to send."""

import asyncio
from abc import ABC, abstractmethod
from typing import ClassVar

from cardhall.runtime.http2 import frames, headers
from cardhall.runtime.http2.connection import EARNED, Connection
from cardhall.runtime.http2.frames import (
    DATA,
    END_STREAM,
    HEAD,
    PAYLOAD_BYTES_MAX,
    ErrorCode,
    StreamFault,
)
from cardhall.runtime.http2.headers import Headers


class Stream(ABC):
    """Once it is closed, whatever is sent on it is dropped."""

    #: Of the peer's first headers: `headers.REQUEST` at a server, `headers.RESPONSE` at a client.
    pseudo_headers: ClassVar[frozenset[str]]

    def __init__(self, connection: Connection, stream_id: int) -> None:
        self.connection = connection
        self.id = stream_id
        self.headers: Headers | None = None
        self.trailers: Headers | None = None
        #: The peer has sent all that it meant to.
        self.peer_done = False
        self.closed = False
        self.unsent = bytearray()
        self._send_window = connection.stream_send_window
        self._receive_window = connection.stream_receive_window
        self._bytes_promised: int | None = None
        #: What ends this side once all data is out: a header block, or nothing but the flag.
        self._ending: bytes | None = None
        self._done = False
        self._flushed: asyncio.Future[None] | None = None
        self._weight = 0
        connection.streams[stream_id] = self

    @abstractmethod
    def data_received(self, data: bytes) -> None:
        """The peer may send only a window's worth, until `invite_more` is called."""

    @abstractmethod
    def changed(self) -> None:
        """Headers have come, the peer is done, or the stream has closed."""

    @abstractmethod
    def held_bytes(self) -> int:
        """What it keeps in memory besides unsent data. Call `reweigh` after a change."""

    # What the connection passes on.

    def receive_headers(self, fields: headers.Fields, ends: bool) -> None:
        if self.peer_done:
            raise StreamFault("headers came after the end", ErrorCode.STREAM_CLOSED)
        if self.headers:
            if not ends:
                raise StreamFault("trailers must end their stream")
            self.trailers = headers.checked(fields, headers.TRAILERS)
        else:
            first = headers.checked(fields, self.pseudo_headers)
            if first.named.get(":status", "").startswith("1") and not ends:
                return  # the real response is yet to come
            self.headers, self._bytes_promised = first, headers.content_length(first)
        self.reweigh()
        if ends:
            self._receive_end()
        else:
            self.changed()

    def receive_data(self, data: bytes, padded_size: int, ends: int) -> None:
        if self.peer_done:
            raise StreamFault("data came after the end", ErrorCode.STREAM_CLOSED)
        if self.headers is None:
            raise StreamFault("data came before the headers")
        self._receive_window -= padded_size
        if self._receive_window < 0:
            raise StreamFault("data came beyond the window", ErrorCode.FLOW_CONTROL_ERROR)
        if self._bytes_promised is not None:
            self._bytes_promised -= len(data)
            if self._bytes_promised < 0:
                raise StreamFault("there is more data than the content-length says")
        self.data_received(data)
        if ends:
            self._receive_end()

    def widen(self, size: int) -> None:
        self._send_window += size
        if self._send_window > frames.WINDOW_MAX:
            raise StreamFault("a window is too large", ErrorCode.FLOW_CONTROL_ERROR)
        if self.unsent:
            self.flush()

    # What its owner does.

    def invite_more(self) -> None:
        """Gives the window back, once half of it is used."""
        used = self.connection.stream_receive_window - self._receive_window
        if used > self._receive_window and not (self.peer_done or self.closed):
            self._receive_window += used
            self.connection.write(frames.window_update(self.id, used))

    def send_headers(self, block: bytes) -> None:
        if not self.closed:
            self.connection.write_headers(self.id, block, 0)

    def send_data(self, data: bytes) -> None:
        """Keeps what cannot go yet. Await `flushed` before sending more."""
        if self.closed or self._ending is not None:
            return
        connection, size = self.connection, len(data)
        connection.allowance += EARNED + (size >> 10)
        if (
            self.unsent
            or connection.congested
            or size > PAYLOAD_BYTES_MAX
            or size > self._send_window
            or size > connection.send_window
        ):
            self.unsent += data
            self.flush()
        else:
            self._send_window -= size
            connection.send_window -= size
            connection.write(HEAD.pack(size << 8 | DATA, 0, self.id) + data)

    def end(self, block: bytes = b"") -> None:
        """Ends this side after the unsent data, with a last block of headers if there is one."""
        if self._ending is None:
            self._ending = block
            self.flush()

    async def flushed(self) -> None:
        while self.unsent:
            self._flushed = self.connection.loop.create_future()
            await self._flushed

    def reset(self, code: ErrorCode) -> None:
        if not self.closed:
            self.connection.write(frames.reset(self.id, code))
            self.close()

    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self.unsent.clear()
            self.reweigh()
            self.connection.forget(self)
            wake(self._flushed)
            self.changed()

    def reweigh(self) -> None:
        weight = 0 if self.closed else len(self.unsent) + self.held_bytes()
        self.connection.weigh(weight - self._weight)
        self._weight = weight

    def flush(self) -> None:
        if self.closed or self._done:
            return
        connection, unsent = self.connection, self.unsent
        while unsent and self._send_window > 0:
            if connection.congested or connection.send_window <= 0:
                connection.queue[self] = None
                break
            size = min(len(unsent), PAYLOAD_BYTES_MAX, self._send_window, connection.send_window)
            self._send_window -= size
            connection.send_window -= size
            connection.write(frames.frame(DATA, 0, self.id, unsent[:size]))
            del unsent[:size]
        self.reweigh()
        if not unsent:
            wake(self._flushed)
            if self._ending is not None:
                self._send_end(self._ending)

    def _send_end(self, block: bytes) -> None:
        self._done = True
        if block:
            self.connection.write_headers(self.id, block, END_STREAM)
        else:
            self.connection.write(frames.frame(DATA, END_STREAM, self.id))
        if self.peer_done:
            self.close()
        elif self.pseudo_headers is headers.REQUEST:
            self.reset(ErrorCode.NO_ERROR)  # the response is whole, so the client may stop

    def _receive_end(self) -> None:
        if self._bytes_promised:
            raise StreamFault("there is less data than the content-length says")
        self.peer_done = True
        if self._done:
            self.close()
        else:
            self.changed()


def wake(waiter: asyncio.Future[None] | None) -> None:
    if waiter and not waiter.done():
        waiter.set_result(None)
