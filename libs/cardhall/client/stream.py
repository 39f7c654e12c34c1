"""The play stream: one for all of a client's tables, opened again whenever it breaks."""

import asyncio
import math
from collections.abc import AsyncIterator, Coroutine
from contextlib import aclosing, suppress
from typing import Any, Protocol

from cardhall.api.gateway.v1.play_pb2 import PlayRequest
from cardhall.api.gateway.v1.play_rpc import PlayClient
from cardhall.api.table.v1.play_pb2 import Answer, Command, Frame, Update, Watch
from cardhall.client.retries import ATTEMPT_TIMEOUT_S, Backoff, Patience, will_pass
from cardhall.client.session import Tokens, bearer
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.world import World

#: The gateway sends something every 15 seconds.
_SILENCE_MAX_S = 35
_RENEWAL_RETRY_S = 1


class Follower(Protocol):
    """Where one table's updates go."""

    cursor: str

    def take(self, update: Update) -> None: ...

    def fall_behind(self) -> None:
        """The watch broke, so the latest update may be out of date."""

    def end(self, error: Exception | None = None) -> None: ...


class PlayStream:
    def __init__(
        self, channel: rpc.Channel, tokens: Tokens, patience: Patience, world: World
    ) -> None:
        self._play = PlayClient(channel)
        self._tokens = tokens
        self._patience = patience
        self._world = world
        self._followers: dict[str, Follower] = {}
        self._watch_backoff = Backoff(world)
        self._answers: dict[str, asyncio.Future[Answer | Refused]] = {}
        #: What the present connection has yet to send. None while there is no connection.
        self._outbox: asyncio.Queue[PlayRequest | None] | None = None
        self._resumed = asyncio.Event()
        self._running = False
        self._tasks: dict[asyncio.Task[None], None] = {}
        self._server_ahead_ms = 0

    def server_time_ms(self) -> int:
        return self._world.now_ms() + self._server_ahead_ms

    def follow(self, table_id: str, follower: Follower) -> None:
        if earlier := self._followers.get(table_id):
            earlier.end()
        self._followers[table_id] = follower
        self._watch(table_id, follower)
        if not self._running:
            self._running = True
            self.spawn(self._stay_connected())

    def unfollow(self, table_id: str) -> None:
        del self._followers[table_id]
        self._put(PlayRequest(unwatch=table_id))

    async def send(self, command: Command) -> Answer:
        """The table's final answer, which may be a refusal."""
        if not self._running:
            message = "The client is no longer connected to this table. Call rejoin."
            raise Refused(Reason.REASON_INVALID_REQUEST, message)
        answer = await self._patience.retry(lambda: self._send_once(command), self._pause)
        if answer is None:
            raise rpc.unavailable("the server")
        return answer

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks[task] = None
        task.add_done_callback(self._reap)

    async def close(self) -> None:
        self._end_all(None)
        tasks = list(self._tasks)
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._running = False

    async def _pause(self, seconds: float) -> None:
        """A table that has resumed is back, so there is nothing more to wait for."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._resumed.wait()

    async def _send_once(self, command: Command) -> Answer | None:
        """None once the stream has ended for good, when an earlier attempt may have landed."""
        if not self._running:
            return None
        if self._outbox is None:
            raise rpc.unavailable("the server")
        pending = self._answers[command.request_id] = asyncio.Future[Answer | Refused]()
        try:
            self._put(PlayRequest(command=command))
            answer = await pending
        finally:
            del self._answers[command.request_id]
        if isinstance(answer, Refused):
            raise answer
        if answer.HasField("refusal") and will_pass(refused := Refused.from_proto(answer.refusal)):
            raise refused
        return answer

    async def _stay_connected(self) -> None:
        backoff = Backoff(self._world)
        try:
            while True:
                try:
                    await self._connect(backoff)
                except TimeoutError:
                    pass
                except Refused as refused:
                    if not will_pass(refused):
                        raise
                    await asyncio.sleep(refused.retry_after_ms / 1000)
                await asyncio.sleep(backoff.next_wait_s(rpc.unavailable("the server")))
        finally:
            self._running = False

    async def _connect(self, backoff: Backoff) -> None:
        async with asyncio.timeout(ATTEMPT_TIMEOUT_S):
            token = await self._tokens.current()
        try:
            await self._converse(token, backoff)
        except Refused as refused:
            async with asyncio.timeout(ATTEMPT_TIMEOUT_S):
                latest = self._tokens.session.access_token
                if not await self._tokens.replace_if_expired(latest, refused):
                    raise

    async def _converse(self, token: str, backoff: Backoff) -> None:
        clock = asyncio.get_running_loop().time
        outbox = self._outbox = asyncio.Queue()
        for table_id, follower in self._followers.items():
            self._watch(table_id, follower)
        renewal = asyncio.create_task(self._renew(token))
        try:
            async with (
                asyncio.timeout(ATTEMPT_TIMEOUT_S) as silence,
                aclosing(self._play.play(_drain(outbox), bearer(token))) as responses,
            ):
                async for response in responses:
                    silence.reschedule(clock() + _SILENCE_MAX_S)
                    if response.frame.updates:
                        backoff.reset()
                    self._take(response.frame)
        finally:
            renewal.cancel()
            outbox.put_nowait(None)
            self._outbox = None
            for follower in self._followers.values():
                follower.fall_behind()
            for request_id in self._answers:
                self._settle(request_id, rpc.unavailable("the server"))

    async def _renew(self, token: str) -> None:
        """Sends each new token down the stream. If there is none, the gateway ends the stream."""
        clock = asyncio.get_running_loop().time
        while self._tokens.refresh_at_s < math.inf:
            await asyncio.sleep(max(self._tokens.refresh_at_s - clock(), _RENEWAL_RETRY_S))
            try:
                newest = await self._patience.retry(self._tokens.current)
            except Refused:
                return
            if newest != token:
                self._put(PlayRequest(access_token=(token := newest)))

    def _take(self, frame: Frame) -> None:
        if frame.server_time_ms:
            self._server_ahead_ms = frame.server_time_ms - self._world.now_ms()
        for update in frame.updates:
            if follower := self._followers.get(update.table_id):
                self._watch_backoff.reset()
                follower.take(update)
                if update.events and update.events[0].HasField("resumed"):
                    self._resumed.set()
                    self._resumed.clear()
        for answer in frame.answers:
            self._settle(answer.request_id, answer)
        for ended in frame.ended:
            if follower := self._followers.get(ended.table_id):
                refused = Refused.from_proto(ended.refusal)
                if will_pass(refused):
                    follower.fall_behind()
                    self.spawn(self._watch_later(ended.table_id, follower, refused))
                else:
                    follower.end(refused)

    async def _watch_later(self, table_id: str, follower: Follower, refused: Refused) -> None:
        outbox = self._outbox
        await asyncio.sleep(self._watch_backoff.next_wait_s(refused))
        # A new connection has watched already, and a second watch would repeat updates.
        if self._outbox is outbox and self._followers.get(table_id) is follower:
            self._watch(table_id, follower)

    def _watch(self, table_id: str, follower: Follower) -> None:
        self._put(PlayRequest(watch=Watch(table_id=table_id, cursor=follower.cursor)))

    def _put(self, request: PlayRequest) -> None:
        if self._outbox is not None:
            self._outbox.put_nowait(request)

    def _settle(self, request_id: str, outcome: Answer | Refused) -> None:
        if (pending := self._answers.get(request_id)) and not pending.done():
            pending.set_result(outcome)

    def _reap(self, task: asyncio.Task[None]) -> None:
        """A failure in the background is raised to whoever reads the tables."""
        del self._tasks[task]
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self._end_all(error)

    def _end_all(self, error: Exception | None) -> None:
        for follower in list(self._followers.values()):
            follower.end(error)


async def _drain(outbox: asyncio.Queue[PlayRequest | None]) -> AsyncIterator[PlayRequest]:
    while (request := await outbox.get()) is not None:
        yield request
