import asyncio
import sqlite3
from contextlib import aclosing, asynccontextmanager

import pytest

from cardhall.api.table.v1.table_pb2 import CloseTableRequest, FindTablesRequest, LinkRequest
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.api.trail.v1 import trail_pb2 as trail
from cardhall.runtime.db.database import DatabaseUnavailable
from cardhall.runtime.rpc.credentials import Credentialed
from cardhall.runtime.secrets import SecretStore
from cardhall.table.storage.log_identity import begin_log
from tests.support.refusals import refused
from tests.support.waiting import simulated, until
from tests.table.harness import DRAW, DROP, STACK, TABLE, kinds, move, table_info, table_service

DRAW_MS = 15_000


async def restart(harness):
    await harness.restart(down_s=600)


async def lose_the_gateway(harness):
    await harness.unlink()
    await asyncio.sleep(600)
    await harness.connect()


async def freeze_the_gateway(harness):
    harness.beating = False
    await asyncio.sleep(600)
    harness.beating = True
    await harness.connect()


async def stall(harness):
    harness.stack.world.clock_offset_ms += 600_000
    await asyncio.sleep(0.6)


OUTAGES = [restart, lose_the_gateway, freeze_the_gateway, stall]


@pytest.mark.parametrize("outage", OUTAGES)
@simulated
async def test_play_goes_on_from_the_last_move_with_its_full_time(tmp_path, outage):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei")
        await harness.take_turn(first)
        await asyncio.sleep(10)
        prompt_id, seats = harness.prompt(second).id, harness.game_view(second).seats
        await outage(harness)
        await harness.watch(second)
        assert harness.game_view(second).seats == seats
        assert harness.prompt(second).deadline_ms - harness.stack.world.now_ms() > DRAW_MS - 700
        assert not any(record.act.HasField("time_out") for record in harness.records())
        await harness.send(second, move=move(prompt_id, DRAW))


@pytest.mark.parametrize("outage", OUTAGES)
@simulated
async def test_a_timed_run_comes_back_paused_at_no_cost(tmp_path, outage):
    async with table_service(tmp_path) as harness:
        await harness.deal("asha", game="trail", mode=trail.MODE_TIMED)
        before = harness.game_view("asha")
        await outage(harness)
        await harness.watch("asha")
        after = harness.game_view("asha")
        assert (after.paused, after.pauses_left) == (True, before.pauses_left)
        assert after.clock_left_ms > 175_000


