"""Routes each call to its handler, after authentication."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from contextlib import aclosing
from typing import Any

from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc.calls import Caller, Handlers, Metadata
from cardhall.runtime.rpc.methods import Method, methods_of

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
