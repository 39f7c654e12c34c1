"""Calls between programs, whatever carries them.

Everything that takes calls is a Channel: a gRPC connection, an in-process one, and a service
itself. So one set of handlers and checks serves gRPC, browsers and the simulator alike.
"""

import asyncio
import re
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import aclosing, contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, NamedTuple, Protocol

import structlog
from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.descriptor_pb2 import MethodOptions
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from cardhall.api.common.v1 import common_pb2
from cardhall.api.common.v1.common_pb2 import Access, Role
from cardhall.refusals import Reason, Refused

log = structlog.get_logger()

Metadata = Sequence[tuple[str, str]]

#: The caller's network address. A transport sets it, and drops any that the caller sent.
PEER_KEY = "cardhall-peer"
#: Follows a request through the logs of all services.
REQUEST_ID_KEY = "x-request-id"


@dataclass(frozen=True)
class Method:
    path: str
    handler_name: str
    request_type: type[Message]
    response_type: type[Message]
    client_streaming: bool
    server_streaming: bool
    access: Access.ValueType
    read_only: bool


@cache
def method_of(service: ServiceDescriptor, name: str) -> Method:
    method = service.methods_by_name[name]
    options: Any = method.GetOptions()
    return Method(
        path=f"/{service.full_name}/{name}",
        handler_name=re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower(),
        request_type=GetMessageClass(method.input_type),
        response_type=GetMessageClass(method.output_type),
        client_streaming=method.client_streaming,
        server_streaming=method.server_streaming,
        access=options.Extensions[common_pb2.access],
        read_only=options.idempotency_level == MethodOptions.NO_SIDE_EFFECTS,
    )


def methods_of(service: ServiceDescriptor) -> list[Method]:
    return [method_of(service, method.name) for method in service.methods]


class Caller(NamedTuple):
    """On whose behalf a call is made. With no role, it is nobody or the stack itself."""

    #: A player's id, or the name on an auditor's or operator's token.
    id: str = ""
    role: Role.ValueType = Role.ROLE_UNSPECIFIED
    bot: bool = False
    #: All that came with the call, for handlers that need more than the above.
    metadata: Metadata = ()

    @property
    def sees_everything(self) -> bool:
        return self.role in (Role.ROLE_AUDITOR, Role.ROLE_OPERATOR)


class Channel(Protocol):
    """Takes calls. Every failure is a Refused."""

    async def unary(self, method: Method, request: Any, metadata: Metadata) -> Any: ...

    def stream(self, method: Method, request: Any, metadata: Metadata) -> AsyncGenerator[Any, None]:
        """The request is one message, or an async iterator of them if the client streams."""


class Server(Channel, Protocol):
    @property
    def services(self) -> Sequence[ServiceDescriptor]: ...


class Duplex(AsyncIterator[Any]):
    """The requests of a two-way call, from a transport that has two short cuts for busy streams.

    Each spares a message the waking of a task. A handler must work without them.
    """

    @abstractmethod
    def take_early(self, take: Callable[[Any], bool]) -> None:
        """A request that comes while the iterator is awaited is first offered to `take`.

        If that returns False, the iterator gives the request. If it raises, so does the iterator.
        """

    @abstractmethod
    def send_now(self, response: bytes) -> bool:
        """Sends an encoded response after those yielded so far, unless the client is behind."""


class Client:
    """The base of the generated clients."""

    descriptor: ClassVar[ServiceDescriptor]

    def __init__(self, channel: Channel) -> None:
        self.channel = channel


class Handlers(ABC):
    """The base of the generated handler classes."""

    descriptor: ClassVar[ServiceDescriptor]


Authenticate = Callable[[Method, Metadata], Awaitable[Caller]]


