"""gRPC's messages on an HTTP/2 stream, at either end."""

import asyncio
import struct
import zlib
from collections.abc import Callable
from functools import lru_cache
from typing import ClassVar

from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.http2 import headers
from cardhall.runtime.http2.connection import Connection
from cardhall.runtime.http2.stream import Stream, wake

CONTENT_TYPE = "application/grpc"
#: By the name in `grpc-encoding`, how zlib is told of the format.
ENCODINGS = {"gzip": zlib.MAX_WBITS | 16, "deflate": zlib.MAX_WBITS}

#: Whether the message is compressed, and its length.
_PREFIX = struct.Struct(">BI")
_MESSAGES_PER_TURN = 32


class MessageStream(Stream):
    #: What the peer's messages are called in a refusal.
    noun: ClassVar[str]

    def __init__(self, connection: Connection, stream_id: int, message_bytes_max: int) -> None:
        super().__init__(connection, stream_id)
        #: Is offered each message that comes whole while `read` waits, and says if it took it.
        self.shortcut: Callable[[bytes], bool] | None = None
        self._message_bytes_max = message_bytes_max
        self._inbox = bytearray()
        self._arrival: asyncio.Future[None] | None = None
        self._read_this_turn = 0

    def send(self, message: bytes) -> None:
        self.send_data(_PREFIX.pack(0, len(message)) + message)

    async def read(self) -> bytes | None:
        """The next message, or None once no more can come. One task reads at a time."""
        self._read_this_turn += 1
        if self._read_this_turn > _MESSAGES_PER_TURN:
            self._read_this_turn = 0
            await asyncio.sleep(0)
        while (message := self._next_message()) is None:
            if self.peer_done or self.closed:
                return None
            # Only now, so that a peer is never more than a window ahead of the reader.
            self.invite_more()
            self._read_this_turn = 0
            self._arrival = self.connection.loop.create_future()
            await self._arrival
        return message

    @property
    def cut_short(self) -> bool:
        """After the last message, whether a part of another came."""
        return bool(self._inbox)

    def data_received(self, data: bytes) -> None:
        arrival, size = self._arrival, len(data) - 5
        if (
            self.shortcut
            and arrival
            and not (arrival.done() or self._inbox)
            and 0 <= size <= self._message_bytes_max
            and _PREFIX.unpack_from(data) == (0, size)
        ):
            try:
                taken = self.shortcut(data[5:])
            except Exception as fault:
                arrival.set_exception(fault)
                return
            if taken:
                self.invite_more()
                return
        self._inbox += data
        self.reweigh()
        wake(arrival)

    def changed(self) -> None:
        wake(self._arrival)

    def held_bytes(self) -> int:
        return len(self._inbox)

    def _next_message(self) -> bytes | None:
        inbox = self._inbox
        if len(inbox) < _PREFIX.size:
            return None
        compressed, size = _PREFIX.unpack_from(inbox)
        if size > self._message_bytes_max:
            raise rpc.too_large(self._message_bytes_max, self.noun)
        end = _PREFIX.size + size
        if len(inbox) < end:
            return None
        message = bytes(inbox[_PREFIX.size : end])
        del inbox[:end]
        self.reweigh()
        return self._inflated(message, compressed) if compressed else message

    def _inflated(self, packed: bytes, flag: int) -> bytes:
        encoding = self.headers.named.get("grpc-encoding") if self.headers else None
        if flag != 1 or encoding not in ENCODINGS:
            raise self.invalid("is marked as compressed, but grpc-encoding does not say how")
        inflater = zlib.decompressobj(ENCODINGS[encoding])
        try:
            message = inflater.decompress(packed, self._message_bytes_max + 1)
        except zlib.error:
            raise self.invalid(f"is not in {encoding} format") from None
        if len(message) > self._message_bytes_max:
            raise rpc.too_large(self._message_bytes_max, self.noun)
        if not inflater.eof or inflater.unused_data:
            raise self.invalid(f"is not in {encoding} format")
        return message

    def invalid(self, fault: str) -> Refused:
        return Refused(Reason.REASON_INVALID_REQUEST, f"The {self.noun} {fault}.")


@lru_cache(maxsize=1024)
def request_block(scheme: str, authority: str, path: str) -> bytes:
    pseudo = {":method": "POST", ":scheme": scheme, ":path": path, ":authority": authority}
    return headers.encode({**pseudo, "content-type": CONTENT_TYPE, "te": "trailers"}.items())
