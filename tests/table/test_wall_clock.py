"""Steps of the wall clock: a short one is ignored, and a long one dates no later table."""

import asyncio
import time

import pytest
from structlog.testing import capture_logs

from cardhall.api.table.v1.table_pb2 import CloseTableRequest
from cardhall.runtime.world import World
from cardhall.sim.virtual import VirtualWorld
from tests.support.waiting import simulated, until
from tests.table.harness import TABLE, table_info, table_service

DAY_MS = 86_400_000


@pytest.mark.parametrize("step_ms", [DAY_MS, -DAY_MS])
def test_the_real_clock_does_not_follow_a_step_at_once_and_logs_it(monkeypatch, step_ms):
    world, true_time_ns = World(), time.time_ns
    before_ms = world.now_ms()
    with capture_logs() as logs:
        monkeypatch.setattr(time, "time_ns", lambda: true_time_ns() + step_ms * 1_000_000)
        assert 0 <= world.now_ms() - before_ms < 60_000
        monkeypatch.undo()
        assert 0 <= world.now_ms() - before_ms < 60_000
    assert [line["event"] for line in logs] == ["the wall clock jumped", "the wall clock is back"]


@pytest.mark.parametrize("step_ms", [DAY_MS, -DAY_MS])
@simulated
async def test_a_step_is_followed_once_it_has_lasted_and_its_end_at_once(step_ms):
    world, true = VirtualWorld(1), VirtualWorld(1)
    world.now_ms()
    for error_ms, seconds, followed_ms in [
        (step_ms, 59, 0),
        (0, 1, 0),
        (step_ms, 59, 0),
        (step_ms, 2, step_ms),
        (0, 0, 0),
        (step_ms, 4, 0),
    ]:
        world.wall_error_ms = error_ms
        world.now_ms()
        await asyncio.sleep(seconds)
        assert world.now_ms() - true.now_ms() == followed_ms


@pytest.mark.parametrize("step_ms", [DAY_MS, -DAY_MS])
@simulated
async def test_a_short_step_leaves_no_trace_at_a_table(tmp_path, step_ms):
    async with table_service(tmp_path) as harness:
        first, _ = await harness.deal("asha", "wei")
        world, before = harness.stack.world, len(harness.records())
        world.wall_error_ms = step_ms
        await harness.take_turn(first)
        await asyncio.sleep(4)
        world.wall_error_ms = 0
        records = harness.records()[before:]
        assert [record.actor for record in records] == [first, first]
        assert all(0 <= world.now_ms() - record.time_ms < 5_000 for record in records)


@pytest.mark.parametrize("restart", [False, True])
@simulated
async def test_new_tables_have_the_right_date_once_a_long_step_is_put_right(tmp_path, restart):
    async with table_service(tmp_path) as harness:
        world = harness.stack.world
        world.clock_offset_ms += DAY_MS
        first, second = await harness.deal("asha", "wei")
        world.clock_offset_ms -= DAY_MS
        if restart:
            await harness.restart()
        await harness.watch(first)
        await harness.watch(second)
        await harness.sit("mei", table_info("trail", "t_new"))
        await harness.watch("mei", table_id="t_new")
        await until(lambda: harness.on_turn("mei"), timeout_s=5)
        times_ms = [record.time_ms for record in harness.records() if record.table_id == "t_new"]
        assert all(0 <= world.now_ms() - time_ms < 5_000 for time_ms in times_ms)
        await asyncio.sleep(10)
        assert not harness.updates[first][-1].by_table
        await until(lambda: harness.updates[first][-1].by_table, timeout_s=6)


@simulated
async def test_closing_a_table_that_is_dated_ahead_adds_no_later_step_to_its_date(tmp_path):
    async with table_service(tmp_path) as harness:
        world = harness.stack.world
        world.clock_offset_ms += DAY_MS
        await harness.sit("asha")
        world.clock_offset_ms -= DAY_MS
        await harness.restart()
        await harness.watch("asha")
        last_ms = harness.records()[-1].time_ms
        await harness.unlink()  # with no gateway, the table does not resume
        await asyncio.sleep(1)
        world.clock_offset_ms += DAY_MS

        await harness.admin.close_table(CloseTableRequest(table_id=TABLE, reason="Done."))

        assert 0 <= harness.records()[-1].time_ms - last_ms < 5_000
