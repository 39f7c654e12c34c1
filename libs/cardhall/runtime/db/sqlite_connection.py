"""One SQLite connection, on an aiosqlite thread so that no statement blocks the event loop."""

import asyncio
import re
import sqlite3
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import TypeVar

import aiosqlite

from cardhall.runtime.db.database import DatabaseUnavailable, Row, Transaction, Write

T = TypeVar("T")

_STATEMENT_ERRORS = {sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT}
_INTERRUPT_EVERY_S = 0.02


class SqliteConnection(Transaction):
    """A SQLite connection. All goes through `run`, whose thread a subclass decides."""

    @abstractmethod
    async def open(self) -> None: ...

    @abstractmethod
    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Does the work in one hop. Even if cancelled, it returns only once the work has ended."""

    @abstractmethod
    async def close(self) -> None: ...

    async def fetch(self, sql: str, *arguments: object) -> list[Row]:
        return await self.run(lambda raw: raw.execute(_numbered(sql), arguments).fetchall())

    async def execute(self, sql: str, *arguments: object) -> int:
        return await self.run(lambda raw: raw.execute(_numbered(sql), arguments).rowcount)

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        await self.execute_batch([(sql, rows)])

    async def execute_batch(self, writes: Iterable[Write]) -> None:
        # Iterated here, so that no generator of the caller's runs on another thread.
        batch = [(_numbered(sql), listed) for sql, rows in writes if (listed := list(rows))]

        def write(raw: sqlite3.Connection) -> None:
            for sql, rows in batch:
                raw.executemany(sql, rows)

        if batch:
            await self.run(write)

    async def commit(self) -> None:
        await self.run(sqlite3.Connection.commit)

    async def rollback(self) -> None:
        """Does nothing outside a transaction, or if the connection is closed."""
        with suppress(DatabaseUnavailable):
            await self.run(sqlite3.Connection.rollback)


class ThreadedConnection(SqliteConnection):
    """The connection of a real process. Cancelling a read-only one interrupts its query."""

    def __init__(self, uri: str, *, read_only: bool) -> None:
        self._worker = _Worker(uri)
        self._read_only = read_only
        self._is_open = False
        #: Keeps an interrupt away from a connection that is being closed.
        self._idle_lock = asyncio.Lock()

    async def open(self) -> None:
        with outages_reported():
            await self._worker
        self._is_open = True

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if not self._is_open:
            raise DatabaseUnavailable("the database is closed")
        try:
            with outages_reported():
                return await self._worker.run(work)
        except asyncio.CancelledError:
            await uncancellable(self._wait_until_idle())
            raise

    async def close(self) -> None:
        self._is_open = False
        await self._wait_until_idle()
        async with self._idle_lock:
            await self._worker.close()
        self._worker.join()

    async def _wait_until_idle(self) -> None:
        async with self._idle_lock:
            while self._worker.connected:
                # An interrupt misses a query that has not begun yet, so it is repeated.
                if self._read_only:
                    await self._worker.interrupt()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_INTERRUPT_EVERY_S):
                        await self._worker.run(lambda raw: None)
                    return


class _Worker(aiosqlite.Connection):
    """Adds what aiosqlite has no public call for: several statements in one hop, a thread that
    cannot hold up the process's exit, and waiting for that thread to end."""

    def __init__(self, uri: str) -> None:
        super().__init__(lambda: connect(uri), iter_chunk_size=64)
        self._thread.name = "sqlite"
        self._thread.daemon = True

    @property
    def connected(self) -> bool:
        return self._connection is not None

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        result: T = await self._execute(work, self._conn)  # type: ignore[no-untyped-call]
        return result

    def join(self) -> None:
        """Only after `close`, when the thread has nothing left to do."""
        if self._thread.is_alive():
            self._thread.join()


def connect(uri: str) -> sqlite3.Connection:
    """A connection that begins no transaction by itself."""
    raw = sqlite3.connect(uri, uri=True, isolation_level=None)
    raw.row_factory = sqlite3.Row
    return raw


@contextmanager
def outages_reported() -> Iterator[None]:
    """Raises DatabaseUnavailable for every error that is not the statement's own fault."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF in _STATEMENT_ERRORS:
            raise
        raise DatabaseUnavailable(error) from error


async def uncancellable(step: Awaitable[T]) -> T:
    """Lets the step finish, and only then passes on any cancellation that came meanwhile."""
    task = asyncio.ensure_future(step)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        while not task.done():
            with suppress(asyncio.CancelledError, Exception):
                await asyncio.shield(task)
        raise


@lru_cache(maxsize=1024)
def _numbered(sql: str) -> str:
    return re.sub(r"\$(\d+)", r"?\1", sql)
