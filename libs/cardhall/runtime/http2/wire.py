"""One socket: cuts what comes into frames, takes turns with others, and notices a dead peer."""

import asyncio
import socket
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import ClassVar, cast

import structlog

from cardhall.runtime.http2 import frames
from cardhall.runtime.http2.frames import (
    HEAD,
    PAYLOAD_BYTES_MAX,
    STREAM_ID_MAX,
    ConnectionFault,
    ErrorCode,
)

log = structlog.get_logger()

#: Silence is counted in ticks, not by the clock, so a stall here drops no peer.
TICK_S = 10
#: Only answers to a peer that sends and does not read can pile up so far. Data waits in its stream.
PILED_UP_BYTES_MAX = 1 << 20
#: Beyond this, with or without TLS, the socket counts as congested.
_BUFFERED_BYTES_MAX = 64 << 10
#: A turn is this many bytes, and each frame counts for some more than its own.
_TURN_BYTES = 32 << 10
_FRAME_WORK_BYTES = 512
#: How long the peer has to read the last words.
_LINGER_S = 1


class Wire(asyncio.Protocol, ABC):
    #: What the peer sends before its first frame.
    preface: ClassVar[bytes]
    ping_at_silent_ticks: ClassVar[int]
    drop_at_silent_ticks: ClassVar[int]

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()
        self.open = False
        #: The socket takes no more for now.
        self.congested = False
        self._awaited_preface = self.preface
        self._unread = b""
        self._resting = False
        self._gathered: bytearray | None = None
        self._piled_up_bytes = 0
        self._silent_ticks = 0

    @abstractmethod
    def frame_received(self, kind: int, flags: int, stream_id: int, payload: bytes) -> None: ...

    @abstractmethod
    def fail(self, fault: ConnectionFault) -> None:
        """Tells the peer, and closes."""

    @abstractmethod
    def ended(self) -> None:
        """Nothing more is read or written. Called once."""

    def weigh(self, more_bytes: int) -> None:
        """Hears of each change in what is held in memory for the peer."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.transport.set_write_buffer_limits(_BUFFERED_BYTES_MAX)
        self.open = True
        self._timer = self.loop.call_later(TICK_S, self.tick)
        with suppress(OSError):  # the peer has gone already
            if raw := transport.get_extra_info("socket"):
                raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def connection_lost(self, exc: Exception | None) -> None:
        # TLS reports the end even while reading is paused, with frames still awaiting their turn.
        while self._resting and self.open:
            self._resting = False
            self.data_received(b"")
        self._timer.cancel()
        self._end()

    def data_received(self, data: bytes) -> None:
        if not self.open:
            return
        self._silent_ticks = 0
        if self._unread:
            data = self._unread + data
        if self._resting:
            self._unread = data
            return
        try:
            if self._awaited_preface:
                data = self._after_preface(data)
            at, size, turn_ends = 0, len(data), _TURN_BYTES
            while size - at >= 9 and self.open:
                if at > turn_ends:
                    self._rest()
                    break
                word, flags, stream_id = HEAD.unpack_from(data, at)
                if word >> 8 > PAYLOAD_BYTES_MAX:
                    raise ConnectionFault("a frame is too large", ErrorCode.FRAME_SIZE_ERROR)
                end = at + 9 + (word >> 8)
                if end > size:
                    break
                payload, at = data[at + 9 : end], end
                turn_ends -= _FRAME_WORK_BYTES
                self.frame_received(word & 0xFF, flags, stream_id & STREAM_ID_MAX, payload)
            self._unread = data[at:]
        except ConnectionFault as fault:
            self.fail(fault)
        except Exception:
            log.exception("a connection failed")
            self.fail(ConnectionFault("this end failed", ErrorCode.INTERNAL_ERROR))

    def write(self, data: bytes) -> None:
        if self._gathered is not None:
            self._gathered += data
            if len(self._gathered) > _TURN_BYTES:
                self._write_gathered()
        elif self.open and not self.transport.is_closing():
            if self.congested:
                self._piled_up_bytes += len(data)
                self.weigh(len(data))
            if self._piled_up_bytes > PILED_UP_BYTES_MAX:
                self.transport.abort()
            else:
                self.transport.write(data)

    def gather(self) -> None:
        """What is written in this round of the loop goes out together, in one system call."""
        if self._gathered is None:
            self._gathered = bytearray()
            self.loop.call_soon(self._write_gathered)

    def pause_writing(self) -> None:
        self.congested = True

    def resume_writing(self) -> None:
        self.congested = False
        self.weigh(-self._piled_up_bytes)
        self._piled_up_bytes = 0

    def tick(self) -> None:
        self._timer = self.loop.call_later(TICK_S, self.tick)
        self._silent_ticks += 1
        if self._silent_ticks >= self.drop_at_silent_ticks:
            self.abort()
        elif self._silent_ticks == self.ping_at_silent_ticks:
            self.write(frames.frame(frames.PING, 0, 0, bytes(8)))

    def close(self) -> None:
        """Lets the peer read what was written. A plain close could reset the socket under it."""
        if not self.open:
            return
        self._write_gathered()
        self._end()
        self._timer.cancel()
        self._timer = self.loop.call_later(_LINGER_S, self.transport.abort)
        if self.transport.is_closing():
            return
        if self.transport.can_write_eof():
            with suppress(OSError):
                self.transport.write_eof()
        else:
            self.transport.close()

    def abort(self) -> None:
        self._write_gathered()
        self._end()
        self.transport.abort()

    def _end(self) -> None:
        if self.open:
            self.open = False
            self.ended()

    def _write_gathered(self) -> None:
        gathered, self._gathered = self._gathered, None
        if gathered:
            self.write(bytes(gathered))

    def _after_preface(self, data: bytes) -> bytes:
        awaited = self._awaited_preface
        if not awaited.startswith(data[: len(awaited)]):
            raise ConnectionFault("this port speaks only HTTP/2")
        self._awaited_preface = awaited[len(data) :]
        return data[len(awaited) :]

    def _rest(self) -> None:
        """Others have their turn before the rest is read, however fast this peer sends."""
        self._resting = True
        if not self.transport.is_closing():
            self.transport.pause_reading()
        self.loop.call_soon(self._read_on)

    def _read_on(self) -> None:
        self._resting = False
        self.data_received(b"")
        if not (self._resting or self.transport.is_closing()):
            self.transport.resume_reading()
