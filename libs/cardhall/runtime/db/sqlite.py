"""A database in one SQLite file.

Statements run on the event loop: they only touch the page cache, and take less time than a hop to
a thread would. The commit, which waits for the disk, runs in a thread.
"""

import asyncio
import os
import re
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager, closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from cardhall.runtime.db.database import Database, DatabaseUnavailable, Reader, Row, Transaction
from cardhall.runtime.world import World

T = TypeVar("T")

_CACHE_KIB = 16_384
_FAULTS_OF_THE_STATEMENT = {sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT}


@lru_cache(maxsize=1024)
def _numbered(sql: str) -> str:
    return re.sub(r"\$(\d+)", r"?\1", sql)


def _attempt(step: Callable[[], T]) -> T:
    try:
        return step()
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if code in _FAULTS_OF_THE_STATEMENT:
            raise
        raise DatabaseUnavailable(error) from error


class SqliteConnection(Transaction):
    def __init__(self, path: Path, mode: str) -> None:
        uri = f"{path.resolve().as_uri()}?mode={mode}"
        at_rest = mode == "ro" and not Path(f"{path}-wal").exists()
        if at_rest and not os.access(path.parent, os.W_OK):
            uri += "&immutable=1"  # even a reader would otherwise have to make files beside it
        self.raw = _attempt(
            lambda: sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        )
        self.raw.row_factory = sqlite3.Row

    def run(self, sql: str, arguments: Sequence[object] = ()) -> sqlite3.Cursor:
        return _attempt(lambda: self.raw.execute(_numbered(sql), arguments))

    async def fetch(self, sql: str, *arguments: object) -> list[Row]:
        return _attempt(lambda: self.raw.execute(_numbered(sql), arguments).fetchall())

    async def execute(self, sql: str, *arguments: object) -> int:
        return self.run(sql, arguments).rowcount

    async def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        _attempt(lambda: self.raw.executemany(_numbered(sql), rows))

    def close(self) -> None:
        self.raw.close()


class SqliteDatabase(Database):
    engine = "sqlite"

    def __init__(
        self, path: Path, world: World, *, read_only: bool = False, synced: bool = True
    ) -> None:
        """`synced` is off only in the simulator, whose crashes spare the operating system."""
        self.path = path
        self._world = world
        self._lock = asyncio.Lock()
        self._writer = SqliteConnection(path, "ro" if read_only else "rwc")
        try:
            if not read_only:
                self._writer.run("PRAGMA journal_mode = WAL")
                self._writer.run(f"PRAGMA synchronous = {'FULL' if synced else 'OFF'}")
                self._writer.run("PRAGMA fullfsync = ON")  # macOS does not flush without it
                self._writer.run(f"PRAGMA cache_size = -{_CACHE_KIB}")
            self._reader = SqliteConnection(path, "ro")
        except BaseException:
            self._writer.close()
            raise

    async def fetch(self, sql: str, *arguments: object) -> list[Row]:
        return await self._reader.fetch(sql, *arguments)

    @asynccontextmanager
    async def transaction(self, *, exclusive: bool = True) -> AsyncIterator[Transaction]:
        async with self._lock:
            self._writer.run("BEGIN IMMEDIATE")
            try:
                yield self._writer
                await self._commit()
            finally:
                if self._writer.raw.in_transaction:
                    with suppress(DatabaseUnavailable):
                        self._writer.run("ROLLBACK")

    async def _commit(self) -> None:
        commit = asyncio.ensure_future(self._world.offload(lambda: self._writer.run("COMMIT")))
        try:
            await asyncio.shield(commit)
        except asyncio.CancelledError:
            # The thread still has the connection, so nobody else may be given it yet.
            while not commit.done():
                with suppress(asyncio.CancelledError, Exception):
                    await asyncio.shield(commit)
            raise

    @asynccontextmanager
    async def snapshot(self) -> AsyncIterator[Reader]:
        with closing(SqliteConnection(self.path, "ro")) as connection:
            connection.run("BEGIN")
            connection.run("SELECT count(*) FROM sqlite_master").fetchall()  # fixes the moment
            yield connection

    async def close(self) -> None:
        async with self._lock:
            self._reader.close()
            self._writer.close()
