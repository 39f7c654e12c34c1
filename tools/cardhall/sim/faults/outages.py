"""Faults that no call or commit triggers: kills, stalls, partitions, full disks and clock steps."""

import asyncio
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress

from cardhall.sim.clients.operator import SimulatedOperator
from cardhall.sim.clients.players import SimulatedPlayer
from cardhall.sim.faults.bus import FaultyBus
from cardhall.sim.faults.network import Network
from cardhall.sim.faults.partitions import BUS, DATABASE
from cardhall.sim.hosts import ServiceHost

_ROUNDS_PER_S = 2
#: From a hiccup to more than the life of a token, and of a leaderboard's day.
_STEPS_MS = (300, 5_000, 60_000, 7_200_000, 90_000_000)
_BRIEF_STEP_S = (0.1, 4)
#: The time that a client may take to notice a silent connection.
_REPLACES_CONNECTION_S = 6
#: Whom each service calls, besides the bus and its database.
_CALLS = {
    "gateway": ("table", "table", "table", "matchmaking", "wallet", "leaderboard"),
    "table": ("table",),
    "matchmaking": ("table", "wallet"),
    "wallet": ("table",),
    "leaderboard": ("table",),
}


class OutageInjector:
    """Injects those faults in rounds, at random intervals."""

    def __init__(
        self,
        network: Network,
        bus: FaultyBus,
        hosts: dict[str, ServiceHost],
        players: Sequence[SimulatedPlayer],
        operator: SimulatedOperator,
    ) -> None:
        self._network = network
        self._plan = network.plan
        self._observer = network.observer
        self._bus = bus
        self._hosts = hosts
        self._players = players
        self._operator = operator

    async def run(self, until_s: float) -> None:
        plan = self._plan
        # The table service holds the most, so it is hit the most.
        hosts = [*self._hosts.values(), self._hosts["table"]]
        while (now_s := plan.trace.now_s()) < until_s:
            self._fault_host(plan.random.choice(hosts))
            self._step_clock(plan.random.choice(hosts))
            self._partition(plan.random.choice(hosts))
            self._fault_gateway(plan.random.choice(self._hosts_of("gateway")))
            self._fault_player(plan.random.choice(self._players))
            self._operator_action()
            if plan.injects("bus outage", "all services"):
                self._bus.down_until_s = now_s + plan.duration_s()
            if plan.injects("deleted snapshots", "table"):
                self._delete_snapshots()
            await asyncio.sleep(plan.random.expovariate(_ROUNDS_PER_S))
        plan.stopped = True
        plan.trace.log("the faults stop")

    def _hosts_of(self, service: str) -> list[ServiceHost]:
        return [host for host in self._hosts.values() if host.service == service]

    def _fault_host(self, host: ServiceHost) -> None:
        plan, name = self._plan, host.name
        if plan.injects("full disk", name):
            host.disk.full_until_s = plan.trace.now_s() + plan.duration_s()
        elif not host.program.alive or host.program.held is not None:
            return
        elif plan.injects("kill", name):
            host.program.kill()
        elif plan.injects("clean stop", name):
            host.stop_cleanly()
        elif plan.injects("stall", name):
            self._stall(host, plan.duration_s())

    def _stall(self, host: ServiceHost, duration_s: float) -> None:
        """Its event loop stands still. gRPC's own threads go on answering pings."""
        host.program.stall(duration_s)
        self._observer.clocks.outage(host.name, duration_s)

    def _step_clock(self, host: ServiceHost) -> None:
        plan = self._plan
        for direction, sign in (("forward", 1), ("back", -1)):
            if plan.injects(f"clock {direction}", host.name):
                host.step_clock_for_good(sign * plan.random.choice(_STEPS_MS))
            elif plan.injects(f"clock briefly {direction}", host.name):
                step_ms = sign * plan.random.choice(_STEPS_MS)
                host.step_clock_briefly(step_ms, plan.random.uniform(*_BRIEF_STEP_S))

    def _partition(self, host: ServiceHost) -> None:
        """One path of this host goes silent, and its others work."""
        plan = self._plan
        peers = [each.name for peer in _CALLS[host.service] for each in self._hosts_of(peer)]
        peers = [*peers, BUS, DATABASE] if plan.remote_database else [*peers, BUS]
        self._cut(host.name, plan.random.choice([peer for peer in peers if peer != host.name]))

    def _cut(self, one: str, other: str) -> None:
        plan, partitions = self._plan, self._network.partitions
        sender, receiver = plan.random.sample((one, other), 2)
        if plan.injects("one-way partition", f"{sender} to {receiver}"):
            partitions.cut(sender, receiver, plan.silence_s())
        elif plan.injects("two-way partition", f"{one} and {other}"):
            self._isolate(one, [other], plan.silence_s())

    def _isolate(self, name: str, others: Sequence[str], duration_s: float) -> None:
        for other in others:
            self._network.partitions.cut(name, other, duration_s)
            self._network.partitions.cut(other, name, duration_s)

    def _fault_gateway(self, host: ServiceHost) -> None:
        plan, program = self._plan, host.program
        self._cut(host.name, plan.random.choice(self._hosts_of("table")).name)
        if program.alive and program.held is None and plan.injects("frozen gateway", host.name):
            # As by SIGSTOP: not even pings are answered.
            self._stall(host, duration_s := plan.silence_s())
            everyone = [*self._hosts, *(player.name for player in self._players)]
            self._isolate(host.name, everyone, duration_s)

    def _fault_player(self, player: SimulatedPlayer) -> None:
        plan, name, presence = self._plan, player.name, self._observer.presence
        gateways = [host.name for host in self._hosts_of("gateway")]
        if not player.program.alive or player.program.held is not None:
            return
        if plan.injects("client vanishes", name):
            player.program.kill()
        elif plan.injects("client vanishes silently", name):
            self._network.sever(player.program)
            player.program.kill()
        elif plan.injects("client stops reading", name):
            player.program.stall(duration_s := 2 * plan.duration_s())
            presence.absent(name, duration_s)
        elif plan.injects("client goes silent", name):
            self._isolate(name, gateways, duration_s := plan.silence_s())
            presence.absent(name, duration_s)
        elif plan.injects("client changes network", name):
            self._network.sever(player.program)
            presence.hindered(name, _REPLACES_CONNECTION_S)
        elif plan.injects("player walks away", name):
            player.walks_away_s = plan.random.uniform(1, 45)
        elif plan.injects("client loses one direction", name):
            sender, receiver = plan.random.sample((name, plan.random.choice(gateways)), 2)
            self._network.partitions.cut(sender, receiver, duration_s := plan.silence_s())
            presence.hindered(name, duration_s)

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
