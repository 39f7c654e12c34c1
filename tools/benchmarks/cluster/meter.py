"""Measures one service on PostgreSQL: CPU, and how long and for how many calls it writes."""

import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import NamedTuple

from cardhall.bench.machine import children_cpu_s
from cardhall.runtime.db.database import Database, Reader, Row, Transaction


class Cost(NamedTuple):
    """Running totals, or what one hand or seat adds to them."""

    service_cpu_ms: float
    postgres_cpu_ms: float
    #: The elapsed time in exclusive transactions, of which a service has one at a time.
    writer_ms: float
    #: The same in all others: the outbox's, and those of the leaderboard's second writer.
    other_ms: float
    #: Those made in transactions, BEGIN and COMMIT included.
    round_trips: float
    commits: float


class MeteredDatabase(Database):
    """Passes everything on to a database, and counts."""

    engine = "postgres"
    takes_arrays = True

    def __init__(self, db: Database, server_pid: int) -> None:
        self._db = db
        self._server_pid = server_pid
        #: By whether the transactions were exclusive.
        self._held_ms = {True: 0.0, False: 0.0}
        self._round_trips = self._commits = 0

    @contextmanager
    def measure(self, costs: dict[str, Cost], name: str, count: int) -> Iterator[None]:
        """Stores under the name what each of `count` things done in the block cost."""
        before = self._totals()
        yield
        pairs = zip(before, self._totals(), strict=True)
        costs[name] = Cost(*((end - start) / count for start, end in pairs))

    def _totals(self) -> Cost:
        cpu_ms = 1000 * time.process_time(), 1000 * children_cpu_s(self._server_pid)
        held_ms = self._held_ms[True], self._held_ms[False]
        return Cost(*cpu_ms, *held_ms, self._round_trips, self._commits)

    async def fetch(self, sql: str, *arguments: object) -> list[Row]:
        return await self._db.fetch(sql, *arguments)

    @asynccontextmanager
    async def transaction(self, *, exclusive: bool = True) -> AsyncIterator[Transaction]:
        async with self._db.transaction(exclusive=exclusive) as tx:
            began_s, counted = time.perf_counter(), _CountedTransaction(tx)
            yield counted
        self._held_ms[exclusive] += 1000 * (time.perf_counter() - began_s)
        self._round_trips += counted.round_trips + 2
        self._commits += 1

    def snapshot(self) -> AbstractAsyncContextManager[Reader]:
        return self._db.snapshot()

    async def close(self) -> None:
        await self._db.close()


class _CountedTransaction(Transaction):
    takes_arrays = True

    def __init__(self, tx: Transaction) -> None:
        self.round_trips = 0
        self._tx = tx

    async def fetch(self, sql: str, *arguments: object) -> list[Row]:
        self.round_trips += 1
        return await self._tx.fetch(sql, *arguments)

    async def execute(self, sql: str, *arguments: object) -> int:
        self.round_trips += 1
        return await self._tx.execute(sql, *arguments)

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        batch = list(rows)
        self.round_trips += bool(batch)  # asyncpg pipelines the rows
        await self._tx.execute_many(sql, batch)
