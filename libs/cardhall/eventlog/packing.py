"""A game's messages travel as google.protobuf.Any. These are quicker than Any's own methods."""

from functools import cache, lru_cache
from typing import Any, TypeVar

from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.message import DecodeError, Message

from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.eventlog.encoding import sized_field
from cardhall.refusals import Reason, Refused, quoted

M = TypeVar("M", bound=Message)

_PREFIX = "type.googleapis.com/"
_COMMON_MOVE_BYTES_MAX = 16

_type_url, _value = sized_field(Packed, "type_url"), sized_field(Packed, "value")
_game_event = sized_field(TableEvent, "game")


def type_url_of(message: Message) -> str:
    return _PREFIX + message.DESCRIPTOR.full_name


def pack(message: Message, into: Packed) -> None:
    into.type_url = type_url_of(message)
    into.value = message.SerializeToString()


def encode_packed(message: Message) -> bytes:
    """The Any that holds a message."""
    return _naming(message.DESCRIPTOR) + _value(message.SerializeToString())


def encode_event(event: Message) -> bytes:
    """A TableEvent, or the TableEvent that holds a game's event."""
    if type(event) is TableEvent:
        return event.SerializeToString()
    return _game_event(encode_packed(event))


@cache
def _naming(kind: Any) -> bytes:
    return _type_url((_PREFIX + kind.full_name).encode())


def unpack(packed: Packed, kind: type[M]) -> M:
    name = packed.type_url.rpartition("/")[2]
    if name != kind.DESCRIPTOR.full_name:
        message = f"Expected a {kind.DESCRIPTOR.full_name}, not {quoted(name)}."
        raise Refused(Reason.REASON_INVALID_REQUEST, message)
    try:
        return kind.FromString(packed.value)
    except DecodeError:
        message = f"The bytes are not a {kind.DESCRIPTOR.full_name}."
        raise Refused(Reason.REASON_INVALID_REQUEST, message) from None


def tidy(packed: Packed, kind: type[M]) -> M:
    """Unpacks a client's message and packs it again, so that the log holds no unread bytes."""
    message = unpack(packed, kind)
    message.DiscardUnknownFields()
    pack(message, packed)
    return message


def common_move(packed: Packed, kind: Any) -> Message | None:
    """A short command that is tidy as it is, or else None. It is shared: do not change it."""
    value = packed.value
    if len(value) > _COMMON_MOVE_BYTES_MAX:
        return None
    return _if_tidy(kind, packed.type_url, value)


@lru_cache(maxsize=1_024)
def _if_tidy(kind: Any, type_url: str, value: bytes) -> Message | None:
    packed = Packed(type_url=type_url, value=value)
    message: Message = tidy(packed, kind)
    return message if (packed.type_url, packed.value) == (type_url, value) else None


def clone(message: M) -> M:
    """`copy.copy` would pickle it."""
    twin = type(message)()
    twin.MergeFrom(message)
    return twin
