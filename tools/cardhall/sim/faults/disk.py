"""A real SQLite file whose commits are slow, fail or crash."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from cardhall.runtime.db.database import DatabaseUnavailable, Row
from cardhall.runtime.db.sqlite import SqliteDatabase
from cardhall.runtime.db.sqlite_connection import uncancellable
from cardhall.sim.faults.fault_plan import Weather
from cardhall.sim.model.observer import Witness
from cardhall.sim.scheduler import Program
from cardhall.sim.virtual import ThreadlessConnection, VirtualWorld


class Disk:
    """It outlives the programs that use it."""

    def __init__(self, path: Path, weather: Weather, witness: Witness) -> None:
        self.path = path
        self.weather = weather
        self.witness = witness
        self.full_until_s = 0.0
        #: One writer at a time, whichever program it is.
        self.lock = asyncio.Lock()

    async def commit(self, program: Program, write: Callable[[], None]) -> None:
        weather, name = self.weather, program.name
        took_s = weather.spell_s() if weather.strikes("slow commit", name) else weather.lag_s()
        await asyncio.sleep(took_s)
        if program.alive and weather.strikes("crash before a commit", name):
            program.kill()
        if weather.story.now_s() < self.full_until_s and not weather.calm:
            raise DatabaseUnavailable("database or disk is full")
        if not program.alive or weather.strikes("failed commit", name):
            raise DatabaseUnavailable("disk I/O error")
        write()
        self.witness.committed(name, took_s)
        if weather.strikes("crash after a commit", name):
            program.kill()
        elif weather.strikes("commit that lands and fails", name):
            raise DatabaseUnavailable("the connection was lost")


class FaultyDatabase(SqliteDatabase):
    """One program's database on a Disk. Its reads can fail or lag too."""

    def __init__(self, disk: Disk, program: Program, world: VirtualWorld) -> None:
        super().__init__(disk.path, world)
        self._write_lock = disk.lock
        self._disk = disk
        self._program = program
        self._changes = 0

    def share(self) -> None:
        """From now on the service takes leases, as on PostgreSQL, but in SQLite's dialect."""
        self.engine = "shared"  # type: ignore[assignment]

    async def _commit(self) -> None:
        assert isinstance(self._writer, ThreadlessConnection)
        raw = self._writer.raw
        before, self._changes = self._changes, raw.total_changes
        if before == self._changes and self._program.alive:
            await self._writer.commit()
        else:
            await uncancellable(self._disk.commit(self._program, raw.commit))

    async def fetch(self, sql: str, *arguments: object) -> list[Row]:
        weather = self._disk.weather
        if weather.strikes("failed read", self._program.name):
            raise DatabaseUnavailable("disk I/O error")
        rows = await super().fetch(sql, *arguments)
        if weather.remote_database and not weather.calm:
            await asyncio.sleep(weather.lag_s() / 4)
        return rows
