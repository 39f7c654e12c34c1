"""Faults that come by themselves and last a while."""

import asyncio
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress

from cardhall.sim.clients.operator import Operator
from cardhall.sim.clients.players import Guest
from cardhall.sim.faults.bus import FaultyBus
from cardhall.sim.faults.fault_plan import Weather
from cardhall.sim.hosts import Host
from cardhall.sim.model.observer import Witness

_GUSTS_PER_S = 2
#: From a hiccup to more than the life of a token, and of a leaderboard's day.
_JUMPS_MS = (300, 5_000, 60_000, 7_200_000, 90_000_000)


class Storm:
    def __init__(
        self,
        weather: Weather,
        witness: Witness,
        bus: FaultyBus,
        hosts: dict[str, Host],
        guests: Sequence[Guest],
        operator: Operator,
    ) -> None:
        self._weather = weather
        self._witness = witness
        self._bus = bus
        self._hosts = hosts
        self._guests = guests
        self._operator = operator

    async def blow(self, until_s: float) -> None:
        weather = self._weather
        while (now_s := weather.story.now_s()) < until_s:
            # The table service holds the most, so it is hit the most.
            self._hit(weather.random.choice([*self._hosts.values(), self._hosts["table"]]))
            self._upset(weather.random.choice(self._guests))
            self._meddle()
            if weather.strikes("bus outage", "all services"):
                self._bus.down_until_s = now_s + weather.spell_s()
            if weather.strikes("deleted snapshots", "table"):
                self._delete_snapshots()
            await asyncio.sleep(weather.random.expovariate(_GUSTS_PER_S))
        weather.calm = True
        weather.story.tell("the faults stop")

    def _hit(self, host: Host) -> None:
        weather, name = self._weather, host.name
        if weather.strikes("clock forward", name):
            host.world.clock_offset_ms += weather.random.choice(_JUMPS_MS)
        elif weather.strikes("clock back", name):
            host.world.clock_offset_ms -= weather.random.choice(_JUMPS_MS)
        elif weather.strikes("full disk", name):
            host.disk.full_until_s = weather.story.now_s() + weather.spell_s()
        elif not host.program.alive or host.program.held is not None:
            return
        elif weather.strikes("kill", name):
            host.program.kill()
        elif weather.strikes("clean stop", name):
            host.stop_cleanly()
        elif weather.strikes("stall", name):
            host.program.stall(spell_s := weather.spell_s())
            self._witness.clocks.outage(name, spell_s)

    def _upset(self, guest: Guest) -> None:
        weather = self._weather
        if not guest.program.alive:
            return
        if weather.strikes("client vanishes", guest.name):
            guest.program.kill()
        elif weather.strikes("client stops reading", guest.name):
            guest.program.stall(2 * weather.spell_s())

    def _meddle(self) -> None:
        weather, operator = self._weather, self._operator
        if in_use := self._witness.logs.unfinished():
            table_id = weather.random.choice(in_use)
            if weather.strikes("closed table", table_id):
                operator.program.spawn(operator.close_table(table_id))
        if weather.strikes("rebuilt leaderboards", "leaderboard"):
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
