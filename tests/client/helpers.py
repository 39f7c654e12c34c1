"""A stack on the virtual clock, a channel that injects faults, and shortcuts for playing."""

import asyncio
from contextlib import aclosing, asynccontextmanager

from cardhall.runtime import rpc
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from tests.support.players import Players

INSTANT = {"matchmaking": {"pace": "instant"}, "wallet": {"test_store": True}}


@asynccontextmanager
async def virtual_stack(data, seed=1, settings=INSTANT):
    async with (
        VirtualStack(data, VirtualWorld(seed), settings=settings) as stack,
        Players(stack) as players,
    ):
        yield stack, players


class FaultyChannel:
    def __init__(self, channel):
        self._channel = channel
        self.down = False
        #: Names of calls whose next reply is lost after the server has acted.
        self.lose_reply_to = []
        #: Sees each frame before the client does. If it returns true, the stream breaks instead.
        self.on_frame = lambda frame: False
        #: The stream stays open, and nothing comes.
        self.silent = False
        self.calls = []
        self.sent = []
        self.streams_opened_at_s = []

    async def unary(self, method, request, metadata):
        self.calls.append((method.handler_name, request))
        self._require_up()
        response = await self._channel.unary(method, request, metadata)
        if method.handler_name in self.lose_reply_to:
            self.lose_reply_to.remove(method.handler_name)
            await asyncio.Event().wait()
        return response

    async def stream(self, method, request, metadata):
        self.streams_opened_at_s.append(asyncio.get_running_loop().time())
        self._require_up()
        self.silent = False
        async with aclosing(self._channel.stream(method, self._tap(request), metadata)) as stream:
            async for response in stream:
                self._require_up()
                if self.on_frame(response.frame):
                    raise rpc.unavailable("the server")
                if not self.silent:
                    yield response

    def break_once(self, when):
        def on_frame(frame):
            if broke := when(frame):
                self.on_frame = lambda frame: False
            return broke

        self.on_frame = on_frame

    def commands(self, kind):
        return [request.command for request in self.sent if request.command.HasField(kind)]

    async def _tap(self, requests):
        async for request in requests:
            self.sent.append(request)
            yield request

    def _require_up(self):
        if self.down:
            raise rpc.unavailable("the server")


async def next_turn(table):
    async with aclosing(table.turns()) as turns:
        return await anext(turns)


async def lay(table, cards=1):
    """Moves in Suit Trail."""
    for _ in range(cards):
        turn = await next_turn(table)
        await turn.play(turn.legal_moves[0])


async def all_updates(table):
    return [update async for update in table.updates()]


def events_in(updates, kind):
    events = (event for update in updates for event in update.events)
    return [getattr(event, kind) for event in events if event.HasField(kind)]