class Router:
    """Serves handlers to the callers that `authenticate` lets through."""

    def __init__(self, handlers: Sequence[Handlers], authenticate: Authenticate) -> None:
        self.services = [group.descriptor for group in handlers]
        self._authenticate = authenticate
        self._handlers = {
            method.path: getattr(group, method.handler_name)
            for group in handlers
            for method in methods_of(group.descriptor)
        }

    async def unary(self, method: Method, request: Any, metadata: Metadata) -> Any:
        handler = self._handler(method)
        return await handler(request, await self._authenticate(method, metadata))

    async def stream(
        self, method: Method, request: Any, metadata: Metadata
    ) -> AsyncGenerator[Any, None]:
        handler = self._handler(method)
        caller = await self._authenticate(method, metadata)
        async with aclosing(handler(request, caller)) as responses:
            async for response in responses:
                yield response

    def _handler(self, method: Method) -> Any:
        if method.path not in self._handlers:
            raise Refused(Reason.REASON_NOT_FOUND, f"This server has no method {method.path}.")
        return self._handlers[method.path]


class Observed:
    """Counts, times and logs a server's calls, and turns its faults into refusals."""

    def __init__(
        self,
        server: Server,
        observe: Callable[[Method, str, float], None],
        new_request_id: Callable[[], str],
    ) -> None:
        self.services = server.services
        self._server = server
        self._observe = observe
        self._new_request_id = new_request_id

    async def unary(self, method: Method, request: Any, metadata: Metadata) -> Any:
        request_id = (
            getattr(request, "request_id", "")
            or value_of(metadata, REQUEST_ID_KEY)
            or self._new_request_id()
        )
        with (
            structlog.contextvars.bound_contextvars(request_id=request_id[:64]),
            self._call(method),
        ):
            _refuse_nul(request)
            return await self._server.unary(method, request, metadata)

    async def stream(
        self, method: Method, request: Any, metadata: Metadata
    ) -> AsyncGenerator[Any, None]:
        with self._call(method):
            async with aclosing(self._server.stream(method, request, metadata)) as responses:
                async for response in responses:
                    yield response

    @contextmanager
    def _call(self, method: Method) -> Iterator[None]:
        clock = asyncio.get_running_loop().time
        started, reason = clock(), "OK"
        try:
            yield
        except Refused as refused:
            reason = reason_name(refused.reason)
            raise
        except Exception as fault:
            reason = "INTERNAL"
            log.exception("a handler failed", method=method.path)
            raise failed() from fault
        finally:
            self._observe(method, reason, clock() - started)
            log.debug("call", method=method.path, reason=reason)


def _refuse_nul(request: Message) -> None:
    """PostgreSQL cannot hold or compare text with a NUL, and no field has a use for one."""
    for field, value in request.ListFields():
        for item in value if field.is_repeated else (value,):  # type: ignore[attr-defined, unused-ignore]
            if isinstance(item, Message):
                _refuse_nul(item)
            elif isinstance(item, str) and "\0" in item:
                message = f"The {field.name} holds a control character (NUL). Remove it."
                raise Refused(Reason.REASON_INVALID_REQUEST, message)


def reason_name(reason: Reason.ValueType) -> str:
    return Reason.Name(reason).removeprefix("REASON_")


def value_of(metadata: Metadata, key: str) -> str:
    return next((value for name, value in metadata if name == key), "")


def failed() -> Refused:
    message = "The server failed. Try again, and tell its operator if this goes on."
    return Refused(Reason.REASON_INTERNAL, message)


def too_large(bytes_max: int, what: str = "request") -> Refused:
    message = f"The {what} is too large. Keep it within {bytes_max:,} bytes."
    return Refused(Reason.REASON_LIMIT_REACHED, message)


def unavailable(what: str) -> Refused:
    return Refused(Reason.REASON_UNAVAILABLE, f"Cannot reach {what} just now. Try again shortly.")


async def take_all(
    stream: AsyncGenerator[Any, None], take: Callable[[Any], Awaitable[None]]
) -> None:
    """Closes the stream however it ends."""
    async with aclosing(stream):
        async for message in stream:
            await take(message)
