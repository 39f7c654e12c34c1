"""Bots that join players who allow it, and leave when no person is left at the table."""

import asyncio
from collections import Counter
from contextlib import suppress
from itertools import cycle
from random import Random

import structlog

from cardhall.api.matchmaking.v1.lobby_pb2 import ListVacanciesRequest, Vacancy
from cardhall.api.table.v1.play_pb2 import TableView
from cardhall.bots.runner import HUMAN_PAUSE_S, Bot
from cardhall.client import Client, Refused, Table
from cardhall.runtime import rpc
from cardhall.runtime.world import World

log = structlog.get_logger()

NICKNAMES = ("Magpie", "Heron", "Lynx", "Otter", "Falcon", "Gecko", "Panda", "Ibis", "Myna", "Yak")
BOTS_MAX = 50
#: People get this long to fill a table before bots do.
WAIT_MS = 2_000

_POLL_S = 1
_PATIENCE_S = 10
_LEAVE_TIMEOUT_S = 1


async def fill_seats(
    channel: rpc.Channel,
    world: World,
    *,
    bots_max: int = BOTS_MAX,
    wait_ms: int = WAIT_MS,
    pause_s: tuple[float, float] | None = HUMAN_PAUSE_S,
) -> None:
    """Runs until it is cancelled, through any outage."""
    await _SeatFiller(channel, world, bots_max, wait_ms, pause_s).run()


class _SeatFiller:
    def __init__(
        self,
        channel: rpc.Channel,
        world: World,
        bots_max: int,
        wait_ms: int,
        pause_s: tuple[float, float] | None,
    ) -> None:
        self._channel = channel
        self._world = world
        self._bots_max = bots_max
        self._wait_ms = wait_ms
        self._pause_s = pause_s
        self._nicknames = cycle(NICKNAMES)
        #: Accounts between tables. They hold no stream, and are used before any new one is made.
        self._idle_refresh_tokens: list[str] = []
        self._busy = 0
        self._joining: Counter[str] = Counter()

    async def run(self) -> None:
        lobby_client: Client | None = None
        async with asyncio.TaskGroup() as tasks:
            while True:
                try:
                    lobby_client = lobby_client or await self._sign_in()
                    found = await lobby_client.lobby.list_vacancies(ListVacanciesRequest())
                except Refused as refused:
                    log.warning("bots cannot see the lobby", why=refused.message)
                    lobby_client = lobby_client if refused.uncertain else None
                else:
                    for vacancy in found.vacancies:
                        for _ in range(self._wanted_at(vacancy)):
                            self._busy += 1
                            self._joining[vacancy.table_id] += 1
                            tasks.create_task(self._fill_seat(vacancy.table_id))
                await asyncio.sleep(_POLL_S)

    def _wanted_at(self, vacancy: Vacancy) -> int:
        if vacancy.waited_ms < self._wait_ms or self._joining[vacancy.table_id]:
            return 0
        return min(vacancy.missing, self._bots_max - self._busy)

    async def _sign_in(self) -> Client:
        client = Client(self._channel, self._world, receipts=False, patience_s=_PATIENCE_S)
        if self._idle_refresh_tokens:
            await client.resume(self._idle_refresh_tokens.pop())
        else:
            await client.sign_in(next(self._nicknames), bot=True)
        return client

    async def _fill_seat(self, table_id: str) -> None:
        try:
            client, table = await self._join(table_id)
            async with client:
                await self._play(client, table)
            self._idle_refresh_tokens.append(client.session.refresh_token)
        except Refused as refused:
            log.info("a bot gave up a table", table_id=table_id, why=refused.message)
        except Exception:  # one table's failure must not stop the other bots
            log.exception("a bot failed", table_id=table_id)
        finally:
            self._busy -= 1

    async def _join(self, table_id: str) -> tuple[Client, Table]:
        client = None
        try:
            client = await self._sign_in()
            return client, await client.sit(table_id=table_id, allow_bots=True)
        except BaseException as error:
            if client:
                await client.close()
                if isinstance(error, Refused) and not error.uncertain:
                    self._idle_refresh_tokens.insert(0, client.session.refresh_token)
            raise
        finally:
            self._joining -= Counter([table_id])

    async def _play(self, client: Client, table: Table) -> None:
        bot = Bot(client, Random(self._world.random_bytes(16)), pause_s=self._pause_s)
        try:
            await bot.play(table, stay=_has_a_person)
        finally:
            # If the bots are being stopped, nobody should wait for their clocks to run out.
            with suppress(Refused, TimeoutError):
                async with asyncio.timeout(_LEAVE_TIMEOUT_S):
                    await table.leave()


def _has_a_person(view: TableView) -> bool:
    return any(not seating.player.bot for seating in view.seatings)
