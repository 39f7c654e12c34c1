"""Clients and bots on an InProcessStack or a VirtualStack.

async with VirtualStack(tmp_path, VirtualWorld(1)) as stack, Players(stack) as players:
    asha = await players.person("Asha")
    await players.play("rummy-novice", bots=2, hands=3)
"""

import asyncio
from contextlib import AsyncExitStack
from random import Random

from cardhall.bots.runner import Bot
from cardhall.client import Client


class Players(AsyncExitStack):
    """Closes its clients, and stops its tasks, on the way out."""

    def __init__(self, stack):
        super().__init__()
        self._stack = stack
        self._bots = 0
        #: Every Acknowledgement that any of the clients got.
        self.acknowledged = []

    @property
    def bot_key(self):
        return (self._stack.data / "secrets" / "bot-key").read_text()

    def client(self, channel=None, **options):
        """Not yet signed in."""
        options = {"on_acknowledged": self.acknowledged.append, **options}
        client = Client(channel or self._stack.channel(), self._stack.world, **options)
        self.push_async_callback(client.close)
        return client

    async def person(self, nickname="Asha", **options):
        client = self.client(**options)
        await client.sign_in(nickname)
        return client

    async def bot(self, *, strategy=None, pause_s=None, items=False, **options):
        self._bots += 1
        client = self.client(**options)
        await client.sign_in(f"Bot {self._bots}", bot=True, bot_key=self.bot_key)
        return self.autopilot(client, strategy=strategy, pause_s=pause_s, items=items)

    def autopilot(self, client, **options):
        """A Bot that plays for any signed-in client."""
        return Bot(client, Random(self._stack.world.random_bytes(8)), **options)

    async def play(self, room, *, bots, hands=1, **options):
        """New bots each play so many hands, and leave. Returns them."""
        party = [await self.bot(**options) for _ in range(bots)]
        await asyncio.gather(*(bot.play_hands(room, hands) for bot in party))
        return party

    def background(self, work):
        """Starts a task. If it has failed by the end, so does the test."""
        task = asyncio.create_task(work)
        self.push_async_callback(_stop, task)
        return task


async def _stop(task):
    task.cancel()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()
