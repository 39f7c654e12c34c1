"""The numbers of RFC 9113, and its two kinds of error."""

import struct
from enum import IntEnum

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

# Kinds of frame. Plain numbers, since an enum's members are slow to look up.
DATA, HEADERS, PRIORITY, RST_STREAM, SETTINGS = range(5)
PUSH_PROMISE, PING, GOAWAY, WINDOW_UPDATE, CONTINUATION = range(5, 10)

# Flags.
END_STREAM = ACK = 0x1
END_HEADERS, PADDED, PRIORITIZED = 0x4, 0x8, 0x20

# Settings.
ENABLE_PUSH, MAX_CONCURRENT_STREAMS, INITIAL_WINDOW_SIZE = 2, 3, 4
MAX_FRAME_SIZE, MAX_HEADER_LIST_SIZE = 5, 6

#: The size that every peer must take. Larger frames are neither sent nor invited.
PAYLOAD_BYTES_MAX = 1 << 14
WINDOW_DEFAULT = (1 << 16) - 1
WINDOW_MAX = STREAM_ID_MAX = (1 << 31) - 1

#: Length and kind in one word, flags, stream id.
HEAD = struct.Struct(">IBI")
SETTING = struct.Struct(">HI")


class ErrorCode(IntEnum):
    NO_ERROR = 0
    PROTOCOL_ERROR = 1
    INTERNAL_ERROR = 2
    FLOW_CONTROL_ERROR = 3
    STREAM_CLOSED = 5
    FRAME_SIZE_ERROR = 6
    REFUSED_STREAM = 7
    CANCEL = 8
    COMPRESSION_ERROR = 9
    ENHANCE_YOUR_CALM = 11


class ConnectionFault(Exception):
    """Ends the connection. The peer is told the cause."""

    def __init__(self, cause: str, code: ErrorCode = ErrorCode.PROTOCOL_ERROR) -> None:
        super().__init__(cause)
        self.code = code


class StreamFault(Exception):
    """Ends the stream of the frame in hand."""

    def __init__(self, cause: str, code: ErrorCode = ErrorCode.PROTOCOL_ERROR) -> None:
        super().__init__(cause)
        self.code = code


def frame(kind: int, flags: int, stream_id: int, payload: bytes | bytearray = b"") -> bytes:
    return HEAD.pack(len(payload) << 8 | kind, flags, stream_id) + payload


def settings(values: dict[int, int]) -> bytes:
    return frame(SETTINGS, 0, 0, b"".join(SETTING.pack(*each) for each in values.items()))


def window_update(stream_id: int, size: int) -> bytes:
    return frame(WINDOW_UPDATE, 0, stream_id, size.to_bytes(4))


def reset(stream_id: int, code: ErrorCode) -> bytes:
    return frame(RST_STREAM, 0, stream_id, code.to_bytes(4))


def go_away(last_stream_id: int, code: ErrorCode, cause: str) -> bytes:
    return frame(GOAWAY, 0, 0, last_stream_id.to_bytes(4) + code.to_bytes(4) + cause.encode())


def header_frames(stream_id: int, block: bytes, flags: int) -> bytes:
    kind, frames = HEADERS, b""
    while len(block) > PAYLOAD_BYTES_MAX:
        frames += frame(kind, flags, stream_id, block[:PAYLOAD_BYTES_MAX])
        kind, flags, block = CONTINUATION, 0, block[PAYLOAD_BYTES_MAX:]
    return frames + frame(kind, flags | END_HEADERS, stream_id, block)


def unpadded(payload: bytes) -> bytes:
    if not payload or payload[0] >= len(payload):
        raise ConnectionFault("the padding is longer than its frame")
    return payload[1 : len(payload) - payload[0]]


def require_size(payload: bytes, size: int) -> None:
    if len(payload) != size:
        raise ConnectionFault(f"this frame must hold {size} bytes", ErrorCode.FRAME_SIZE_ERROR)


def number_in(payload: bytes) -> int:
    """The 31 bits that a payload begins with."""
    return int.from_bytes(payload[:4]) & STREAM_ID_MAX
