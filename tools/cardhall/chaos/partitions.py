"""Network partitions between a cluster's processes, and clients that go silent."""

import asyncio
from collections.abc import Callable
from itertools import product
from random import Random

from cardhall.chaos.bot_load import BotLoad
from cardhall.chaos.faults import FaultCounts, until_ready
from cardhall.chaos.final_checks import Absence
from cardhall.chaos.proxies import CLIENTS, ProxyNetwork
from cardhall.runtime.world import World
from cardhall.stack.plan import LocalStack

POSTGRES = "postgres"
#: The caller of the first bot's connections, which it shares with no other bot.
LONE_CLIENT = "lone-client"

#: Longer than a turn, so that a player who is left stranded is timed out.
_PAST_A_TURN_S = 19
#: On both sides of the few seconds after which a silent peer is given up.
_BRIEF_S = (2.0, 8.0)
#: The longest that a client takes to try again, and to catch up, once it has a network.
_RETURN_S = 15


class PartitionFaults:
    """Injects one partition at a time. Each kind comes once before any comes again."""

    def __init__(
        self,
        stack: LocalStack,
        network: ProxyNetwork,
        load: BotLoad,
        fault_counts: FaultCounts,
        seed: int,
        say: Callable[[str], None],
    ) -> None:
        self._stack = stack
        self._network = network
        self._load = load
        self._counts = fault_counts
        self._say = say
        self._random = Random(seed)
        self._gateways, self._tables = (
            [name for name, endpoint in stack.endpoints.items() if endpoint.service == service]
            for service in ("gateway", "table")
        )
        self._round = 0
        self._kinds = [
            self._cut_gateway_off,
            self._cut_table_from_database,
            self._cut_any_pair,
            self._cut_clients_from_gateway,
            self._cut_gateway_from_one_table,
            self._change_clients_network,
            self._cut_table_from_table,
            self._cut_any_pair,
            self._isolate_process,
        ]
        #: When a player had no network at all, so that the table may move for them.
        self.absences: list[Absence] = []

    async def inject(self) -> None:
        self._network.bytes_sent.clear()
        await self._load.wait_for_commands()
        self._round, step = divmod(self._counts.partitions, len(self._kinds))
        async with asyncio.TaskGroup() as faults:
            if step == 0:
                faults.create_task(self._silence_lone_client())
            faults.create_task(self._kinds[step]())
        self._counts.partitions += 1
        for name in self._stack.endpoints:
            await until_ready(self._stack, name)

    async def _cut_gateway_off(self) -> None:
        await self._cut([self._busiest_gateway()], self._tables, _PAST_A_TURN_S)

    async def _cut_gateway_from_one_table(self) -> None:
        await self._cut([self._busiest_gateway()], [self._random.choice(self._tables)], 10)

    async def _cut_clients_from_gateway(self) -> None:
        await self._cut([CLIENTS], [self._busiest_gateway()], _PAST_A_TURN_S)

    async def _cut_table_from_database(self) -> None:
        await self._cut([self._random.choice(self._tables)], [POSTGRES])

    async def _cut_table_from_table(self) -> None:
        await self._cut(self._tables[:1], self._tables[1:])

    async def _cut_any_pair(self) -> None:
        pairs = sorted(pair for pair in self._network.pairs if pair[0] in self._stack.endpoints)
        caller, callee = self._random.choice(pairs)
        await self._cut([caller], [callee])

    async def _isolate_process(self) -> None:
        name = self._random.choice([*self._gateways, *self._tables])
        peers = {peer for pair in self._network.pairs if name in pair for peer in pair}
        await self._cut([name], sorted(peers - {name, CLIENTS, LONE_CLIENT}))

    async def _change_clients_network(self) -> None:
        self._say("the clients changed network")
        self._network.strand(CLIENTS)
        await asyncio.sleep(_BRIEF_S[1])

    async def _silence_lone_client(self) -> None:
        world, paths = World(), list(product([LONE_CLIENT], self._gateways))
        from_ms = world.now_ms()
        self._say(f"one client is silent for {_PAST_A_TURN_S} s")
        with self._network.black_hole([*paths, *((callee, caller) for caller, callee in paths)]):
            await asyncio.sleep(_PAST_A_TURN_S)
        until_ms = world.now_ms() + _RETURN_S * 1000
        self.absences.append(Absence(self._load.clients[0].player.id, from_ms, until_ms))

    async def _cut(self, these: list[str], those: list[str], seconds: float = 0) -> None:
        """Each kind of partition goes through both ways, outward only and inward only."""
        out, back = list(product(these, those)), list(product(those, these))
        ways = [("to and from", out + back), ("to", out), ("from", back)]
        words, directions = ways[(self._round + self._counts.partitions % len(self._kinds)) % 3]
        seconds = seconds or self._random.uniform(*_BRIEF_S)
        self._say(f"{', '.join(these)}: nothing {words} {', '.join(those)} for {seconds:.1f} s")
        with self._network.black_hole(directions):
            await asyncio.sleep(seconds)

    def _busiest_gateway(self) -> str:
        """Clients stay where they failed over to, so a gateway chosen by chance may have none."""
        return max(self._gateways, key=lambda name: self._network.bytes_sent[name, CLIENTS])
