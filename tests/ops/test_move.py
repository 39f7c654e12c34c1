"""From a SQLite data folder to PostgreSQL, with a hand in play."""

import asyncio
import sqlite3
from contextlib import closing
from random import Random

import asyncpg
import pytest

from cardhall.bots.runner import Bot
from cardhall.client import connect
from cardhall.runtime.settings import SERVICES, SettingsError
from cardhall.runtime.world import World
from cardhall.stack.in_process import InProcessStack
from cardhall.stack.local import local_stack
from tests.ops.harness import ROOMS, seat_pair
from tests.support.commands import cardhall, complaint, report
from tests.support.players import Players

pytestmark = pytest.mark.processes

LOBBY = {"matchmaking": {"rooms": ROOMS}}


async def refusal(data, url):
    return complaint(
        await asyncio.to_thread(cardhall, "move", "--data", data, "--database-url", url)
    )


async def table_count(url):
    connection = await asyncpg.connect(url)
    count = await connection.fetchval(
        "SELECT count(*) FROM pg_tables WHERE schemaname ~ 'cardhall'"
    )
    await connection.close()
    return count


async def test_after_the_move_all_verifies_and_balances_and_the_live_hand_goes_on(
    tmp_path, postgres
):
    url = postgres.new_database()
    async with (
        InProcessStack(tmp_path, World(), settings=LOBBY) as stack,
        Players(stack) as players,
    ):
        await players.play("quick", bots=2, hands=3)
    async with local_stack(tmp_path, embedded=True, settings=LOBBY) as stack:
        table_id, sessions = await seat_pair(stack.gateway, "Asha", "Wei")
        assert "in use by a running" in await refusal(tmp_path, url)
    before = await report("audit", "verify", "--data", tmp_path)

    await report("move", "--data", tmp_path, "--database-url", url)
    after = await report("audit", "verify", "--database-url", url)
    assert after["verified"] == before["verified"] >= 3
    with pytest.raises(SettingsError, match="has moved to PostgreSQL"):
        await InProcessStack(tmp_path, World()).start("wallet")

    async def play_on(session):
        async with connect(stack.gateway) as client:
            await client.resume(session.refresh_token)
            (table,) = await client.rejoin()
            assert table.id == table_id
            assert table.game_view is not None
            await Bot(client, Random(1)).play(table, lambda view: False)

    settings = {service: {"database_url": url, **LOBBY.get(service, {})} for service in SERVICES}
    async with local_stack(tmp_path, settings=settings, copies={"table": 2}) as stack:
        drained, other = (stack.endpoints[name].address for name in ("table", "table-2"))
        owners = await report("admin", "drain", drained, "--data", tmp_path)
        assert owners == {"nodes": {other: list(range(64))}, "unheld": []}
        await asyncio.gather(*map(play_on, sessions))
        assert (await report("audit", "ledger", "--database-url", url))["balanced"]
    played = await report("audit", "verify", "--database-url", url)
    assert (played["verified"], played["voided"]) == (after["verified"] + 1, 0)


async def test_a_move_that_cannot_be_finished_changes_nothing(tmp_path, postgres):
    data, url, used = tmp_path / "data", postgres.new_database(), postgres.new_database()
    async with InProcessStack(data, World()):
        pass
    other = {"gateway": {"database_url": used}}
    async with InProcessStack(tmp_path / "other", World(), services=["gateway"], settings=other):
        tables = await table_count(used)
    assert "holds gateway data already" in await refusal(data, used)
    assert await table_count(used) == tables

    # SQLite takes text in a column of numbers. The gateway's rows are the last to be copied.
    with closing(sqlite3.connect(data / "gateway.sqlite3")) as db, db:
        db.execute("INSERT INTO sessions VALUES ('s_1', 'p_1', 'yesterday', 0)")
    assert "gateway" in await refusal(data, url)
    assert await table_count(url) == 0
    assert len(list(data.glob("*.sqlite3"))) == len(SERVICES)
