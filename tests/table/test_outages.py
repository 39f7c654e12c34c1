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
from cardhall.table.schema import begin_log
from tests.support.refusals import refused
from tests.support.waiting import simulated, until
from tests.table.rig import DRAW, DROP, STACK, TABLE, kinds, move, rig_in, table_info

DRAW_MS = 15_000


async def restart(rig):
    await rig.restart(down_s=600)


async def lose_the_gateway(rig):
    await rig.unlink()
    await asyncio.sleep(600)
    await rig.connect()


async def freeze_the_gateway(rig):
    rig.beating = False
    await asyncio.sleep(600)
    rig.beating = True
    await rig.connect()


async def stall(rig):
    rig.stack.world.clock_offset_ms += 600_000
    await asyncio.sleep(0.6)


OUTAGES = [restart, lose_the_gateway, freeze_the_gateway, stall]


@pytest.mark.parametrize("outage", OUTAGES)
@simulated
async def test_play_goes_on_from_the_last_move_with_its_full_time(tmp_path, outage):
    async with rig_in(tmp_path) as rig:
        first, second = await rig.deal("asha", "wei")
        await rig.take_turn(first)
        await asyncio.sleep(10)
        prompt_id, seats = rig.prompt(second).id, rig.game_view(second).seats
        await outage(rig)
        await rig.watch(second)
        assert rig.game_view(second).seats == seats
        assert rig.prompt(second).deadline_ms - rig.stack.world.now_ms() > DRAW_MS - 700
        assert not any(record.act.HasField("time_out") for record in rig.records())
        await rig.send(second, move=move(prompt_id, DRAW))


@pytest.mark.parametrize("outage", OUTAGES)
@simulated
async def test_a_timed_run_comes_back_paused_at_no_cost(tmp_path, outage):
    async with rig_in(tmp_path) as rig:
        await rig.deal("asha", game="trail", mode=trail.MODE_TIMED)
        before = rig.game_view("asha")
        await outage(rig)
        await rig.watch("asha")
        after = rig.game_view("asha")
        assert (after.paused, after.pauses_left) == (True, before.pauses_left)
        assert after.clock_left_ms > 175_000


