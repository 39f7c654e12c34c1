"""How soon a consumer takes facts, and in how many commits."""

import asyncio
from copy import copy

import pytest
from prometheus_client import CollectorRegistry

from cardhall.api.table.v1.play_pb2 import Leave
from cardhall.runtime.db.migrations import migrate
from cardhall.runtime.events.fact_follower import (
    FOLLOWER_SCHEMA,
    FactFollower,
    is_routine,
    positions_of,
)
from tests.support.waiting import simulated, until
from tests.table.harness import table_info, table_service


async def follow(harness, apply=None, **options):
    """Each fact that is applied with its delay in ms, and the times of the commits."""
    env, applied, commits = copy(harness.stack.running["table"].env), [], []
    object.__setattr__(env, "metrics", CollectorRegistry())
    await migrate(env.db, FOLLOWER_SCHEMA)

    async def note(tx, facts):
        applied.extend((fact, env.world.now_ms() - fact.time_ms) for fact in facts)

    follower = FactFollower(
        env, apply or note, lambda: commits.append(env.world.now_ms()), **options
    )
    for job in follower.jobs:
        harness.callback(asyncio.create_task(job()).cancel)
    return applied, commits


async def keep_settling(harness):
    """Ten tables, whose hands the clock ends every few hundred milliseconds."""
    for number in range(10):
        info = table_info(
            table_id=f"t_{number}", ante=1, turns_max=1, draw_ms=37, discard_ms=1, showdown_ms=1
        )
        info.pace.next_hand_ms, info.pace.entropy_wait_ms = 0, 100
        info.pace.start_wait_ms = 0
        for player in (f"asha{number}", f"wei{number}"):
            await harness.sit(player, info)
            await harness.watch(player, table_id=info.id)
            harness.coming_back.add(player)
        await asyncio.sleep(0.013)
    await asyncio.sleep(2)


@pytest.mark.slow
@simulated
async def test_settlements_share_commits_and_a_payout_does_not_wait_with_them(tmp_path):
    async with table_service(tmp_path) as harness:
        applied, commits = await follow(harness)
        await harness.sit("meera")
        await keep_settling(harness)
        applied.clear()
        commits.clear()
        await asyncio.sleep(6)
        assert len(applied) > 100
        assert len(commits) <= 10
        assert max(delay_ms for _, delay_ms in applied) <= 1_300

        await until(lambda: commits[-1] == harness.stack.world.now_ms(), every_s=0.001)
        await harness.send("meera", leave=Leave())
        [delay_ms] = await until(lambda: [ms for fact, ms in applied if not is_routine(fact)])
        assert delay_ms <= 400


@pytest.mark.slow
@simulated
async def test_a_bad_fact_among_many_parks_only_its_table_and_the_rest_count_once(tmp_path):
    runs, bad_tables = [], set()

    async def apply(tx, facts):
        runs.append(len(facts))
        for fact in facts:
            await tx.execute("INSERT INTO taken VALUES ($1, $2)", fact.table.id, fact.number)
            if fact.table.id in bad_tables:
                raise ValueError("no sense")

    async with table_service(tmp_path) as harness:
        db = harness.stack.running["table"].env.db
        async with db.transaction() as tx:
            await tx.execute("CREATE TABLE taken (table_id TEXT, number BIGINT)")
        await follow(harness, apply=apply)
        await keep_settling(harness)
        bad_tables.add("t_3")
        await asyncio.sleep(5)

        async with db.snapshot() as then:
            positions = await positions_of(then)
            facts = await then.fetch("SELECT shard, table_id, number FROM facts")
            taken = sorted(map(tuple, await then.fetch("SELECT * FROM taken")))
            parked = await then.fetch("SELECT table_id, number, cause FROM parked_facts ORDER BY 2")
        passed = [(table, number) for shard, table, number in facts if number <= positions[shard]]
        assert sorted([*taken, *(row[:2] for row in parked)]) == sorted(passed)
        assert {row[0] for row in parked} == {"t_3"}
        assert [row[2] for row in parked[:2]] == [
            "ValueError: no sense",
            "an earlier fact of this table is parked",
        ]
        assert min(runs[-3:]) > 10


@simulated
async def test_facts_that_are_not_wanted_only_move_the_position(tmp_path):
    async with table_service(tmp_path) as harness:
        applied, _ = await follow(harness, wanted=lambda fact: fact.table.id == "t_two")
        await harness.sit("asha")
        await harness.sit("wei", table_info(table_id="t_two"))
        await until(lambda: applied)

        assert [fact.table.id for fact, _ in applied] == ["t_two"]
        assert sum(await positions_of(harness.stack.running["table"].env.db)) == 2
