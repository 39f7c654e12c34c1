"""What the runtime does when a peer, a fellow process or its own log fails."""

import asyncio
import gc
import os
import sys
import time
import zlib
from contextlib import aclosing, suppress
from pathlib import Path

import asyncpg
import pytest
import structlog

from cardhall.api.gateway.v1.play_rpc import PlayClient
from cardhall.api.table.v1.table_pb2 import MakeOfferRequest
from cardhall.client import connect, dial
from cardhall.runtime.db.database import DatabaseUnavailable
from cardhall.runtime.db.migrations import open_database
from cardhall.runtime.process.telemetry import configure_logging
from cardhall.runtime.world import World
from cardhall.stack.local import local_stack
from cardhall.table.cluster.forwarding import pass_offer_on
from tests.support.refusals import refused
from tests.support.servers import free_port
from tests.support.waiting import until


async def test_a_stream_that_fails_stops_waiting_for_requests():
    async def no_requests():
        yield await asyncio.Future()

    async with dial(f"127.0.0.1:{free_port()}") as channel:
        before = asyncio.all_tasks()
        with refused("UNAVAILABLE"):
            async with aclosing(PlayClient(channel).play(no_requests())) as responses:
                await anext(responses)
        await until(lambda: not senders(asyncio.all_tasks() - before), timeout_s=10)


def senders(tasks):
    return [task for task in tasks if "_send_all" in repr(task) or "_consume" in repr(task)]


async def test_a_closed_client_gives_its_connection_back_without_a_garbage_collection(tmp_path):
    async def visit():
        async with connect(stack.gateway) as client:
            await client.sign_in("Asha")
            await (await client.sit(room="trail-arcade")).leave()

    def open_files():
        return len(list(Path("/dev/fd").iterdir()))

    async with local_stack(tmp_path, embedded=True) as stack:
        await visit()
        before = open_files()
        gc.disable()
        try:
            for _ in range(3):
                await visit()
            await until(lambda: open_files() <= before, timeout_s=10)
        finally:
            gc.enable()


async def test_a_process_that_froze_halfway_through_a_statement_loses_its_locks(tmp_path, postgres):
    url = postgres.new_database()
    db = await open_database("wallet", tmp_path, url, World())
    settings = {"application_name": db.schema, "idle_in_transaction_session_timeout": "2000"}
    frozen = await asyncpg.connect(url, server_settings=settings)
    try:
        await frozen.execute(
            f"BEGIN; SELECT pg_advisory_xact_lock({zlib.crc32(db.schema.encode())})"
        )
        await frozen.prepare("SELECT 1")  # the server now waits for the rest, and is not idle
        async with db.transaction() as tx:
            assert await tx.fetch_value("SELECT 1") == 1
        await until(frozen.is_closed)
    finally:
        frozen.terminate()
        await db.close()


async def test_sessions_that_the_server_ended_during_a_stall_do_not_use_up_the_pool(
    tmp_path, postgres
):
    async def stall():
        async with db.transaction() as tx:
            await tx.execute("SET LOCAL idle_in_transaction_session_timeout = 1")
            time.sleep(0.05)  # noqa: ASYNC251 - the loop itself must stand still
            await asyncio.sleep(0)
            await until(lambda: tx.fetch_value("SELECT false"))

    db = await open_database("wallet", tmp_path, postgres.new_database(), World())
    try:
        for _ in range(10):
            with refused("UNAVAILABLE"):
                await stall()
        await until(lambda: answers(db))
    finally:
        await db.close()


async def answers(db):
    with suppress(DatabaseUnavailable):
        return await db.fetch_value("SELECT 1")


async def test_an_offer_is_not_left_waiting_for_a_frozen_owner():
    class Frozen:
        async def unary(self, method, request, metadata):
            await asyncio.Future()

    with refused("UNAVAILABLE", "the table"):
        await pass_offer_on(Frozen(), MakeOfferRequest())


def test_a_log_that_cannot_be_written_raises_nothing(monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    broken = os.fdopen(writer, "w")
    monkeypatch.setattr(sys, "stderr", broken)
    configure_logging("info")
    structlog.get_logger().warning("a commit failed")
    with pytest.raises(BrokenPipeError):
        broken.close()
