"""Indexes that differ from the log: the audit finds them, and `cardhall reindex` repairs them."""

import asyncio
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from cardhall.audit.hands.verifying import verify_all
from cardhall.backup.restoring import move_to_postgres
from cardhall.backup.stores import find_stores, opened
from cardhall.cli.storage.reindex import _rebuild
from cardhall.runtime.settings import SettingsError
from cardhall.stack.local import local_stack
from cardhall.stack.offline_source import open_offline_source
from tests.audit.sample_data import unguarded
from tests.support.commands import cardhall

INDEXES = ("stretches", "hands", "hand_players", "tables", "snapshots", "public_log_hashes")
NEWEST = "id = (SELECT id FROM hands ORDER BY ended_ms DESC LIMIT 1)"
LAST_AT_ITS_TABLE = (
    "last_sequence > 0"
    " AND number = (SELECT max(number) FROM hands h WHERE table_id = hands.table_id)"
)


async def rows_of(data, url=""):
    async with opened("table", data, url, read_only=True) as db:
        return {
            name: sorted(map(tuple, await db.fetch(f"SELECT * FROM {name}"))) for name in INDEXES
        }


async def failures(data, url=""):
    async with open_offline_source(data, url) as source:
        return [str(failure) for failure in (await verify_all(source)).failures]


def rebuild(data, url=""):
    return _rebuild(find_stores(data=data, database_url=url)["table"])


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM hand_players WHERE player_id = (SELECT min(player_id) FROM hand_players)",
        "UPDATE hand_players SET ended_ms = ended_ms - 1",
        f"INSERT INTO hand_players SELECT 'p_other', ended_ms, id FROM hands WHERE {NEWEST}",
        f"UPDATE hands SET ended_ms = ended_ms - 86400000 WHERE {NEWEST}",
        f"UPDATE hands SET last_sequence = 0 WHERE {LAST_AT_ITS_TABLE}",
        f"UPDATE hands SET last_sequence = 0, ended_ms = 0 WHERE {LAST_AT_ITS_TABLE}",
        f"UPDATE hands SET game = 'other' WHERE {NEWEST}",
        f"UPDATE hands SET table_id = 't_other' WHERE {NEWEST}",
        f"DELETE FROM hands WHERE {NEWEST}",
        "DELETE FROM tables",
    ],
)
async def test_an_edited_index_fails_the_audit_until_it_is_rebuilt(data, edit):
    before = await rows_of(data)
    with unguarded(data, "table") as db:
        assert db.execute(edit).rowcount
    assert any("cardhall reindex" in failure for failure in await failures(data))
    assert (await rebuild(data)).damaged == {}
    assert await rows_of(data) == before
    assert await failures(data) == []


async def test_every_index_comes_back_as_it_was(data, database_url):
    if database_url:
        await move_to_postgres(data, find_stores(data=data, database_url=database_url))
    before = await rows_of(data, database_url)
    async with opened("table", data, database_url) as db, db.transaction() as tx:
        await tx.execute(
            "ALTER TABLE stretches DISABLE TRIGGER USER"
            if database_url
            else "DROP TRIGGER stretches_no_delete"
        )
        for name in INDEXES:
            await tx.execute(f"DELETE FROM {name}")
    done = await rebuild(data, database_url)
    assert (done.hands, done.damaged) == (7, {})
    assert await rows_of(data, database_url) == before
    assert await failures(data, database_url) == []


async def test_a_rebuild_does_not_hide_that_a_log_was_cut_off(data, sample):
    before = await rows_of(data)
    with unguarded(data, "table") as db:
        sql = "SELECT table_id, first_sequence FROM hands WHERE id = ?"
        place = db.execute(sql, (sample.eventful_id,)).fetchone()
        db.execute("DELETE FROM records WHERE table_id = ? AND sequence >= ?", place)
    assert (await rebuild(data)).damaged == {place[0]: "the end of the log is missing"}
    assert (await rows_of(data))["hands"] == before["hands"]
    assert any("the end of the log is missing" in failure for failure in await failures(data))


def test_without_the_secrets_a_live_hand_keeps_its_rows_and_is_named(data, sample):
    shutil.rmtree(data / "secrets")
    done = cardhall("reindex", "--data", data, "--json")
    assert done.returncode == 1
    assert [*json.loads(done.stdout)["damaged"].values()] == [
        "these secrets do not decrypt its live hand"
    ]
    with closing(sqlite3.connect(data / "table.sqlite3")) as db:
        assert db.execute("SELECT id FROM hands WHERE ended_ms = 0").fetchall() == [
            (sample.live_id,)
        ]
    assert asyncio.run(failures(data)) == []


@pytest.mark.processes
async def test_a_running_stack_is_refused(tmp_path, database_url):
    async with local_stack(
        tmp_path, embedded=True, settings={"table": {"database_url": database_url}}
    ):
        with pytest.raises(SettingsError, match="in use by a running table"):
            await rebuild(tmp_path, database_url)
