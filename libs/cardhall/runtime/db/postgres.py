"""A database in one schema of a PostgreSQL server."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Awaitable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from typing import Any, TypeVar

import asyncpg

from cardhall.runtime.db.database import Database, DatabaseUnavailable, Reader, Row, Transaction

T = TypeVar("T")

_CONNECTIONS_MAX = 6
_TIMEOUT_S = 10
#: A frozen process loses its locks after this long, so that the others can go on.
_FROZEN_AFTER_MS = 2_000
#: The server's own time-out for that misses a process that froze halfway through a statement.
_TERMINATE_FROZEN_SESSIONS = f"""
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = $1 AND wait_event_type = 'Client'
    AND state_change < now() - interval '{_FROZEN_AFTER_MS} ms'
    AND pid IN (
        SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity WHERE wait_event_type = 'Lock'
    )"""
_EVICT_EVERY_S = 0.5

_OUTAGES = (
    OSError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
    asyncpg.InvalidTransactionStateError,
    asyncpg.OperatorInterventionError,
    asyncpg.PostgresSystemError,
    asyncpg.TransactionRollbackError,
)


async def _attempt(step: Awaitable[T]) -> T:
    try:
        return await step
    except _OUTAGES as error:
        raise DatabaseUnavailable(str(error) or type(error).__name__) from error


class _Connection(Transaction):
    def __init__(self, raw: Any) -> None:
        self._raw = raw

    async def _call(self, name: str, *arguments: object) -> Any:
        # The look-up itself raises once the pool has taken a lost connection back.
        return await getattr(self._raw, name)(*arguments)

    async def fetch(self, sql: str, *arguments: object) -> list[Row]:
        return list(await _attempt(self._call("fetch", sql, *arguments)))

    async def execute(self, sql: str, *arguments: object) -> int:
        status = await _attempt(self._call("execute", sql, *arguments))
        count = status.rpartition(" ")[2]
        return int(count) if count.isdigit() else 0

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        if batch := list(rows):
            await _attempt(self._call("executemany", sql, batch))


async def _prepare(connection: Any) -> None:
    # sum() of BIGINT is NUMERIC here and an integer in SQLite.
    await connection.set_type_codec("numeric", schema="pg_catalog", encoder=str, decoder=int)


async def _skip_reset(connection: Any) -> None:
    """Stands in for the pool's reset, a round trip that stores have no need of."""


class PostgresDatabase(Database):
    """A connection pool. An advisory lock makes transactions exclusive across processes."""

    engine = "postgres"

    def __init__(self, pool: Any, schema: str) -> None:
        self.schema = schema
        self._pool = pool
        self._lock = asyncio.Lock()
        self._evicting: asyncio.Task[None] | None = None
        self._begin_exclusive = (
            f"BEGIN; SELECT pg_advisory_xact_lock({zlib.crc32(schema.encode())})"
        )

    @classmethod
    async def connect(cls, url: str, schema: str, *, read_only: bool = False) -> "PostgresDatabase":
        settings = {"search_path": schema, "application_name": schema}
        if read_only:
            settings["default_transaction_read_only"] = "on"
            settings["application_name"] += "_reader"
        else:
            settings["idle_in_transaction_session_timeout"] = str(_FROZEN_AFTER_MS)
        pool = asyncpg.create_pool(
            url,
            min_size=1,
            max_size=_CONNECTIONS_MAX,
            timeout=_TIMEOUT_S,
            command_timeout=None if read_only else _TIMEOUT_S,
            server_settings=settings,
            init=_prepare,
            reset=_skip_reset,
        )
        database = cls(await _attempt(pool), schema)
        if not read_only:
            async with database.transaction() as tx:
                await tx.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        return database

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[_Connection]:
        raw = await _attempt(self._pool.acquire(timeout=_TIMEOUT_S))
        try:
            yield _Connection(raw)
        finally:
            with suppress(*_OUTAGES):
                await self._pool.release(raw, timeout=_TIMEOUT_S)

    @asynccontextmanager
    async def _in_transaction(self, begin: str) -> AsyncIterator[_Connection]:
        async with self._connection() as connection:
            try:
                await connection.execute(begin)
                yield connection
            except BaseException:
                with suppress(DatabaseUnavailable):
                    await connection.execute("ROLLBACK")
                raise
            await connection.execute("COMMIT")

    async def fetch(self, sql: str, *arguments: object) -> list[Row]:
        async with self._connection() as connection:
            return await connection.fetch(sql, *arguments)

    @asynccontextmanager
    async def transaction(self, *, exclusive: bool = True) -> AsyncIterator[Transaction]:
        # Waiting here rather than in the server leaves the pool free for reads.
        async with self._lock if exclusive else nullcontext():
            with self._evicting_if_slow():
                async with self._in_transaction(
                    self._begin_exclusive if exclusive else "BEGIN"
                ) as tx:
                    yield tx

    @contextmanager
    def _evicting_if_slow(self) -> Iterator[None]:
        later = asyncio.get_running_loop().call_later
        timer: asyncio.TimerHandle

        def check() -> None:
            nonlocal timer
            timer = later(_EVICT_EVERY_S, check)
            if not self._evicting or self._evicting.done():
                self._evicting = asyncio.create_task(self._evict())

        timer = later(_EVICT_EVERY_S, check)
        try:
            yield
        finally:
            timer.cancel()

    async def _evict(self) -> None:
        with suppress(DatabaseUnavailable, asyncpg.InsufficientPrivilegeError):
            await self.fetch(_TERMINATE_FROZEN_SESSIONS, self.schema)

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Reader]:
        begin = (
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
            "SET LOCAL idle_in_transaction_session_timeout = 0; SELECT 1"
        )
        async with self._in_transaction(begin) as reader:
            yield reader

    async def close(self) -> None:
        if self._evicting:
            self._evicting.cancel()
        try:
            await asyncio.wait_for(self._pool.close(), 1)
        except _OUTAGES:
            self._pool.terminate()
