"""Builds protobuf messages from parts that are already encoded.

Encoded messages merge when they are joined. So a part that many viewers get is encoded once, and
putting it into a message costs a few bytes in front of it, where a message object would copy it.
Compiled code writes to a BytesWriter without making an object for each part.
"""

from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.message import Message
from librt.strings import BytesWriter

from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.eventlog.packing import type_url_of

_VARINT, _SIZED = 0, 2


def _write_varint(out: BytesWriter, number: int) -> None:
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    out.append(number)


def _tag(kind: type[Message], name: str, wire_type: int) -> int:
    return int(kind.DESCRIPTOR.fields_by_name[name].number) << 3 | wire_type


class Sized:
    """A field that holds a message, text or bytes."""

    def __init__(self, kind: type[Message], name: str) -> None:
        self._tag = _tag(kind, name, _SIZED)

    def write(self, out: BytesWriter, value: bytes) -> None:
        _write_varint(out, self._tag)
        _write_varint(out, len(value))
        out.write(value)

    def holding(self, value: bytes) -> bytes:
        out = BytesWriter()
        self.write(out, value)
        return out.getvalue()

    def holding_each(self, values: list[bytes]) -> bytes:
        """For a repeated field."""
        out = BytesWriter()
        for value in values:
            self.write(out, value)
        return out.getvalue()


class Number:
    """An int64, uint64, enum or bool field."""

    def __init__(self, kind: type[Message], name: str) -> None:
        self._tag = _tag(kind, name, _VARINT)

    def write(self, out: BytesWriter, value: int) -> None:
        _write_varint(out, self._tag)
        _write_varint(out, value if value >= 0 else value + 2**64)


_TYPE_URL = Sized(Packed, "type_url")
_VALUE = Sized(Packed, "value")
_GAME = Sized(TableEvent, "game")
_URL_FIELDS: dict[type[Message], bytes] = {}


def encode_packed(message: Message) -> bytes:
    """The Any that holds a message."""
    if (url := _URL_FIELDS.get(type(message))) is None:
        url = _URL_FIELDS[type(message)] = _TYPE_URL.holding(type_url_of(message).encode())
    out = BytesWriter()
    out.write(url)
    if value := message.SerializeToString():
        _VALUE.write(out, value)
    return out.getvalue()


def encode_events(events: list[Message]) -> list[bytes]:
    """Each as a TableEvent, in which a game's own event is packed."""
    return [
        each.SerializeToString() if type(each) is TableEvent else _GAME.holding(encode_packed(each))
        for each in events
    ]
