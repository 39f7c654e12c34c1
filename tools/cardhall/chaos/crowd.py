"""Bots in every game, who come and go and remember each acknowledgement."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from random import Random
from typing import Self

from cardhall.api.table.v1.play_pb2 import HAND_PHASE_PLAYING
from cardhall.bots.runner import Bot, Stay
from cardhall.client import Client, Refused, Table
from cardhall.client.follower import Acknowledgement
from cardhall.gateway.settings import LOAD_TEST_LIMITS
from cardhall.runtime import rpc

#: What a stack needs for a crowd, by service.
SETTINGS: Mapping[str, Mapping[str, object]] = {
    "gateway": LOAD_TEST_LIMITS,
    "matchmaking": {"pace": "instant"},
    "wallet": {"test_store": True},
}
#: How many bots go to each room.
ROOMS = {"rummy-novice": 4, "rummy-junior": 2, "thirty-spades": 3, "trail-arcade": 2}
#: Far longer than any recovery, also on a busy machine.
STUCK_S = 90

_PAUSE_S = (0.03, 0.12)
_LOOK_S = 0.05


class Stuck(Exception):
    """Something that should have followed a fault did not."""


class _Guest(Bot):
    table: Table | None = None

    async def play(self, table: Table, stay: Stay = lambda view: True) -> None:
        self.table = table
        try:
            await super().play(table, stay)
        finally:
            self.table = None

    def hurry(self) -> None:
        self._pause_s = None


class Crowd:
    def __init__(self, *doors: rpc.Channel, rooms: Mapping[str, int] = ROOMS) -> None:
        """The bots are spread over the channels."""
        self._doors = doors
        self._rooms = [room for room, bots in rooms.items() for _ in range(bots)]
        self._guests: list[_Guest] = []
        self._visits: list[asyncio.Task[None]] = []
        self._closing = False
        self.acknowledged: list[Acknowledgement] = []
        #: When each table acknowledged, by the monotonic clock.
        self.heard_s: defaultdict[str, list[float]] = defaultdict(list)

    async def __aenter__(self) -> Self:
        for number, room in enumerate(self._rooms):
            door = self._doors[number % len(self._doors)]
            client = Client(door, receipts=False, on_acknowledged=self._note)
            await client.sign_in(f"Bot {number + 1}", bot=True)
            self._guests.append(_Guest(client, Random(), pause_s=_PAUSE_S, items="trail" in room))
        self._visits = [
            asyncio.create_task(self._come_and_go(guest, room))
            for guest, room in zip(self._guests, self._rooms, strict=True)
        ]
        return self

    async def __aexit__(self, *error: object) -> None:
        for visit in self._visits:
            visit.cancel()
        await asyncio.gather(*self._visits, return_exceptions=True)
        for client in self.clients:
            await client.close()

    @property
    def clients(self) -> list[Client]:
        return [guest.client for guest in self._guests]

    def in_play(self) -> set[str]:
        """The tables at which some bot has a hand under way, as far as it knows."""
        tables = [guest.table for guest in self._guests if guest.table and guest.table.seating]
        return {table.id for table in tables if table.view.hand.phase == HAND_PHASE_PLAYING}

    async def until(self, condition: Callable[[], object], otherwise: str) -> None:
        """Raises Stuck if that takes too long, or if a bot has failed."""
        until_s = time.monotonic() + STUCK_S
        while True:
            for visit in self._visits:
                if visit.done() and (fault := visit.exception()):
                    raise Stuck(f"a bot failed: {fault!r}") from fault
            if condition():
                return
            if time.monotonic() > until_s:
                raise Stuck(f"{otherwise} within {STUCK_S} s")
            await asyncio.sleep(_LOOK_S)

    async def plays_on(self, commands: int = 20) -> None:
        """Returns once so many more commands have been acknowledged."""
        goal = len(self.acknowledged) + commands
        await self.until(lambda: len(self.acknowledged) >= goal, "play did not go on")

    async def go_home(self) -> None:
        """Each plays the present hand out, and leaves."""
        self._closing = True
        for guest in self._guests:
            guest.hurry()
        ushering = asyncio.create_task(self._show_out())
        try:
            await self.until(
                lambda: all(visit.done() for visit in self._visits), "not every hand ended"
            )
        finally:
            ushering.cancel()

    async def _show_out(self) -> None:
        told: set[Table] = set()
        while True:
            for guest in self._guests:
                if (table := guest.table) and table not in told:
                    with suppress(Refused):
                        await table.leave(after_hand=True)
                        told.add(table)
            await asyncio.sleep(_LOOK_S)

    async def _come_and_go(self, guest: _Guest, room: str) -> None:
        """Short stays keep buy-ins and payouts in flight."""
        random = Random()
        while not self._closing:
            until_s = time.monotonic() + random.uniform(3, 12)
            await guest.play_in_room(room, self._stay_until(until_s))

    def _stay_until(self, until_s: float) -> Stay:
        return lambda view: not self._closing and time.monotonic() < until_s

    def _note(self, acknowledgement: Acknowledgement) -> None:
        self.acknowledged.append(acknowledgement)
        self.heard_s[acknowledgement.command.table_id].append(time.monotonic())
