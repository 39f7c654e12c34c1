"""The interfaces of both ends of a call, whatever the transport."""

from abc import ABC
from collections.abc import AsyncGenerator, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

from google.protobuf.descriptor import ServiceDescriptor

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.runtime.rpc.methods import Method

Metadata = Sequence[tuple[str, str]]

#: The caller's network address. A transport sets it, and drops any that the caller sent.
PEER_KEY = "cardhall-peer"
#: Follows a request through the logs of all services.
REQUEST_ID_KEY = "x-request-id"


class Caller(NamedTuple):
    """On whose behalf a call is made. With no role, it is nobody or the stack itself."""

    #: A player's id, or the name on an auditor's or operator's token.
    id: str = ""
    role: Role.ValueType = Role.ROLE_UNSPECIFIED
    bot: bool = False
    #: All that came with the call, for handlers that need more than the above.
    metadata: Metadata = ()
    #: A bot that signed up with the operator's bot key.
    house_bot: bool = False

    @property
    def sees_everything(self) -> bool:
        return self.role in (Role.ROLE_AUDITOR, Role.ROLE_OPERATOR)


class Channel(Protocol):
    """Takes calls. Every failure is a Refused."""

    async def unary(self, method: Method, request: Any, metadata: Metadata) -> Any: ...

    def stream(self, method: Method, request: Any, metadata: Metadata) -> AsyncGenerator[Any, None]:
        """The request is one message, or an async iterator of them if the client streams."""


@runtime_checkable
class Reconnecting(Protocol):
    """A channel that has connections, and can replace them."""

    def reconnect(self, opened_s: float) -> None:
        """A stream has gone silent, which began at this time of the event loop's clock."""


class Server(Channel, Protocol):
    """A channel that answers calls itself, and lists its services."""

    @property
    def services(self) -> Sequence[ServiceDescriptor]: ...


class Client:
    """The base of the generated clients."""

    descriptor: ClassVar[ServiceDescriptor]

    def __init__(self, channel: Channel) -> None:
        self.channel = channel


class Handlers(ABC):
    """The base of the generated handler classes."""

    descriptor: ClassVar[ServiceDescriptor]


def value_of(metadata: Metadata, key: str) -> str:
    return next((value for name, value in metadata if name == key), "")