@simulated
async def test_timers_still_fire_after_the_clock_is_set_back(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, _ = await rig.deal("asha", "wei")
        rig.stack.world.clock_offset_ms -= 3_600_000
        await rig.restart()
        await rig.watch(first)
        await until(lambda: rig.updates[first][-1].by_table, timeout_s=18)
        times = [record.time_ms for record in rig.records()]
        assert times == sorted(times)


def intercept_commits(rig, before=None, after=None):
    db = rig.stack.running["table"].env.db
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
    async with rig_in(tmp_path) as rig:
        first, second = await rig.deal("asha", "wei")
        disk = asyncio.Event()
        intercept_commits(rig, before=disk.wait)
        told, draw = len(rig.updates[second]), move(rig.prompt(first).id, DRAW)
        accepted, stale = rig.post(first, move=draw), rig.post(first, move=draw)
        watching = asyncio.create_task(rig.watch("spectator"))
        await asyncio.sleep(20)
        assert (rig.answers, len(rig.updates[second]), watching.done()) == ({}, told, False)
        disk.set()
        await asyncio.gather(rig.answer(accepted), watching)
        with refused("STALE_PROMPT"):
            await rig.answer(stale)
        await asyncio.sleep(1)
        assert not any(record.act.HasField("time_out") for record in rig.records())


@simulated
async def test_a_timer_that_waited_behind_a_slow_commit_does_not_charge_it(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, _ = await rig.deal("asha", "wei", draw_ms=1_000)
        disk = asyncio.Event()
        intercept_commits(rig, before=disk.wait)
        # The retry waits for the commit, and the look at the draw's deadline waits behind it.
        for _ in range(2):
            rig.post(first, "draw", move=move(rig.prompt(first).id, DRAW))
        await asyncio.sleep(60.25)
        disk.set()
        await asyncio.sleep(1)
        assert not any(record.act.HasField("time_out") for record in rig.records())


@simulated
async def test_timers_wait_for_a_gateway_that_has_stopped_reading_too(tmp_path):
    async def one_beat():
        yield LinkRequest()
        await asyncio.Event().wait()

    async with rig_in(tmp_path) as rig:
        await rig.deal("asha", "wei")
        credential = SecretStore(tmp_path / "secrets", rig.stack.world).stack_credential
        frozen = TableClient(Credentialed(rig.stack.running["table"].server, credential))
        async with aclosing(frozen.link(one_beat())) as responses:
            await anext(responses)
            await rig.unlink()
            await asyncio.sleep(600)
            assert not any(record.act.HasField("time_out") for record in rig.records())
            assert rig.metric("cardhall_gateway_links") == 0


@pytest.mark.parametrize("when", ["before", "after"])
@simulated
async def test_a_failed_commit_is_not_acknowledged_and_its_retry_lands_once(tmp_path, when):
    async def fail():
        raise DatabaseUnavailable("database or disk is full")

    async with rig_in(tmp_path) as rig:
        first, _ = await rig.deal("asha", "wei")
        mend, draw = intercept_commits(rig, **{when: fail}), move(rig.prompt(first).id, DRAW)
        rig.post(first, "draw", move=draw)
        await rig.link
        await asyncio.sleep(60)
        assert not rig.answers
        mend()
        await until(lambda: rig.metric("cardhall_shards_held") == 64)
        await rig.connect()
        await rig.send(first, "draw", move=draw)
        assert [record.actor for record in rig.records() if record.actor] == [first]


@simulated
async def test_a_process_whose_shard_was_taken_cannot_write(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, _ = await rig.deal("asha", "wei")
        rig.sql("UPDATE shards SET epoch = epoch + 1")
        rig.post(first, move=move(rig.prompt(first).id, DRAW))
        await rig.link
        assert not rig.answers
        assert not any(record.actor for record in rig.records())


@pytest.mark.parametrize("loss", ["DELETE FROM snapshots", "UPDATE snapshots SET body = x'0a'"])
@simulated
async def test_snapshots_can_be_lost(tmp_path, loss):
    async with rig_in(tmp_path) as rig:
        await rig.deal("asha", "wei", turns_max=2)
        await until(lambda: rig.view("asha").hand.number == 2 and rig.on_turn("asha", "wei"), 200)
        seatings, seats = rig.view("asha").seatings, rig.game_view("asha").seats
        rig.sql(loss)
        await rig.restart()
        await rig.watch("asha")
        assert (rig.view("asha").seatings, rig.game_view("asha").seats) == (seatings, seats)


@pytest.mark.parametrize("table", ["records", "stretches", "facts", "offers"])
@simulated
async def test_the_database_refuses_to_change_the_log(tmp_path, table):
    async with rig_in(tmp_path) as rig:
        await rig.sit("asha")
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            rig.sql(f"DELETE FROM {table}")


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
    async with rig_in(tmp_path) as rig:
        first, second, _ = await rig.deal("asha", "wei", "mei")
        await rig.play(first, DROP)
        await rig.sit("other", table_info(table_id="t_two"))
        unguard = ["DROP TRIGGER records_no_update", "DROP TRIGGER records_no_delete"]
        rig.sql(*unguard, f"{damage} AND table_id = '{TABLE}'")
        await rig.restart()
        with refused("TABLE_DAMAGED"):
            await rig.watch(second)
        await rig.watch("other", table_id="t_two")
        await until(lambda: rig.metric("cardhall_tables_damaged") == 1)
        found = await rig.admin.find_tables(FindTablesRequest())
        assert [bool(table.damage) for table in found.tables] == [True, False]

        for _ in range(2):
            await rig.admin.close_table(CloseTableRequest(table_id=TABLE, reason="Damaged"))
            await rig.restart()
        events = await rig.facts()
        returned = sum(seat.returned for event in events for seat in event.settled.seats)
        assert sum(event.left.paid_out for event in events) + returned == 3 * STACK
        with refused("TABLE_CLOSED"):
            await rig.watch(second)


@simulated
async def test_a_new_log_voids_live_hands_and_knows_no_old_cursor(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, _ = await rig.deal("asha", "wei")
        async with rig.stack.running["table"].env.db.transaction() as tx:
            await begin_log(tx, "log_restored")
        await rig.restart()
        (update,) = await rig.watch(first, rig.updates[first][-1].cursor)
        assert update.skipped
        assert update.view.hand.settled.voided
        assert "sealed" in kinds(event for record in rig.records() for event in record.events)
