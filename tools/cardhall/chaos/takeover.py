"""Kills and freezes a cluster's table processes, and times how soon their hands go on."""

import asyncio
import signal
import time
from collections.abc import Callable, Sequence
from itertools import pairwise

from cardhall.chaos.bot_load import STUCK_S, BotLoad, Stuck
from cardhall.chaos.faults import FaultCounts, until_ready
from cardhall.runtime.db.database import Database
from cardhall.runtime.shards import shard_of
from cardhall.stack.plan import LocalStack, Route, directly
from cardhall.table.cluster.leases import owners

_POLL_S = 0.1


def silence_ended_s(acknowledged_at_s: Sequence[float], fault_s: float) -> float:
    """How long after a fault the longest silence ended, as answers on their way prove nothing."""
    times_s = [fault_s, *(at_s for at_s in acknowledged_at_s if at_s > fault_s)]
    _, ended_s = max(pairwise(times_s), key=lambda gap: gap[1] - gap[0], default=(0, fault_s))
    return ended_s - fault_s


class TakeoverFaults:
    """Takes out the busiest table process, and times the failover of its shards."""

    def __init__(
        self,
        stack: LocalStack,
        load: BotLoad,
        fault_counts: FaultCounts,
        table_db: Database,
        say: Callable[[str], None],
        route: Route = directly,
    ) -> None:
        assert stack.supervisor
        self._stack = stack
        self._supervisor = stack.supervisor
        self._load = load
        self._counts = fault_counts
        self._db = table_db
        self._say = say
        self._names = {
            route(name, endpoint.address): name
            for name, endpoint in stack.endpoints.items()
            if endpoint.service == "table"
        }

    async def inject(self) -> None:
        """One kill and one freeze. Neither process comes back before its hands have moved."""
        await self.kill()
        await self.freeze()

    async def kill(self) -> None:
        name, tables = await self._busiest()
        fault_s = time.monotonic()
        await self._supervisor.stop([name], signal.SIGKILL)
        self._counts.kills += 1
        await self._time(f"killed {name}", name, tables, fault_s)
        self._supervisor.start(name)
        await until_ready(self._stack, name)

    async def freeze(self) -> None:
        name, tables = await self._busiest()
        self._supervisor.send(name, signal.SIGSTOP)
        self._counts.freezes += 1
        try:
            await self._time(f"froze {name}", name, tables, time.monotonic())
        finally:
            self._supervisor.send(name, signal.SIGCONT)

    async def _busiest(self) -> tuple[str, set[str]]:
        """Once every process has shards again: the one with the most hands, and their tables."""
        everyone = set(self._names)
        await self._owners_once(lambda found: found == everyone, "the shards were not shared")
        await self._load.wait_for_commands()
        await self._load.until(self._load.in_play, "no hand began")
        tables: dict[str, set[str]] = {address: set() for address in self._names}
        in_play, holders = self._load.in_play(), await owners(self._db)
        for table_id in in_play:
            tables.get(holders[shard_of(table_id)], set()).add(table_id)
        address = max(tables, key=lambda address: len(tables[address]))
        return self._names[address], tables[address]

    async def _time(self, what: str, name: str, tables: set[str], fault_s: float) -> None:
        gone, acknowledged_at_s = (
            {"", *(address for address, each in self._names.items() if each == name)},
            self._load.acknowledged_at_s,
        )
        await self._owners_once(gone.isdisjoint, f"nobody took the shards of {name}")
        moved_s = time.monotonic()

        def all_go_on() -> bool:
            playing = tables & self._load.in_play()
            return all(
                acknowledged_at_s[table] and acknowledged_at_s[table][-1] > moved_s
                for table in playing
            )

        await self._load.until(all_go_on, f"the hands of {name} did not go on")
        times_s = [silence_ended_s(acknowledged_at_s[table], fault_s) for table in tables]
        self._counts.takeovers_s.append(took_s := max([moved_s - fault_s, *times_s]))
        self._say(f"{what}: its {len(tables)} hands went on elsewhere within {took_s:.1f} s")

    async def _owners_once(self, condition: Callable[[set[str]], bool], otherwise: str) -> None:
        until_s = time.monotonic() + STUCK_S
        while not condition(set(await owners(self._db))):
            if time.monotonic() > until_s:
                raise Stuck(f"{otherwise} within {STUCK_S} s")
            await asyncio.sleep(_POLL_S)
