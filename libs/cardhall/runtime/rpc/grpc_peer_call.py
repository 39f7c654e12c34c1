"""One gRPC call at the service that makes it."""

from base64 import b64decode
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import structlog
from google.protobuf.message import DecodeError

from cardhall.refusals import Refused
from cardhall.runtime import rpc
from cardhall.runtime.http2 import headers
from cardhall.runtime.http2.client import ClientConnection
from cardhall.runtime.http2.frames import ErrorCode
from cardhall.runtime.rpc.grpc_messages import MessageStream
from cardhall.runtime.rpc.grpc_status import DETAILS_KEY, RESPONSE_BYTES_MAX, refusal_of

log = structlog.get_logger()


class NoAnswer(Exception):
    """The server could not be reached, or was lost before it gave a status."""


class PeerCall(MessageStream):
    pseudo_headers = headers.RESPONSE
    noun = "response"

    def __init__(self, connection: ClientConnection, method: rpc.Method, address: str) -> None:
        super().__init__(connection, connection.next_stream_id(), RESPONSE_BYTES_MAX)
        self._response_type = method.response_type
        self._address = address

    def send_last(self, request: Any) -> None:
        self.send(request.SerializeToString())
        self.end()

    async def send_all(self, requests: AsyncIterator[Any]) -> None:
        try:
            async for request in requests:
                if self.closed:
                    return
                self.send(request.SerializeToString())
                if self.unsent:
                    await self.flushed()
            self.end()
        except Exception:
            log.exception("a call's requests failed")
            self.reset(ErrorCode.CANCEL)

    async def response(self) -> Any:
        """The next one, or None after the last of a call that went well."""
        if self.headers and self.headers.named[":status"] != "200":
            raise NoAnswer
        raw = await self.read()
        if raw is None:
            return self._check_status()
        try:
            return self._response_type.FromString(raw)
        except DecodeError:
            raise NoAnswer from None

    def changed(self) -> None:
        super().changed()
        if self.headers and self.headers.named[":status"] != "200":
            self.reset(ErrorCode.CANCEL)  # a proxy's page of excuses holds no messages

    def _check_status(self) -> None:
        last = self.trailers or self.headers
        named = last.named if last and self.peer_done and not self.cut_short else {}
        if named.get("grpc-status") == "0":
            return
        refused: Refused | None = None
        with suppress(KeyError, ValueError):
            code, message = int(named["grpc-status"]), unquote(named.get("grpc-message", ""))
            details = b64decode(named.get(DETAILS_KEY, "") + "==")
            refused = refusal_of(code, message, details, self._address)
        raise refused or NoAnswer
