"""Calls from one service to another, over gRPC on the same HTTP/2 as the server's."""

import asyncio
import ssl
from collections.abc import AsyncGenerator
from typing import Any

import structlog

from cardhall.runtime import rpc
from cardhall.runtime.http2 import headers
from cardhall.runtime.http2.client import ClientConnection, connect
from cardhall.runtime.http2.frames import ErrorCode
from cardhall.runtime.rpc.grpc_messages import request_block
from cardhall.runtime.rpc.grpc_peer_call import NoAnswer, PeerCall
from cardhall.runtime.settings import split_address

log = structlog.get_logger()

_CONNECT_TIMEOUT_S = 5


class PeerChannel:
    """A connection to one of some addresses, moving on to the next when one fails."""

    def __init__(
        self, addresses: str, tls: ssl.SSLContext | None = None, timeout_s: float = 10
    ) -> None:
        """Several addresses have commas between them. Streams have no timeout."""
        self._peers = [_Peer(address, tls) for address in addresses.split(",")]
        self._timeout_s = timeout_s
        self._timeout = ("grpc-timeout", f"{round(timeout_s * 1000)}m")
        self._current = 0

    async def unary(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        index, call = self._current, None
        try:
            async with asyncio.timeout(self._timeout_s):
                call = await self._peers[index].call(method, (self._timeout, *metadata))
                call.send_last(request)
                response = await call.response()
                if response is None or await call.response() is not None:
                    raise NoAnswer
                return response
        except (NoAnswer, TimeoutError):
            self._move_on(index)
            raise rpc.unavailable("the server") from None
        except asyncio.CancelledError:
            self._move_on(index)  # the caller's patience ran out, so this server may be frozen
            raise
        finally:
            if call:
                call.reset(ErrorCode.CANCEL)

    async def stream(
        self, method: rpc.Method, request: Any, metadata: rpc.Metadata
    ) -> AsyncGenerator[Any, None]:
        index, call, sending = self._current, None, None
        try:
            call = await self._peers[index].call(method, metadata)
            if method.client_streaming:
                sending = asyncio.create_task(call.send_all(request))
            else:
                call.send_last(request)
            while (response := await call.response()) is not None:
                yield response
        except NoAnswer:
            self._move_on(index)
            raise rpc.unavailable("the server") from None
        finally:
            if call:
                call.reset(ErrorCode.CANCEL)
            if sending:
                sending.cancel()

    async def close(self) -> None:
        for peer in self._peers:
            await peer.close()

    def _move_on(self, failed: int) -> None:
        self._current = (failed + 1) % len(self._peers)


class _Peer:
    """One address. It is dialled when a call needs it, once for all the calls that wait."""

    def __init__(self, address: str, tls: ssl.SSLContext | None) -> None:
        self._address = address
        self._tls = tls
        #: More than one only while a server retires one, or takes no more streams on it.
        self._connections: list[ClientConnection] = []
        self._dialling: asyncio.Task[ClientConnection | None] | None = None
        self._closed = False

    async def call(self, method: rpc.Method, metadata: rpc.Metadata) -> PeerCall:
        while not (connection := next((c for c in self._connections if c.has_room), None)):
            if self._closed:
                raise NoAnswer
            if not self._dialling or self._dialling.done():
                self._dialling = asyncio.create_task(self._dial())
            await asyncio.wait([dialling := self._dialling])
            dialled = None if dialling.cancelled() else dialling.result()
            if not (dialled and dialled.open) or dialled.retiring:
                raise NoAnswer
        scheme = "https" if self._tls else "http"
        block = request_block(scheme, self._address, method.path) + headers.encode(metadata)
        call = PeerCall(connection, method, self._address)
        call.send_headers(block)
        return call

    async def close(self) -> None:
        self._closed = True
        if self._dialling:
            self._dialling.cancel()
            await asyncio.wait([self._dialling])
        for connection in self._connections:
            connection.abort()
        await asyncio.sleep(0)  # the loop closes their sockets

    async def _dial(self) -> ClientConnection | None:
        try:
            async with asyncio.timeout(_CONNECT_TIMEOUT_S):
                connection = await connect(*split_address(self._address), self._tls)
        except (OSError, ValueError) as error:
            report = log.warning if isinstance(error, ssl.SSLError) else log.debug
            report("cannot connect", to=self._address, cause=str(error) or "no answer")
            return None
        self._connections = [*(each for each in self._connections if each.open), connection]
        return connection
