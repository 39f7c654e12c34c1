"""A game's messages travel as google.protobuf.Any. These are quicker than Any's own methods."""

from typing import TypeVar

from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.message import DecodeError, Message

from cardhall.refusals import Reason, Refused, quoted

M = TypeVar("M", bound=Message)

_PREFIX = "type.googleapis.com/"


def type_url_of(message: Message) -> str:
    return _PREFIX + message.DESCRIPTOR.full_name


def pack(message: Message, into: Packed) -> None:
    into.type_url = type_url_of(message)
    into.value = message.SerializeToString()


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


def clone(message: M) -> M:
    """`copy.copy` would pickle it."""
    twin = type(message)()
    twin.MergeFrom(message)
    return twin
