"""One contract for both engines."""

import asyncio

import pytest

from cardhall.runtime.db.database import DatabaseUnavailable
from cardhall.runtime.db.migrations import AppendOnly, Schema, migrate, open_database
from cardhall.runtime.settings import SettingsError
from cardhall.runtime.world import World

FIRST = ["CREATE TABLE notes (id TEXT PRIMARY KEY, size BIGINT NOT NULL, body BYTEA)"]
SECOND = ["CREATE TABLE log (line BIGINT)", AppendOnly("log")]
ADD = "INSERT INTO notes VALUES ($1, $2, $3)"


@pytest.fixture
async def db(tmp_path, database_url):
    database = await open_database("wallet", tmp_path, database_url, World())
    await migrate(database, Schema("notes", [FIRST]))
    yield database
    await database.close()


async def ids(reader):
    return [row["id"] for row in await reader.fetch("SELECT id FROM notes ORDER BY id")]


async def test_values_come_back_as_they_went_in_and_text_sorts_by_bytes(db):
    rows = [("B", 2**63 - 1, b"\0\xff"), ("a", -(2**63), None), ("é'; --", 0, b""), ("牌", 1, b"x")]
    async with db.transaction() as tx:
        await tx.execute_many(ADD, reversed(rows))
    assert [tuple(row) for row in await db.fetch("SELECT * FROM notes ORDER BY id")] == rows
    assert await db.fetch_value("SELECT sum(size) FROM notes WHERE id > $1", "a") == 1


async def test_writes_show_only_once_committed_and_a_failure_undoes_them(db):
    async def fail_midway():
        async with db.transaction() as tx:
            assert await tx.execute(ADD, "a", 1, None) == 1
            assert (await ids(tx), await ids(db)) == (["a"], [])
            raise KeyError

    with pytest.raises(KeyError):
        await fail_midway()
    assert await ids(db) == []


async def test_a_savepoint_undoes_only_its_own_writes(db):
    async with db.transaction() as tx:
        await tx.execute(ADD, "a", 1, None)
        with pytest.raises(Exception, match=r"(?i)unique"):
            async with tx.savepoint():
                await tx.execute_many(ADD, [("b", 1, None), ("a", 1, None)])
        await tx.execute(ADD, "c", 1, None)
    assert await ids(db) == ["a", "c"]


async def test_exclusive_transactions_lose_no_update(db):
    async def add_one():
        async with db.transaction() as tx:
            size = await tx.fetch_value("SELECT size FROM notes")
            await asyncio.sleep(0)
            await tx.execute("UPDATE notes SET size = $1", size + 1)

    async with db.transaction() as tx:
        await tx.execute(ADD, "a", 0, None)
    await asyncio.gather(*(add_one() for _ in range(20)))
    assert await db.fetch_value("SELECT size FROM notes") == 20


async def test_a_snapshot_sees_one_moment(db):
    async with db.snapshot() as earlier:
        async with db.transaction() as tx:
            await tx.execute(ADD, "a", 1, None)
        assert (await ids(earlier), await ids(db)) == ([], ["a"])


@pytest.mark.parametrize("change", ["UPDATE log SET line = 2", "DELETE FROM log"])
async def test_a_migration_keeps_the_data_and_can_make_a_table_append_only(db, change):
    async with db.transaction() as tx:
        await tx.execute(ADD, "a", 1, None)
    for _ in range(2):
        await migrate(db, Schema("notes", [FIRST, SECOND]))
    async with db.transaction() as tx:
        await tx.execute("INSERT INTO log VALUES (1)")
    with pytest.raises(Exception, match="log is append-only"):
        async with db.transaction() as tx:
            await tx.execute(change)
    assert await ids(db) == ["a"]
    with pytest.raises(SettingsError, match="written by a newer Cardhall"):
        await migrate(db, Schema("notes", [FIRST]))


async def test_a_full_sqlite_file_is_an_outage_that_ends_when_there_is_room(tmp_path):
    db = await open_database("wallet", tmp_path, "", World())
    await migrate(db, Schema("notes", [FIRST]))

    async def write(pages_max):
        async with db.transaction() as tx:
            await tx.fetch(f"PRAGMA max_page_count = {pages_max}")
            await tx.execute(ADD, "a", 1, bytes(100_000))

    with pytest.raises(DatabaseUnavailable):
        await write(8)
    await write(1_000)
    assert await ids(db) == ["a"]
    await db.close()
