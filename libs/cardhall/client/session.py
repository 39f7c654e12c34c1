"""Token refresh, and the channel that authenticates calls."""

import asyncio
import math
from collections.abc import AsyncGenerator
from contextlib import aclosing
from copy import copy
from typing import Any

from cardhall.api.common.v1.common_pb2 import ACCESS_ANYONE
from cardhall.api.gateway.v1.account_pb2 import RefreshRequest, Session
from cardhall.api.gateway.v1.account_rpc import AccountClient
from cardhall.client.retries import RetryPolicy, is_transient
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.world import World

_REFRESH_AT_SHARE_OF_LIFE = 0.75


def bearer(token: str) -> rpc.Metadata:
    return (("authorization", f"Bearer {token}"),) if token else ()


class Tokens:
    """Refreshes the access token. It goes by the token's lifetime, not this device's date."""

    def __init__(self, channel: rpc.Channel, access_token: str) -> None:
        self.session = Session(access_token=access_token)
        #: By the loop's clock.
        self.refresh_at_s = math.inf
        self._accounts = AccountClient(channel)
        self._refreshing = asyncio.Lock()

    def adopt(self, session: Session) -> None:
        self.session = session
        self.refresh_at_s = math.inf
        if session.refresh_token:
            life_s = (session.expires_at_ms - session.server_time_ms) / 1000
            self.refresh_at_s = _now_s() + life_s * _REFRESH_AT_SHARE_OF_LIFE

    async def current(self) -> str:
        if _now_s() >= self.refresh_at_s:
            try:
                await self._refresh(self.session.access_token)
            except Refused as refused:
                if not is_transient(refused):  # otherwise the old token may do for a while yet
                    raise
        return self.session.access_token

    async def replace_if_expired(self, token: str, refused: Refused) -> bool:
        """A device that slept, or a server whose clock jumped, ends a token before its time."""
        if refused.reason != Reason.REASON_TOKEN_EXPIRED or not self.session.refresh_token:
            return False
        await self._refresh(token)
        return True

    async def _refresh(self, old_token: str) -> None:
        async with self._refreshing:
            if self.session.access_token == old_token:
                request = RefreshRequest(refresh_token=self.session.refresh_token)
                self.adopt((await self._accounts.refresh(request)).session)


class AuthenticatedChannel:
    """Adds the bearer token and a request id for idempotency to each call, and retries it."""

    def __init__(
        self, channel: rpc.Channel, tokens: Tokens, retries: RetryPolicy, world: World
    ) -> None:
        self._channel = channel
        self._tokens = tokens
        self._retries = retries
        self._world = world

    async def unary(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        if getattr(request, "request_id", None) == "":
            request = copy(request)
            request.request_id = self._world.new_id("r")
        return await self._retries.retry(lambda: self._attempt(method, request, metadata))

    async def stream(
        self, method: rpc.Method, request: Any, metadata: rpc.Metadata
    ) -> AsyncGenerator[Any, None]:
        signed = (*metadata, *bearer(await self._tokens.current()))
        async with aclosing(self._channel.stream(method, request, signed)) as responses:
            async for response in responses:
                yield response

    async def _attempt(self, method: rpc.Method, request: Any, metadata: rpc.Metadata) -> Any:
        token = "" if method.access == ACCESS_ANYONE else await self._tokens.current()
        try:
            return await self._channel.unary(method, request, (*metadata, *bearer(token)))
        except Refused as refused:
            if not (token and await self._tokens.replace_if_expired(token, refused)):
                raise
        token = self._tokens.session.access_token
        return await self._channel.unary(method, request, (*metadata, *bearer(token)))


def _now_s() -> float:
    return asyncio.get_running_loop().time()
