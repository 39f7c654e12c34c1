"""PlayService: sees clients' streams in and out."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from cardhall.api.gateway.v1 import play_pb2 as pb
from cardhall.api.gateway.v1.play_rpc import PlayHandlers
from cardhall.api.table.v1.play_pb2 import Frame
from cardhall.gateway.auth.authentication import Authenticator, expired
from cardhall.gateway.metrics import Metrics
from cardhall.gateway.nicknames import Nicknames
from cardhall.gateway.play.client_stream import ClientStream
from cardhall.gateway.play.router import PlayRouter
from cardhall.gateway.play.validation import RequestValidator, check_watch, stopping
from cardhall.gateway.settings import Settings
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.world import World

KEEP_ALIVE_S = 15
SEND_TIMEOUT_S = 8
_DRAIN_S = 1


class PlayService(PlayHandlers):
    def __init__(
        self,
        world: World,
        settings: Settings,
        authenticator: Authenticator,
        switchboard: PlayRouter,
        nicknames: Nicknames,
        intake: RequestValidator,
        metrics: Metrics,
    ) -> None:
        self._world = world
        self._settings = settings
        self._authenticator = authenticator
        self._switchboard = switchboard
        self._nicknames = nicknames
        self._metrics = metrics
        self._intake = intake
        self._streams: dict[str, list[ClientStream]] = {}
        metrics.accounts_online.set_function(lambda: len(self._streams))

    async def play(
        self, request: AsyncIterator[pb.PlayRequest], caller: rpc.Caller
    ) -> AsyncGenerator[pb.PlayResponse, None]:
        with self._stream(caller) as visitor:
            if isinstance(request, rpc.Duplex):
                visitor.duplex = request
                request.take_early(partial(self._intake.take_command, visitor))
            # Not in a TaskGroup, which would cancel whoever holds this generator at a yield.
            listener = asyncio.create_task(self._listen(visitor, request))
            try:
                while response := await visitor.take():
                    await self._nicknames.fill(response)
                    yield response
            finally:
                listener.cancel()

    async def send(self, request: pb.SendRequest, caller: rpc.Caller) -> pb.SendResponse:
        self._intake.refuse_if_draining()
        visitor = self._switchboard.enter(self._authenticator.identity_of(caller))
        visitor.done_sending = True
        try:
            self._intake.command(visitor, request.command)
            with suppress(TimeoutError):
                async with asyncio.timeout(SEND_TIMEOUT_S):
                    while response := await visitor.take():
                        for answer in response.frame.answers:
                            if answer.HasField("refusal"):
                                raise Refused.from_proto(answer.refusal)
                            return pb.SendResponse(cursor=answer.cursor)
        finally:
            self._switchboard.leave(visitor)
        raise rpc.unavailable("the table")

    async def watch(
        self, request: pb.WatchRequest, caller: rpc.Caller
    ) -> AsyncGenerator[pb.WatchResponse, None]:
        check_watch(request.watch)
        with self._stream(caller) as visitor:
            self._switchboard.watch(visitor, request.watch)
            while response := await visitor.take():
                ends = [Refused.from_proto(ended.refusal) for ended in response.frame.ended]
                del response.frame.ended[:]
                if response.frame.updates or not ends:
                    await self._nicknames.fill(response)
                    yield pb.WatchResponse(frame=response.frame)
                if ends:
                    raise ends[0]

    async def check_again(self, player_id: str) -> None:
        """Ends the streams that a ban, a sign-out or an erasure has made void."""
        for visitor in list(self._streams.get(player_id, ())):
            try:
                await self._authenticator.check_session(visitor.identity)
            except Refused as refused:
                if refused.uncertain:
                    raise
                self._switchboard.cut(visitor, refused)

    async def tend_streams(self) -> None:
        """One round a second for all streams costs less than a timer for each frame."""
        while True:
            await asyncio.sleep(1)
            now_ms = self._world.now_ms()
            for visitors in self._streams.values():
                for visitor in visitors:
                    visitor.quiet_s += 1
                    if visitor.identity.expires_at_ms <= now_ms:
                        self._switchboard.cut(visitor, expired())
                    elif visitor.quiet_s >= KEEP_ALIVE_S:
                        self._switchboard.tell(visitor, Frame())

    async def drain(self) -> None:
        self._intake.draining = True
        visitors = self._switchboard.visitors
        with suppress(TimeoutError):
            async with asyncio.timeout(_DRAIN_S):
                while True:
                    await asyncio.sleep(0.02)  # also lets the last answers out
                    if not any(visitor.unanswered for visitor in visitors.values()):
                        break
        for visitor in list(visitors.values()):
            self._switchboard.cut(visitor, stopping())

    @contextmanager
    def _stream(self, caller: rpc.Caller) -> Iterator[ClientStream]:
        self._intake.refuse_if_draining()
        identity = self._authenticator.identity_of(caller)
        streams_max = self._settings.streams_per_account
        if len(self._streams.get(identity.limit_key, ())) >= streams_max:
            message = f"An account may have {streams_max} streams open. Close one first."
            raise Refused(Reason.REASON_LIMIT_REACHED, message)
        visitor = self._switchboard.enter(identity)
        streams = self._streams.setdefault(identity.limit_key, [])
        streams.append(visitor)
        self._metrics.streams.inc()
        try:
            self._switchboard.tell(visitor, Frame())
            yield visitor
        finally:
            self._switchboard.leave(visitor)
            self._metrics.streams.dec()
            streams.remove(visitor)
            if not streams:
                del self._streams[identity.limit_key]

    async def _listen(self, visitor: ClientStream, requests: AsyncIterator[pb.PlayRequest]) -> None:
        try:
            async for request in requests:
                if visitor.fault:
                    return
                match request.WhichOneof("kind"):
                    case "command":
                        self._intake.command(visitor, request.command)
                    case "watch":
                        self._intake.watch(visitor, request.watch)
                    case "unwatch":
                        self._switchboard.unwatch(visitor, request.unwatch)
                    case "access_token":
                        await self._renew(visitor, request.access_token)
                    case _:
                        message = "Set one of command, watch, unwatch and access_token."
                        refused = Refused(Reason.REASON_INVALID_REQUEST, message)
                        self._switchboard.refuse_command(visitor, "", "", refused)
        except Refused as refused:
            self._switchboard.cut(visitor, refused)
        except Exception as fault:
            self._switchboard.leave(visitor)
            visitor.fail(fault)
        visitor.done_sending = True
        visitor.wake()

    async def _renew(self, visitor: ClientStream, token: str) -> None:
        identity = await self._authenticator.check_token(token)
        if (identity.subject, identity.role) != (visitor.identity.subject, visitor.identity.role):
            message = "That token is another account's. Open a new stream for it."
            raise Refused(Reason.REASON_FORBIDDEN, message)
        visitor.identity = identity
