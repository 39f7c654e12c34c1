"""What SQLite's threads must keep: a free event loop, clean cancellation and a clean end."""

import asyncio
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, suppress

import pytest

from cardhall.runtime.db.database import DatabaseUnavailable
from cardhall.runtime.db.migrations import open_database
from cardhall.runtime.db.sqlite import SqliteDatabase
from cardhall.runtime.settings import SettingsError
from cardhall.runtime.world import World

COUNT_TO = """WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
    SELECT count(*) FROM n"""
#: Takes about a minute, unless it is interrupted.
VERY_MANY = 300_000_000


def sqlite_threads():
    return {thread for thread in threading.enumerate() if thread.name == "sqlite"}


@pytest.fixture
async def db(tmp_path):
    before = sqlite_threads()
    database = await SqliteDatabase(tmp_path / "test.sqlite3", World()).open(synced=False)
    async with database.transaction() as tx:
        await tx.execute("CREATE TABLE numbers (n BIGINT)")
    yield database
    await database.close()
    assert sqlite_threads() <= before


async def in_a_read(db, count):
    return await db.fetch_value(COUNT_TO, count)


async def in_a_snapshot(db, count):
    async with db.snapshot() as reader:
        return await reader.fetch_value(COUNT_TO, count)


async def in_a_transaction(db, count):
    async with db.transaction() as tx:
        return await tx.fetch_value(COUNT_TO, count)


async def cancel_until_done(task):
    while not task.done():
        task.cancel()
        await asyncio.sleep(0)
    with suppress(asyncio.CancelledError):
        await task


@pytest.mark.parametrize("query", [in_a_read, in_a_snapshot, in_a_transaction])
async def test_a_slow_query_stops_neither_the_loop_nor_other_reads(db, query):
    slow, reads = asyncio.create_task(query(db, 5_000_000)), 0
    while not slow.done():
        reads += await db.fetch_value("SELECT 1")
        await asyncio.sleep(0.001)
    assert slow.result() == 5_000_000
    assert reads > 20


@pytest.mark.parametrize("query", [in_a_read, in_a_snapshot])
async def test_a_cancelled_read_is_interrupted_and_its_connection_works_again(db, query):
    started_s = asyncio.get_running_loop().time()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(query(db, VERY_MANY), 0.1)
    assert await query(db, 3) == 3
    assert asyncio.get_running_loop().time() - started_s < 10


async def test_cancelling_at_any_await_leaves_no_transaction_open(db):
    async def write_and_read():
        async with db.transaction() as tx:
            await tx.execute("INSERT INTO numbers VALUES (1)")
            await tx.execute_batch([("INSERT INTO numbers VALUES ($1)", [(2,), (-3,)])])
        await in_a_snapshot(db, 1)

    turns, finished = 0, False
    while not finished:
        task = asyncio.create_task(write_and_read())
        for _ in range(turns):
            await asyncio.sleep(0)
        await cancel_until_done(task)
        with closing(sqlite3.connect(db.path, timeout=0)) as other:
            assert other.execute("SELECT total(n) FROM numbers").fetchone() == (0,)
            busy, *_ = other.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        assert not busy
        turns, finished = turns + 1 + turns // 20, not task.cancelled()


async def test_a_cancelled_opening_leaves_no_thread(db):
    before, turns = sqlite_threads(), 0
    while True:
        task = asyncio.create_task(SqliteDatabase(db.path, World()).open())
        for _ in range(turns):
            await asyncio.sleep(0)
        await cancel_until_done(task)
        if not task.cancelled():
            return await task.result().close()
        assert sqlite_threads() <= before
        turns += 1 + turns // 5


async def test_a_file_that_cannot_be_opened_leaves_no_thread(tmp_path):
    before = sqlite_threads()
    (tmp_path / "folder.sqlite3").mkdir()
    (tmp_path / "text.sqlite3").write_text("not a database " * 100)
    for name in ("folder", "text"):
        with pytest.raises(SettingsError, match="cannot open"):
            await open_database(name, tmp_path, "", World())
    assert sqlite_threads() <= before


async def test_closing_ends_running_and_waiting_reads(db):
    reads = [asyncio.create_task(in_a_read(db, VERY_MANY)) for _ in range(10)]
    await in_a_snapshot(db, 1)
    await db.close()
    for outcome in await asyncio.gather(*reads, return_exceptions=True):
        assert isinstance(outcome, DatabaseUnavailable)


def test_a_database_left_open_does_not_keep_the_process_alive(tmp_path):
    program = """
import asyncio, pathlib
from cardhall.runtime.db.migrations import open_database
from cardhall.runtime.world import World
db = asyncio.run(open_database("test", pathlib.Path(), "", World()))
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=30)
