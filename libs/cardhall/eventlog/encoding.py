"""Builds protobuf messages from parts that are already encoded.

Encoded messages merge when they are joined. So a part that many viewers get is encoded once, and
putting it into a message costs a few bytes in front of it, where a message object would copy it.
"""

from collections.abc import Callable

from google.protobuf.message import Message

_VARINT, _SIZED = 0, 2
_SIZES_KEPT_MAX = 2_048


def sized_field(kind: type[Message], name: str) -> Callable[[bytes], bytes]:
    """Makes a `kind` with only this field set, from an encoded message, UTF-8 text or bytes.

    Joining several makes a repeated field.
    """
    tag = _tag(kind, name, _SIZED)
    heads: dict[int, bytes] = {}

    def holding(value: bytes) -> bytes:
        try:
            return heads[len(value)] + value
        except KeyError:
            head = tag + _varint(len(value))
            if len(value) < _SIZES_KEPT_MAX:
                heads[len(value)] = head
            return head + value

    return holding


def number_field(kind: type[Message], name: str) -> Callable[[int], bytes]:
    """The same for an int32, int64, uint64 or bool that is not negative."""
    tag = _tag(kind, name, _VARINT)
    return lambda value: tag + _varint(value)


def _tag(kind: type[Message], name: str, wire_type: int) -> bytes:
    return _varint(kind.DESCRIPTOR.fields_by_name[name].number << 3 | wire_type)


def _varint(number: int) -> bytes:
    encoded = []
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)