@simulated
async def test_timers_still_fire_after_the_clock_is_set_back(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei")
        harness.stack.world.clock_offset_ms -= 3_600_000
        await harness.restart()
        await harness.watch(second)
        await harness.watch(first)
        await until(lambda: harness.updates[first][-1].by_table, timeout_s=18)
        times = [record.time_ms for record in harness.records()]
        assert times == sorted(times)


def intercept_commits(harness, before=None, after=None):
    db = harness.stack.running["table"].env.db
    transaction = db.transaction

    @asynccontextmanager
    async def intercepted(**options):
        async with transaction(**options) as tx:
            yield tx
            if before:
                await before()
        if after:
            await after()

    db.transaction = intercepted
    return lambda: delattr(db, "transaction")


@simulated
async def test_nothing_leaves_before_its_commit(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei")
        disk = asyncio.Event()
        intercept_commits(harness, before=disk.wait)
        told, draw = len(harness.updates[second]), move(harness.prompt(first).id, DRAW)
        accepted, stale = harness.post(first, move=draw), harness.post(first, move=draw)
        watching = asyncio.create_task(harness.watch("spectator"))
        await asyncio.sleep(20)
        assert (harness.answers, len(harness.updates[second]), watching.done()) == ({}, told, False)
        disk.set()
        await asyncio.gather(harness.answer(accepted), watching)
        with refused("STALE_PROMPT"):
            await harness.answer(stale)
        await asyncio.sleep(1)
        assert not any(record.act.HasField("time_out") for record in harness.records())


@simulated
async def test_a_timer_that_waited_behind_a_slow_commit_does_not_charge_it(tmp_path):
    async with table_service(tmp_path) as harness:
        first, _ = await harness.deal("asha", "wei", draw_ms=1_000)
        disk = asyncio.Event()
        intercept_commits(harness, before=disk.wait)
        # The retry waits for the commit, and the look at the draw's deadline waits behind it.
        for _ in range(2):
            harness.post(first, "draw", move=move(harness.prompt(first).id, DRAW))
        await asyncio.sleep(60.25)
        disk.set()
        await asyncio.sleep(1)
        assert not any(record.act.HasField("time_out") for record in harness.records())


@simulated
async def test_timers_wait_for_a_gateway_that_has_stopped_reading_too(tmp_path):
    async def one_beat():
        yield LinkRequest()
        await asyncio.Event().wait()

    async with table_service(tmp_path) as harness:
        await harness.deal("asha", "wei")
        credential = SecretStore(tmp_path / "secrets", harness.stack.world).stack_credential
        frozen = TableClient(Credentialed(harness.stack.running["table"].server, credential))
        async with aclosing(frozen.link(one_beat())) as responses:
            await anext(responses)
            await harness.unlink()
            await asyncio.sleep(600)
            assert not any(record.act.HasField("time_out") for record in harness.records())
            assert harness.metric("cardhall_gateway_links") == 0


@pytest.mark.parametrize("when", ["before", "after"])
@simulated
async def test_a_failed_commit_is_not_acknowledged_and_its_retry_lands_once(tmp_path, when):
    async def fail():
        raise DatabaseUnavailable("database or disk is full")

    async with table_service(tmp_path) as harness:
        first, _ = await harness.deal("asha", "wei")
        mend, draw = (
            intercept_commits(harness, **{when: fail}),
            move(harness.prompt(first).id, DRAW),
        )
        harness.post(first, "draw", move=draw)
        await harness.link
        await asyncio.sleep(60)
        assert not harness.answers
        mend()
        await until(lambda: harness.metric("cardhall_shards_held") == 64)
        await harness.connect()
        await harness.send(first, "draw", move=draw)
        assert [record.actor for record in harness.records() if record.actor] == [first]


@simulated
async def test_a_process_whose_shard_was_taken_cannot_write(tmp_path):
    async with table_service(tmp_path) as harness:
        first, _ = await harness.deal("asha", "wei")
        harness.sql("UPDATE shards SET epoch = epoch + 1")
        harness.post(first, move=move(harness.prompt(first).id, DRAW))
        await harness.link
        assert not harness.answers
        assert not any(record.actor for record in harness.records())


@pytest.mark.parametrize("loss", ["DELETE FROM snapshots", "UPDATE snapshots SET body = x'0a'"])
@simulated
async def test_snapshots_can_be_lost(tmp_path, loss):
    async with table_service(tmp_path) as harness:
        harness.coming_back = {"asha", "wei"}
        await harness.deal("asha", "wei", turns_max=2)
        await until(
            lambda: harness.view("asha").hand.number == 2 and harness.on_turn("asha", "wei"), 200
        )
        seatings, seats = harness.view("asha").seatings, harness.game_view("asha").seats
        harness.sql(loss)
        await harness.restart()
        await harness.watch("asha")
        assert (harness.view("asha").seatings, harness.game_view("asha").seats) == (seatings, seats)


@pytest.mark.parametrize("table", ["records", "stretches", "facts", "offers", "hand_keys"])
@simulated
async def test_the_database_refuses_to_change_the_log(tmp_path, table):
    async with table_service(tmp_path) as harness:
        await harness.deal("asha", "wei")
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            harness.sql(f"DELETE FROM {table}")


LAST = f"(SELECT max(sequence) FROM records WHERE table_id = '{TABLE}')"


@pytest.mark.parametrize(
    "damage",
    [
        f"UPDATE records SET body = x'00' WHERE sequence = {LAST}",
        f"UPDATE records SET body = 'text' WHERE sequence = {LAST} - 1",
        f"DELETE FROM records WHERE sequence = {LAST} - 1",
        f"DELETE FROM records WHERE sequence = {LAST}",
        "DELETE FROM records WHERE sequence > 0",
    ],
)
@simulated
async def test_a_damaged_table_is_set_aside_and_can_be_paid_out(tmp_path, damage):
    async with table_service(tmp_path) as harness:
        first, second, _ = await harness.deal("asha", "wei", "mei")
        await harness.play(first, DROP)
        await harness.sit("other", table_info(table_id="t_two"))
        unguard = ["DROP TRIGGER records_no_update", "DROP TRIGGER records_no_delete"]
        harness.sql(*unguard, f"{damage} AND table_id = '{TABLE}'")
        await harness.restart()
        with refused("TABLE_DAMAGED"):
            await harness.watch(second)
        await harness.watch("other", table_id="t_two")
        await until(lambda: harness.metric("cardhall_tables_damaged") == 1)
        found = await harness.admin.find_tables(FindTablesRequest())
        assert [bool(table.damage) for table in found.tables] == [True, False]

        for _ in range(2):
            await harness.admin.close_table(CloseTableRequest(table_id=TABLE, reason="Damaged"))
            await harness.restart()
        events = await harness.facts()
        returned = sum(seat.returned for event in events for seat in event.settled.seats)
        assert sum(event.left.paid_out for event in events) + returned == 3 * STACK
        with refused("TABLE_CLOSED"):
            await harness.watch(second)


@simulated
async def test_a_new_log_voids_live_hands_and_knows_no_old_cursor(tmp_path):
    async with table_service(tmp_path) as harness:
        first, _ = await harness.deal("asha", "wei")
        async with harness.stack.running["table"].env.db.transaction() as tx:
            await begin_log(tx, "log_restored")
        await harness.restart()
        (update,) = await harness.watch(first, harness.updates[first][-1].cursor)
        assert update.skipped
        assert update.view.hand.settled.voided
        assert "sealed" in kinds(event for record in harness.records() for event in record.events)
