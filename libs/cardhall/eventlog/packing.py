"""A game's messages inside google.protobuf.Any, with clear refusals for a client's bad ones."""

from collections.abc import Iterable
from typing import TypeVar

from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.internal.containers import RepeatedCompositeFieldContainer
from google.protobuf.message import DecodeError, Message

from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.refusals import Reason, Refused, quoted

M = TypeVar("M", bound=Message)

_PREFIX = "type.googleapis.com/"


def type_url_of(message: Message) -> str:
    return _PREFIX + message.DESCRIPTOR.full_name


def pack_all(messages: Iterable[Message], into: RepeatedCompositeFieldContainer[Packed]) -> None:
    for message in messages:
        into.add(type_url=type_url_of(message), value=message.SerializeToString())


def pack_events(
    events: Iterable[Message], into: RepeatedCompositeFieldContainer[TableEvent]
) -> None:
    """A game's own events go inside a TableEvent."""
    for event in events:
        if isinstance(event, TableEvent):
            into.append(event)
        else:
            into.add().game.Pack(event)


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


def normalize(packed: Packed, kind: type[M]) -> M:
    """Unpacks a client's message and packs it again, so that the log holds no unread bytes."""
    message = unpack(packed, kind)
    message.DiscardUnknownFields()
    packed.Pack(message)
    return message


def clone(message: M) -> M:
    """A deep copy."""
    twin = type(message)()
    twin.CopyFrom(message)
    return twin
