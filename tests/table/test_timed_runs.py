import asyncio

import pytest

from cardhall.api.trail.v1 import trail_pb2 as trail
from tests.support.waiting import simulated
from tests.table.harness import table_service
from tests.table.test_game_faults import verify_log
from tests.table.test_outages import OUTAGES


@pytest.mark.parametrize("outage", OUTAGES)
@simulated
async def test_a_timed_run_gets_back_only_the_outage(tmp_path, outage):
    async with table_service(tmp_path) as harness:
        await harness.deal("asha", game="trail", mode=trail.MODE_TIMED)
        for left_ms in (100_000, 20_000):
            told = (harness.seen("asha"), harness.updates["asha"][-1].cursor)
            await asyncio.sleep(80)
            assert (harness.seen("asha"), harness.updates["asha"][-1].cursor) == told
            await outage(harness)
            await harness.watch("asha")
            assert harness.game_view("asha").paused
            assert abs(harness.game_view("asha").clock_left_ms - left_ms) <= 7_000
            await harness.play("asha", trail.Command(resume=trail.Resume()))
        verify_log(harness)


@pytest.mark.parametrize("mode", [trail.MODE_TIMED, trail.MODE_ARCADE])
@simulated
async def test_nothing_is_logged_while_no_clock_runs(tmp_path, mode):
    async with table_service(tmp_path) as harness:
        await harness.deal("asha", game="trail", mode=mode)
        if mode == trail.MODE_TIMED:
            await harness.play("asha", trail.Command(pause=trail.Pause()))
        before = harness.records()
        await asyncio.sleep(60)
        assert harness.records() == before
