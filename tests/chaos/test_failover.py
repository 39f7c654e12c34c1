"""A PostgreSQL failover to a synchronous standby."""

import asyncio
import signal
from contextlib import contextmanager

import asyncpg
import pytest

from cardhall.chaos.run import bot_load_on, settings_for
from cardhall.runtime.db import postgres as postgres_module
from cardhall.runtime.db.database import DatabaseUnavailable
from cardhall.runtime.db.migrations import open_database
from cardhall.runtime.world import World
from cardhall.stack.local import local_stack
from cardhall.stack.postgres_server import Postgres
from tests.chaos.checks import FEW, nothing_was_lost
from tests.support.database_paths import Relay, at_ports
from tests.support.waiting import until

pytestmark = [pytest.mark.processes, pytest.mark.timeout(400)]


@contextmanager
def primary_and_standby():
    with Postgres() as primary:
        url = primary.new_database()
        with Postgres(standby_of=primary) as standby:
            yield url, primary, standby


async def make_synchronous(url):
    connection = await asyncpg.connect(url)
    await connection.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
    await connection.execute("SELECT pg_reload_conf()")
    await until(lambda: connection.fetchval("SELECT sync_state = 'sync' FROM pg_stat_replication"))
    await connection.close()


@pytest.mark.parametrize("silent", [False, True], ids=["crashed", "machine gone"])
async def test_a_failover_under_load_loses_nothing_and_voids_no_hand(tmp_path, silent):
    with primary_and_standby() as (direct, primary, standby):
        await make_synchronous(direct)
        async with Relay(primary.port) as relay:
            # Neither a standby nor a silent host at the head of the list may hold the services up.
            ports = (relay.port, standby.port) if silent else (standby.port, relay.port)
            url = at_ports(direct, *ports)
            async with (
                local_stack(tmp_path, settings=settings_for(database_url=url)) as stack,
                bot_load_on(stack, FEW) as load,
            ):
                pids = list(map(stack.supervisor.pid, stack.endpoints))
                await load.wait_for_commands(100)
                relay.silent = silent
                await asyncio.to_thread(primary.stop, signal.SIGQUIT)
                await asyncio.to_thread(standby.promote)
                await load.wait_for_commands(100)
                await nothing_was_lost(stack, load, at_ports(direct, standby.port))
                assert pids == list(map(stack.supervisor.pid, stack.endpoints))


async def test_a_commit_that_the_standby_lacks_stays_unseen(tmp_path, monkeypatch):
    """Cancelling its wait would show it to a retry, which would acknowledge it."""
    monkeypatch.setattr(postgres_module, "_TIMEOUT_S", 2)
    with primary_and_standby() as (url, _, standby):
        await make_synchronous(url)
        db = await open_database("wallet", tmp_path, url, World())
        try:
            async with db.transaction() as tx:
                await tx.execute("CREATE TABLE paid (coins BIGINT)")
            standby.stop()
            with pytest.raises(DatabaseUnavailable):
                async with db.transaction() as tx:
                    await tx.execute("INSERT INTO paid VALUES (5)")
            with pytest.raises(DatabaseUnavailable):
                async with db.transaction() as tx:
                    await tx.fetch("SELECT * FROM paid")
            assert not await db.fetch("SELECT * FROM paid")
            standby.start()
            await until(lambda: db.fetch("SELECT * FROM paid"))
        finally:
            await db.close()
