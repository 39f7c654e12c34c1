"""Authentication between services: a shared credential, and the caller whom it vouches for."""

import hmac
from collections.abc import AsyncGenerator, Sequence
from typing import Any
from urllib.parse import quote, unquote

import structlog

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc

CREDENTIAL_KEY = "cardhall-stack"
_ID_KEY, _ROLE_KEY, _BOT_KEY = "cardhall-caller", "cardhall-role", "cardhall-bot"
_HOUSE_BOT = "house"
#: A channel's own wording, which `Credentialed` replaces to name the peer.
_NO_ANSWER = rpc.unavailable("the server").message
_NOT_OF_THE_STACK = "This service takes calls only from its own stack. Call the gateway."


def on_behalf_of(caller: rpc.Caller) -> rpc.Metadata:
    """The metadata that makes an inner service see this caller."""
    return (
        (_ID_KEY, quote(caller.id)),
        (_ROLE_KEY, str(caller.role)),
        (_BOT_KEY, _HOUSE_BOT if caller.house_bot else "1" if caller.bot else ""),
    )


def inner_server(handlers: Sequence[rpc.Handlers], credential: str) -> rpc.Server:
    async def authenticate(method: rpc.Method, metadata: rpc.Metadata) -> rpc.Caller:
        values = dict(metadata)
        if not hmac.compare_digest(values.get(CREDENTIAL_KEY, "").encode(), credential.encode()):
            raise Refused(Reason.REASON_UNAUTHENTICATED, _NOT_OF_THE_STACK)
        role = Role.ValueType(int(values.get(_ROLE_KEY, 0)))
        caller_id = unquote(values.get(_ID_KEY, ""))
        bot = values.get(_BOT_KEY)
        return rpc.Caller(caller_id, role, bool(bot), metadata, house_bot=bot == _HOUSE_BOT)

    return rpc.Router(handlers, authenticate)


class Credentialed:
    """A channel that adds the credential and the current request id to every call."""

    def __init__(self, channel: rpc.Channel, credential: str, peer: str = "the server") -> None:
        self._channel = channel
        self._peer = peer
        self._credential = credential

    async def unary(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        try:
            return await self._channel.unary(method, request, self._signed(metadata))
        except Refused as refused:
            if refused.message == _NO_ANSWER:
                raise rpc.unavailable(self._peer) from None
            if refused.message == _NOT_OF_THE_STACK:
                # Passed on as it is, it would make a client throw away a guest's only token.
                message = f"Cannot use {self._peer} just now: it has another stack-credential."
                raise Refused(Reason.REASON_UNAVAILABLE, message) from None
            raise

    def stream(
        self, method: rpc.Method, request: Any, metadata: rpc.Metadata
    ) -> AsyncGenerator[Any, None]:
        return self._channel.stream(method, request, self._signed(metadata))

    def _signed(self, metadata: rpc.Metadata) -> rpc.Metadata:
        request_id = structlog.contextvars.get_contextvars().get("request_id", "")
        return (
            *metadata,
            (CREDENTIAL_KEY, self._credential),
            (rpc.REQUEST_ID_KEY, quote(request_id)),
        )
