"""One Play stream on its own connection.

grpc.aio spends more on a message than the server does, so a load generator built on it would
measure itself. This speaks the little of HTTP/2 (RFC 9113) that one gRPC stream needs. It does not
decode the server's headers, so it learns that a stream ended but not why.
"""

import asyncio
import struct
from collections.abc import Callable
from typing import cast

_PATH = "/cardhall.api.gateway.v1.PlayService/Play"
_PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _GO_AWAY, _WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
_END_STREAM = _ACK = 1
_END_HEADERS, _PADDED = 4, 8
_CONNECTION, _STREAM = 0, 1
_INITIAL_WINDOW_SETTING = 4
_WINDOW_DEFAULT, _WINDOW = 65_535, 4 << 20

#: Length and type in one word, flags, stream.
_FRAME = struct.Struct(">IBI")
#: Whether it is compressed, length.
_MESSAGE = struct.Struct(">BI")
_SETTING = struct.Struct(">HI")


class Wire(asyncio.Protocol):
    def __init__(
        self,
        address: str,
        token: str,
        on_message: Callable[[bytes], None],
        on_end: Callable[[], None],
    ) -> None:
        self._address, self._token = address, token
        self._on_message, self._on_end = on_message, on_end
        self._frames = self._messages = self._unsent = b""
        self._received_bytes = 0
        self._stream_window_at_first = _WINDOW_DEFAULT
        #: What may still be sent, by stream id.
        self._windows = [_WINDOW_DEFAULT, _WINDOW_DEFAULT]

    def send(self, message: bytes) -> None:
        self._unsent += _MESSAGE.pack(0, len(message)) + message
        self._flush()

    def close(self) -> None:
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        headers = {
            ":method": "POST",
            ":scheme": "https" if transport.get_extra_info("sslcontext") else "http",
            ":path": _PATH,
            ":authority": self._address,
            "content-type": "application/grpc",
            "te": "trailers",
            "authorization": f"Bearer {self._token}",
        }
        block = b"".join(b"\0" + _text(name) + _text(value) for name, value in headers.items())
        self._transport.write(
            _PREFACE
            + _frame(_SETTINGS, 0, _CONNECTION, _SETTING.pack(_INITIAL_WINDOW_SETTING, _WINDOW))
            + _window_update(_CONNECTION, _WINDOW - _WINDOW_DEFAULT)
            + _frame(_HEADERS, _END_HEADERS, _STREAM, block)
        )

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_end()

    def data_received(self, data: bytes) -> None:
        data, at = self._frames + data, 0
        while len(data) - at >= _FRAME.size:
            word, flags, stream = _FRAME.unpack_from(data, at)
            end = at + _FRAME.size + (word >> 8)
            if end > len(data):
                break
            payload, at = data[at + _FRAME.size : end], end
            if word & 0xFF == _DATA:
                self._read_data(flags, payload)
            else:
                self._read_control(word & 0xFF, flags, stream, payload)
        self._frames = data[at:]

    def _read_data(self, flags: int, payload: bytes) -> None:
        self._received_bytes += len(payload)
        if self._received_bytes > _WINDOW // 2:
            used, self._received_bytes = self._received_bytes, 0
            self._write(_window_update(_CONNECTION, used) + _window_update(_STREAM, used))
        if flags & _PADDED:
            payload = payload[1 : len(payload) - payload[0]]
        data, at = self._messages + payload, 0
        while len(data) - at >= _MESSAGE.size:
            end = at + _MESSAGE.size + _MESSAGE.unpack_from(data, at)[1]
            if end > len(data):
                break
            self._on_message(data[at + _MESSAGE.size : end])
            at = end
        self._messages = data[at:]

    def _read_control(self, kind: int, flags: int, stream: int, payload: bytes) -> None:
        if kind == _WINDOW_UPDATE:
            self._windows[stream] += int.from_bytes(payload)
            self._flush()
        elif kind == _PING and not flags & _ACK:
            self._write(_frame(_PING, _ACK, _CONNECTION, payload))
        elif kind == _SETTINGS and not flags & _ACK:
            if (
                size := dict(_SETTING.iter_unpack(payload)).get(_INITIAL_WINDOW_SETTING)
            ) is not None:
                self._windows[_STREAM] += size - self._stream_window_at_first
                self._stream_window_at_first = size
            self._write(_frame(_SETTINGS, _ACK, _CONNECTION, b""))
            self._flush()
        elif kind in (_RESET, _GO_AWAY) or (kind == _HEADERS and flags & _END_STREAM):
            self.close()

    def _flush(self) -> None:
        """A player has one small command out at a time, so it always fits one frame."""
        windows = self._windows
        if (size := min(len(self._unsent), *windows)) > 0:
            windows[_CONNECTION] -= size
            windows[_STREAM] -= size
            self._write(_frame(_DATA, 0, _STREAM, self._unsent[:size]))
            self._unsent = self._unsent[size:]

    def _write(self, data: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(data)


def _frame(kind: int, flags: int, stream: int, payload: bytes) -> bytes:
    return _FRAME.pack(len(payload) << 8 | kind, flags, stream) + payload


def _window_update(stream: int, size: int) -> bytes:
    return _frame(_WINDOW_UPDATE, 0, stream, size.to_bytes(4))


def _text(text: str) -> bytes:
    """An HPACK string without Huffman coding (RFC 7541, 5.2)."""
    raw = text.encode()
    if len(raw) < 127:
        return bytes([len(raw)]) + raw
    length, rest = [127], len(raw) - 127
    while rest >= 128:
        length.append(rest & 127 | 128)
        rest >>= 7
    return bytes([*length, rest]) + raw
