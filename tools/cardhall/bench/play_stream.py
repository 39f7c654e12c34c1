"""A player's Play stream, on a connection of its own.

It uses grpc.aio directly and leaves messages encoded, since the load generator must cost less than
the stack that it measures.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import grpc

from cardhall.api.gateway.v1.play_rpc import PlayClient
from cardhall.runtime import rpc
from cardhall.runtime.rpc.grpc_client import open_channel

_PLAY = rpc.method_of(PlayClient.descriptor, "Play")
#: A player's messages never fill the default window, so the pings that would size it are waste.
_NO_WINDOW_PROBES = ("grpc.http2.bdp_probe", 0)


class PlayStream:
    """One call of Play. Requests wait in a queue, as grpc.aio allows one write at a time."""

    def __init__(self, address: str, tls: grpc.ChannelCredentials | None, token: str) -> None:
        self._address, self._tls, self._token = address, tls, token
        self._requests: asyncio.Queue[bytes] = asyncio.Queue()

    def send(self, request: bytes) -> None:
        self._requests.put_nowait(request)

    async def run(self, on_response: Callable[[bytes], None]) -> grpc.StatusCode:
        """Connects, and returns how the call ended."""
        async with open_channel(self._address, self._tls, _NO_WINDOW_PROBES) as channel:
            bearer = ("authorization", f"Bearer {self._token}")
            call: Any = channel.stream_stream(_PLAY.path)(metadata=(bearer,))
            writing = asyncio.create_task(self._write(call))
            try:
                while isinstance(response := await call.read(), bytes):
                    on_response(response)
            except grpc.aio.AioRpcError as error:
                return error.code()
            finally:
                writing.cancel()
        return grpc.StatusCode.OK

    async def _write(self, call: Any) -> None:
        with suppress(grpc.aio.AioRpcError, asyncio.InvalidStateError):  # the reader hears of it
            while True:
                await call.write(await self._requests.get())
