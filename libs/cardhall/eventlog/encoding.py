"""Builds protobuf messages from parts that are already encoded.

Encoded messages merge when they are joined. So a part that many viewers get is encoded once, and
putting it into a message costs a few bytes in front of it, where a message object would copy it.
"""

from collections.abc import Iterable

from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.message import Message

from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.eventlog.packing import type_url_of

_VARINT, _SIZED = 0, 2
_KEPT_MAX = 2_048


def _tag(kind: type[Message], name: str, wire_type: int) -> bytes:
    return _varint(kind.DESCRIPTOR.fields_by_name[name].number << 3 | wire_type)


def _varint(number: int) -> bytes:
    encoded = []
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


class Sized(dict[int, bytes]):
    """What goes before a field's message, text or bytes, by their size: `FIELD[len(x)] + x`.

    A look-up takes a third of the time of a call, and a move has some twenty such fields.
    """

    def __init__(self, kind: type[Message], name: str) -> None:
        self._tag = _tag(kind, name, _SIZED)

    def __missing__(self, size: int) -> bytes:
        head = self._tag + _varint(size)
        if size < _KEPT_MAX:
            self[size] = head
        return head

    def holding(self, value: bytes) -> bytes:
        return self[len(value)] + value


class Number(dict[int, bytes]):
    """A whole int64, uint64, enum or bool field, by its value. Recent values are kept."""

    def __init__(self, kind: type[Message], name: str) -> None:
        self._tag = _tag(kind, name, _VARINT)

    def __missing__(self, value: int) -> bytes:
        if len(self) >= _KEPT_MAX:
            self.clear()
        field = self[value] = self._tag + _varint(value % 2**64)
        return field


_TYPE_URL = Sized(Packed, "type_url")
_VALUE = Sized(Packed, "value")
_GAME = Sized(TableEvent, "game")


class Events:
    """A repeated field of TableEvents, in which a game's own events are packed."""

    def __init__(self, kind: type[Message], name: str) -> None:
        self._field = Sized(kind, name)
        self._heads: dict[tuple[type[Message], int], bytes] = {}

    def holding(self, events: Iterable[Message]) -> bytes:
        encoded = b""
        for event in events:
            body = event.SerializeToString()
            encoded += (self._heads.get((type(event), len(body))) or self._head(event, body)) + body
        return encoded

    def _head(self, event: Message, body: bytes) -> bytes:
        inner = body if type(event) is TableEvent else _GAME.holding(encode_packed(event))
        head = self._field.holding(inner).removesuffix(body)
        if len(body) < _KEPT_MAX:
            self._heads[type(event), len(body)] = head
        return head


def encode_packed(message: Message) -> bytes:
    """The Any that holds a message."""
    value = message.SerializeToString()
    return _TYPE_URL.holding(type_url_of(message).encode()) + (value and _VALUE.holding(value))
