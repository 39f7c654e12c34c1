"""What a refused command or watch makes the table service read."""

import asyncio

import pytest

from cardhall.api.table.v1 import play_pb2 as play
from cardhall.refusals import Refused
from tests.support.refusals import refused
from tests.support.waiting import simulated
from tests.table.harness import DRAW, DROP, move, table_info, table_service

LEAVE = play.Leave()


def count_reads(harness):
    """A list that gets an entry for each query of the log or of its indexes."""
    db, reads = harness.stack.running["table"].env.db, []
    fetch = db.fetch

    async def counted(sql, *arguments):
        if any(name in sql for name in ("records", "snapshots", "stretches")):
            reads.append((sql, arguments))
        return await fetch(sql, *arguments)

    db.fetch = counted
    return reads


async def play_long(harness, first, second):
    for _ in range(70):
        await harness.take_turn(first)
        await harness.take_turn(second)


@simulated
async def test_refusals_at_a_long_table_read_nothing(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei", turns_max=1_000, private=True)
        stale, cursor = move(harness.prompt(first).id, DRAW), harness.updates[first][-1].cursor
        await play_long(harness, first, second)
        with refused("NOT_SEATED"):
            await harness.send("stranger", leave=LEAVE)
        reads = count_reads(harness)
        for reason, player, command in [
            ("NOT_SEATED", "stranger", {"leave": LEAVE}),
            ("NOT_SEATED", "stranger", {"move": stale}),
            ("STALE_PROMPT", first, {"move": stale}),
            ("STALE_PROMPT", first, {"reveal_entropy": play.Entropy()}),
        ]:
            with refused(reason):
                await harness.send(player, **command)
        with refused("FORBIDDEN"):
            await harness.watch("stranger", cursor)
        assert reads == []


@simulated
async def test_a_retry_reads_only_its_own_record_however_old(tmp_path):
    async with table_service(tmp_path) as harness:
        await harness.sit("mei", table_info(turns_max=1_000))
        left = await harness.send("mei", "leave", leave=LEAVE)
        first, second = await harness.deal("asha", "wei", turns_max=1_000)
        await play_long(harness, first, second)
        drop = move(harness.prompt(first).id, DROP)
        dropped = await harness.send(first, "drop", move=drop)
        await harness.restart()
        assert await harness.send("mei", "leave", leave=LEAVE) == left
        reads = count_reads(harness)
        assert await harness.send("mei", "leave", leave=LEAVE) == left
        assert await harness.send(first, "drop", move=drop) == dropped
        with refused("REQUEST_ID_REUSED"):
            await harness.send(first, "drop", leave=LEAVE)
        assert [arguments[2] - arguments[1] for _, arguments in reads] == [0, 0, 0]


@simulated
async def test_an_unknown_table_is_refused_without_reading_a_log(tmp_path):
    async with table_service(tmp_path) as harness:
        reads = count_reads(harness)
        with refused("NOT_FOUND"):
            await harness.send("stranger", table_id="t_none", leave=LEAVE)
        assert len(reads) <= 1


@pytest.mark.parametrize("how", ["command", "watch"])
@simulated
async def test_a_stranger_cannot_have_table_after_table_loaded(tmp_path, how):
    async with table_service(tmp_path) as harness:
        tables = [f"t_{number}" for number in range(60)]
        for table_id in tables:
            await harness.sit("asha", table_info(table_id=table_id, private=True))
            left = await harness.send("asha", table_id, table_id=table_id, leave=LEAVE)
        await asyncio.sleep(70)

        async def ask(table_id):
            if how == "watch":
                await harness.watch("stranger", table_id=table_id)
            await harness.send("stranger", table_id=table_id, leave=LEAVE)

        async def ask_all(table_ids):
            for table_id in table_ids:
                try:
                    await ask(table_id)
                except Refused as refusal:
                    if refusal.retry_after_ms:
                        raise

        for table_id in tables[:50]:
            with refused("NOT_SEATED" if how == "command" else "FORBIDDEN"):
                await ask(table_id)
        with refused("RATE_LIMITED", "tables"):
            await ask_all(tables[50:])
        assert await harness.send("asha", tables[-1], table_id=tables[-1], leave=LEAVE) == left


@simulated
async def test_spectators_share_a_limit_on_catching_up_that_spares_the_players(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei", turns_max=1_000)
        await play_long(harness, first, second)
        cursor = harness.updates[first][-1].cursor
        await harness.take_turn(first)
        for number in range(25):
            updates = await harness.watch(f"spectator{number}", cursor)
        assert updates[-1].skipped
        assert not (await harness.watch(first, cursor))[-1].skipped
