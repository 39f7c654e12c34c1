"""One Play stream on its own connection.

grpc.aio spends more on a message than the server does, so a load generator built on it would
measure itself. This uses the services' own HTTP/2, and hands messages on as they come.
"""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from cardhall.refusals import Refused
from cardhall.runtime.http2 import headers
from cardhall.runtime.http2.client import ClientConnection
from cardhall.runtime.rpc.grpc_messages import MessageStream, request_block
from cardhall.runtime.rpc.grpc_status import RESPONSE_BYTES_MAX

_PATH = "/cardhall.api.gateway.v1.PlayService/Play"


class _Play(MessageStream):
    pseudo_headers = headers.RESPONSE
    noun = "response"


class Wire(ClientConnection):
    def __init__(
        self,
        address: str,
        token: str,
        on_message: Callable[[bytes], None],
        on_end: Callable[[], None],
    ) -> None:
        super().__init__()
        self._address, self._token = address, token
        self._on_message, self._on_end = on_message, on_end
        self._play = _Play(self, self.next_stream_id(), RESPONSE_BYTES_MAX)
        self._play.shortcut = self._take
        self.send = self._play.send

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        scheme = "https" if transport.get_extra_info("sslcontext") else "http"
        bearer = headers.encode([("authorization", f"Bearer {self._token}")])
        self._play.send_headers(request_block(scheme, self._address, _PATH) + bearer)
        self._reading = asyncio.create_task(self._read())

    def _take(self, message: bytes) -> bool:
        self._on_message(message)
        return True

    async def _read(self) -> None:
        try:
            with suppress(Refused):  # what came is no gRPC
                while (message := await self._play.read()) is not None:
                    self._on_message(message)
        finally:
            self.abort()
            self._on_end()
