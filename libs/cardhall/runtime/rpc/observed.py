"""Middleware for every call: request ids, metrics, logs and unexpected exceptions."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import aclosing, contextmanager
from typing import Any

import structlog
from google.protobuf.message import Message

from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc.calls import REQUEST_ID_KEY, Metadata, Server, value_of
from cardhall.runtime.rpc.errors import failed, reason_name
from cardhall.runtime.rpc.methods import Method

log = structlog.get_logger()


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
