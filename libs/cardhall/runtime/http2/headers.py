"""Header blocks, and what makes them malformed (RFC 9113, section 8)."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import hpack

from cardhall.runtime.http2.frames import ConnectionFault, ErrorCode, StreamFault

Fields = list[tuple[str, str]]

#: What peers are told to keep to. A larger list fails its own request.
LIST_BYTES_MAX = 16 << 10
#: A block that is larger, packed or unpacked, is not read to its end, so its connection is lost.
BLOCK_BYTES_MAX = 64 << 10
#: Begins a connection's first block. With no table, no setting of the peer's can outdate a block.
NO_TABLE = b"\x20"

REQUEST = frozenset({":method", ":scheme", ":authority", ":path"})
RESPONSE = frozenset({":status"})
TRAILERS: frozenset[str] = frozenset()

_FIELD_OVERHEAD_BYTES = 32
_NAME = re.compile(r"[!-9;-@\[-~]+")
_LINE_BREAK_OR_NUL = re.compile(r"[\0\r\n]")
_OF_HTTP_1 = {"connection", "keep-alive", "proxy-connection", "transfer-encoding", "upgrade"}
_ENCODER = hpack.Encoder()


class Headers(NamedTuple):
    #: The last value of each name, pseudo-headers included.
    named: dict[str, str]
    #: All but the pseudo-headers, in order.
    fields: Fields
    size: int


def encode(fields: Iterable[tuple[str, str]]) -> bytes:
    """The block refers to no other, so it may be kept, and sent on any connection."""
    return _ENCODER.encode([(name, value, True) for name, value in fields], huffman=False)


class Decoder:
    """Must see each block of its connection, wanted or not, since later ones refer to it."""

    def __init__(self) -> None:
        self._hpack = hpack.Decoder(BLOCK_BYTES_MAX)

    def decode(self, block: bytes) -> Fields:
        try:
            fields: Iterable[tuple[bytes, bytes]] = self._hpack.decode(block, raw=True)
        except hpack.OversizedHeaderListError:
            raise too_large() from None
        except hpack.HPACKError:
            raise ConnectionFault(
                "the headers are not HPACK", ErrorCode.COMPRESSION_ERROR
            ) from None
        return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in fields]


def too_large() -> ConnectionFault:
    cause = f"the headers are larger than {BLOCK_BYTES_MAX} bytes"
    return ConnectionFault(cause, ErrorCode.ENHANCE_YOUR_CALM)


def checked(received: Fields, pseudo_headers: frozenset[str]) -> Headers:
    named: dict[str, str] = {}
    fields: Fields = []
    size = 0
    for name, value in received:
        size += len(name) + len(value) + _FIELD_OVERHEAD_BYTES
        if _LINE_BREAK_OR_NUL.search(value):
            raise StreamFault("a header holds a line break or a NUL")
        # The RFC would refuse space around a value, but gRPC's own libraries send and take it.
        value = value.strip(" \t")
        if name in pseudo_headers:
            if fields or name in named:
                raise StreamFault("a pseudo-header comes late or twice")
        elif not _NAME.fullmatch(name):
            raise StreamFault("a header's name is not allowed")
        elif name in _OF_HTTP_1 or (name == "te" and value.lower() != "trailers"):
            raise StreamFault("a header belongs to HTTP/1")
        else:
            fields.append((name, value))
        named[name] = value
    if not all(map(named.get, _required(pseudo_headers, named))):
        raise StreamFault("a pseudo-header is missing")
    return Headers(named, fields, size)


def content_length(headers: Headers) -> int | None:
    stated = {value for name, value in headers.fields if name == "content-length"}
    if not stated:
        return None
    if len(stated) > 1 or not re.fullmatch(r"[0-9]{1,18}", length := stated.pop()):
        raise StreamFault("the content-length is not one number")
    return int(length)


def _required(pseudo_headers: frozenset[str], named: dict[str, str]) -> Iterable[str]:
    if pseudo_headers is not REQUEST:
        return pseudo_headers
    if named.get(":method") == "CONNECT":
        return (":authority",)
    return (":method", ":scheme", ":path")
