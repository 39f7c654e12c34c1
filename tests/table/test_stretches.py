"""Records are found by stretch, as they would be by table and sequence."""

import sqlite3
from itertools import product

import asyncpg
import pytest

from cardhall.api.table.v1.events_pb2 import Seating
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.eventlog.chain import AppliedRecord
from cardhall.eventlog.state import Table
from cardhall.runtime.db.migrations import migrate, open_database
from cardhall.runtime.shards import SHARDS
from cardhall.runtime.world import World
from cardhall.table.schema import SCHEMA
from cardhall.table.storage.batch import Batch
from cardhall.table.storage.stretches import (
    NEWEST,
    StretchIds,
    newest_stretch,
    read_page,
    select_records,
)
from tests.support.refusals import refused
from tests.support.waiting import simulated
from tests.table.harness import table_info, table_service


@pytest.fixture
async def db(tmp_path, database_url):
    database = await open_database("table", tmp_path, database_url, World())
    await migrate(database, SCHEMA)
    yield database
    await database.close()


class Writer:
    """Writes to tables of one shard, as a process does that has just taken it."""

    def __init__(self, db, shard=0):
        self.db, self.shard, self.ids, self.stretches = db, shard, StretchIds(), {}

    async def take(self, *table_ids):
        await self.ids.skip_past_stored(self.db)
        self.stretches = {each: await newest_stretch(self.db, each) for each in table_ids}
        return self

    async def write(self, sequences):
        batch = Batch([0] * SHARDS, self.ids)
        for sequence, table_id in product(sequences, self.stretches):
            table = Table(table_info(table_id=table_id))
            table.seatings["asha"] = Seating()
            table.sequence = table.time_ms = sequence
            entry = AppliedRecord(Record(), f"{table_id} {sequence}".encode().ljust(300), [], [])
            before = self.stretches[table_id]
            self.stretches[table_id] = batch.add_record(table, self.shard, before, entry, 0, "")
        async with self.db.transaction() as tx:
            await batch.write(tx)


async def read(db, table_id, first, last):
    rows = await db.fetch(select_records("body"), table_id, first, last)
    return [body.decode().rstrip() for (body,) in rows]


async def test_every_range_is_read_whole_and_in_order_though_writers_change(db):
    for first, last in [(1, 31), (32, 32), (33, 40), (41, 100)]:
        writer = await Writer(db).take("t_a", "t_b")
        await writer.write(range(first, last + 1))
    edges = [-5, 1, 2, 31, 32, 33, 34, 64, 65, 100, 101, NEWEST]
    for first, last in product(edges, edges):
        expected = [f"t_b {each}" for each in range(1, 101) if first <= each <= last]
        assert await read(db, "t_b", first, last) == expected


@pytest.mark.parametrize("size", [1, 10, 32, 500])
async def test_pages_go_on_past_a_gap(db, size):
    stored = [*range(1, 16), *range(20, 41), *range(200, 240)]
    await (await Writer(db).take("t_a", "t_b")).write(stored)
    for first, last in product([1, 10, 16, 41, 235, 240], [30, 100, NEWEST]):
        rows = await read_page(db, "body", "t_a", first, last, size)
        assert [row[0] for row in rows] == [n for n in stored if first <= n <= last][:size]


async def test_a_full_page_asks_for_no_more_of_the_log_than_itself(db):
    await (await Writer(db).take("t_a")).write(range(1, 100))
    ranges = []

    class Spy:
        async def fetch(self, query, table_id, first, last):
            ranges.append((first, last))
            return await db.fetch(query, table_id, first, last)

    assert len(await read_page(Spy(), "body", "t_a", 11, NEWEST, 40)) == 40
    assert ranges == [(11, 50)]


async def test_the_id_of_a_lost_stretch_is_not_used_again(tmp_path):
    db = await open_database("table", tmp_path, "", World())
    await migrate(db, SCHEMA)
    await (await Writer(db).take("t_a")).write([1, 2])
    async with db.transaction() as tx:
        await tx.execute("DROP TRIGGER stretches_no_delete")
        await tx.execute("DELETE FROM stretches")
    await (await Writer(db).take("t_b")).write([1])
    assert await read(db, "t_b", 1, NEWEST) == ["t_b 1"]
    await db.close()


async def test_processes_that_hold_other_shards_never_choose_the_same_stretch(db):
    writers = [await Writer(db, shard).take(f"t_{shard}") for shard in (0, 1, SHARDS - 1)]
    for writer in writers:
        await writer.write(range(1, 70))
    assert await read(db, "t_1", 1, NEWEST) == [f"t_1 {each}" for each in range(1, 70)]


@pytest.mark.parametrize("stored", [0, 5, 32])
async def test_the_database_refuses_a_second_record_in_one_place(db, stored):
    await (await Writer(db).take("t_a")).write(range(1, stored + 1))
    first, second = [await Writer(db, shard).take("t_a") for shard in (0, 1)]
    await first.write([stored + 1])
    with pytest.raises((sqlite3.IntegrityError, asyncpg.UniqueViolationError)):
        await second.write([stored + 1])


async def test_a_read_passes_over_no_other_records(db):
    writer = await Writer(db).take(*(f"t_{each}" for each in range(40)))
    await writer.write(range(1, 200))
    async with db.transaction() as tx:
        await tx.execute("ANALYZE")
    query = select_records("body", "'t_7'", "150", str(NEWEST))
    explain = "EXPLAIN QUERY PLAN" if db.engine == "sqlite" else "EXPLAIN"
    plan = " ".join(row[-1] for row in await db.fetch(f"{explain} {query}"))
    assert "records" in plan
    assert not [slow for slow in ("SCAN", "TEMP B-TREE", "Seq Scan on records") if slow in plan]


async def test_a_commit_for_many_tables_writes_far_fewer_pages_than_records(tmp_path):
    db = await open_database("table", tmp_path, "", World())
    await migrate(db, SCHEMA)
    writer = await Writer(db).take(*(f"t_{each}" for each in range(100)))
    await writer.write(range(1, 210))
    raw = sqlite3.connect(tmp_path / "table.sqlite3")
    raw.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    await writer.write([210])
    _, pages, _ = raw.execute("PRAGMA wal_checkpoint").fetchone()
    raw.close()
    await db.close()
    assert 0 < pages < 30


@pytest.mark.parametrize(
    "loss",
    [
        "DELETE FROM stretches WHERE first_sequence = 1",
        "DELETE FROM stretches WHERE first_sequence = 33",
        "DELETE FROM records WHERE sequence >= 65",
    ],
)
@simulated
async def test_a_table_that_has_lost_a_stretch_is_set_aside(tmp_path, loss):
    async with table_service(tmp_path) as harness:
        players = await harness.deal("asha", "wei")
        while len(harness.records()) < 66:
            await harness.take_turn(harness.on_turn(*players))
        unguard = ["DROP TRIGGER records_no_delete", "DROP TRIGGER stretches_no_delete"]
        harness.sql(*unguard, loss)
        await harness.restart()
        with refused("TABLE_DAMAGED"):
            await harness.watch("asha")
