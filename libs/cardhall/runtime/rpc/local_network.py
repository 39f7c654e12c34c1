"""Calls within one process. As on a network, messages are copied and a callee can die alone."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine
from contextlib import aclosing
from contextvars import Context
from typing import Any, TypeVar

from cardhall.runtime import rpc

T = TypeVar("T")

_STREAM_WINDOW = 16


class Node:
    """One service's tasks. Stopping it cancels them all, as the end of a process would."""

    def __init__(self, context: Context) -> None:
        self.server: rpc.Server | None = None
        self._context = context
        self._tasks: dict[asyncio.Task[Any], None] = {}

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work, context=self._context.copy())
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop)
        return task

    async def stop(self) -> None:
        self.server = None
        while tasks := list(self._tasks):
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


class LocalChannel:
    """A channel to the first running node among some addresses."""

    def __init__(self, nodes: dict[str, Node], address: str) -> None:
        self._nodes = nodes
        self._address = address

    async def unary(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        node, server = self._reach()
        call = node.spawn(server.unary(method, _copy(request), _with_peer(metadata)))
        try:
            await asyncio.wait([call])
        finally:
            call.cancel()
            call.add_done_callback(_forget)
        if call.cancelled():
            raise rpc.unavailable("the server")
        return _copy(call.result())

    async def stream(
        self, method: rpc.Method, request: Any, metadata: rpc.Metadata
    ) -> AsyncGenerator[Any, None]:
        node, server = self._reach()
        sent = _copy_each(request) if method.client_streaming else _copy(request)
        arrived: asyncio.Queue[Any] = asyncio.Queue()
        window = asyncio.Semaphore(_STREAM_WINDOW)

        async def serve() -> None:
            async with aclosing(server.stream(method, sent, _with_peer(metadata))) as responses:
                async for response in responses:
                    await window.acquire()
                    arrived.put_nowait(_copy(response))

        call = node.spawn(serve())
        call.add_done_callback(_forget)
        call.add_done_callback(lambda _: arrived.put_nowait(None))
        try:
            while (response := await arrived.get()) is not None:
                window.release()
                yield response
        finally:
            call.cancel()
        if call.cancelled():
            raise rpc.unavailable("the server")
        call.result()

    def _reach(self) -> tuple[Node, rpc.Server]:
        for address in self._address.split(","):
            if (node := self._nodes.get(address)) and node.server:
                return node, node.server
        raise rpc.unavailable("the server")


def _copy(message: Any) -> Any:
    return type(message).FromString(message.SerializeToString())


async def _copy_each(messages: AsyncIterator[Any]) -> AsyncIterator[Any]:
    async for message in messages:
        yield _copy(message)


def _with_peer(metadata: rpc.Metadata) -> rpc.Metadata:
    return (*(pair for pair in metadata if pair[0] != rpc.PEER_KEY), (rpc.PEER_KEY, "127.0.0.1"))


def _forget(call: asyncio.Task[Any]) -> None:
    """The failure of a call whose caller has gone is nobody's to hear of."""
    if not call.cancelled():
        call.exception()
