"""Faults that no call or commit triggers: kills, stalls, full disks and clock jumps."""

import asyncio
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress

from cardhall.sim.clients.operator import SimulatedOperator
from cardhall.sim.clients.players import SimulatedPlayer
from cardhall.sim.faults.bus import FaultyBus
from cardhall.sim.faults.fault_plan import FaultPlan
from cardhall.sim.hosts import ServiceHost
from cardhall.sim.model.observer import Observer

_ROUNDS_PER_S = 2
#: From a hiccup to more than the life of a token, and of a leaderboard's day.
_JUMPS_MS = (300, 5_000, 60_000, 7_200_000, 90_000_000)


class OutageInjector:
    """Injects those faults in rounds, at random intervals."""

    def __init__(
        self,
        plan: FaultPlan,
        observer: Observer,
        bus: FaultyBus,
        hosts: dict[str, ServiceHost],
        players: Sequence[SimulatedPlayer],
        operator: SimulatedOperator,
    ) -> None:
        self._plan = plan
        self._observer = observer
        self._bus = bus
        self._hosts = hosts
        self._players = players
        self._operator = operator

    async def run(self, until_s: float) -> None:
        plan = self._plan
        while (now_s := plan.trace.now_s()) < until_s:
            # The table service holds the most, so it is hit the most.
            self._fault_host(plan.random.choice([*self._hosts.values(), self._hosts["table"]]))
            self._fault_player(plan.random.choice(self._players))
            self._operator_action()
            if plan.injects("bus outage", "all services"):
                self._bus.down_until_s = now_s + plan.duration_s()
            if plan.injects("deleted snapshots", "table"):
                self._delete_snapshots()
            await asyncio.sleep(plan.random.expovariate(_ROUNDS_PER_S))
        plan.stopped = True
        plan.trace.log("the faults stop")

    def _fault_host(self, host: ServiceHost) -> None:
        plan, name = self._plan, host.name
        if plan.injects("clock forward", name):
            host.world.clock_offset_ms += plan.random.choice(_JUMPS_MS)
        elif plan.injects("clock back", name):
            host.world.clock_offset_ms -= plan.random.choice(_JUMPS_MS)
        elif plan.injects("full disk", name):
            host.disk.full_until_s = plan.trace.now_s() + plan.duration_s()
        elif not host.program.alive or host.program.held is not None:
            return
        elif plan.injects("kill", name):
            host.program.kill()
        elif plan.injects("clean stop", name):
            host.stop_cleanly()
        elif plan.injects("stall", name):
            host.program.stall(duration_s := plan.duration_s())
            self._observer.clocks.outage(name, duration_s)

    def _fault_player(self, player: SimulatedPlayer) -> None:
        plan = self._plan
        if not player.program.alive:
            return
        if plan.injects("client vanishes", player.name):
            player.program.kill()
        elif plan.injects("client stops reading", player.name):
            player.program.stall(2 * plan.duration_s())

    def _operator_action(self) -> None:
        plan, operator = self._plan, self._operator
        if in_use := self._observer.logs.unfinished():
            table_id = plan.random.choice(in_use)
            if plan.injects("closed table", table_id):
                operator.program.spawn(operator.close_table(table_id))
        if plan.injects("rebuilt leaderboards", "leaderboard"):
            operator.program.spawn(operator.rebuild_leaderboards())

    def _delete_snapshots(self) -> None:
        path = self._hosts["table"].disk.path
        # The service may be in a transaction, or not yet have made its schema.
        with (
            closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as db,
            suppress(sqlite3.OperationalError),
        ):
            db.execute("PRAGMA synchronous = OFF")
            db.execute("DELETE FROM snapshots")
