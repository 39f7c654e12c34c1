"""A real SQLite file whose commits are slow, fail or crash."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from cardhall.runtime.db.database import DatabaseUnavailable, Row, Transaction
from cardhall.runtime.db.sqlite import SqliteDatabase
from cardhall.runtime.db.sqlite_connection import uncancellable
from cardhall.sim.faults.network import Network
from cardhall.sim.faults.partitions import DATABASE
from cardhall.sim.scheduler import Program
from cardhall.sim.virtual import ThreadlessConnection, VirtualWorld

#: As for a statement on PostgreSQL.
_TIMEOUT_S = 10


class FaultyDisk:
    """A service's disk, which injects commit faults. It outlives the programs that use it."""

    def __init__(self, path: Path, network: Network) -> None:
        self.path = path
        self.plan = network.plan
        self.observer = network.observer
        self.partitions = network.partitions
        self.full_until_s = 0.0
        #: One writer at a time, whichever program it is.
        self.lock = asyncio.Lock()

    async def reach(self, program: Program) -> None:
        """Waits while a partition keeps a program from its database."""
        if silent_s := self.partitions.round_trip_silent_s(program.name, DATABASE):
            await asyncio.sleep(min(silent_s, _TIMEOUT_S))
        if silent_s > _TIMEOUT_S:
            raise DatabaseUnavailable("no answer")

    async def commit(self, program: Program, write: Callable[[], None]) -> None:
        plan, name = self.plan, program.name
        took_s = plan.duration_s() if plan.injects("slow commit", name) else plan.lag_s()
        await asyncio.sleep(took_s)
        if program.alive and plan.injects("crash before a commit", name):
            program.kill()
        if plan.trace.now_s() < self.full_until_s and not plan.stopped:
            raise DatabaseUnavailable("database or disk is full")
        if not program.alive or plan.injects("failed commit", name):
            raise DatabaseUnavailable("disk I/O error")
        write()
        self.observer.committed(name, took_s)
        if plan.injects("crash after a commit", name):
            program.kill()
        elif plan.injects("commit that lands and fails", name):
            raise DatabaseUnavailable("the connection was lost")


class FaultyDatabase(SqliteDatabase):
    """One program's database on a FaultyDisk. Its reads can fail or lag too."""

    def __init__(self, disk: FaultyDisk, program: Program, world: VirtualWorld) -> None:
        super().__init__(disk.path, world)
        self._write_lock = disk.lock
        self._disk = disk
        self._program = program
        self._changes = 0

    def share(self) -> None:
        """From now on the service takes leases, as on PostgreSQL, but in SQLite's dialect."""
        self.engine = "shared"  # type: ignore[assignment]

    @asynccontextmanager
    async def transaction(self, *, exclusive: bool = True) -> AsyncIterator[Transaction]:
        await self._disk.reach(self._program)
        async with super().transaction(exclusive=exclusive) as tx:
            yield tx

    async def _commit(self) -> None:
        assert isinstance(self._writer, ThreadlessConnection)
        raw = self._writer.raw
        before, self._changes = self._changes, raw.total_changes
        if before == self._changes and self._program.alive:
            await self._writer.commit()
        else:
            await uncancellable(self._disk.commit(self._program, raw.commit))

    async def fetch(self, sql: str, *arguments: object) -> list[Row]:
        plan = self._disk.plan
        await self._disk.reach(self._program)
        if plan.injects("failed read", self._program.name):
            raise DatabaseUnavailable("disk I/O error")
        rows = await super().fetch(sql, *arguments)
        if plan.remote_database and not plan.stopped:
            await asyncio.sleep(plan.lag_s() / 4)
        return rows
