"""Striking one result from the boards."""

from random import Random

import pytest

from cardhall.api.common.v1.common_pb2 import Exclusions
from cardhall.api.leaderboard.v1 import admin_pb2 as pb
from cardhall.api.leaderboard.v1.admin_rpc import LeaderboardAdminClient
from cardhall.leaderboard.boards import period_queue
from cardhall.leaderboard.projection import projector
from cardhall.leaderboard.schema import PROJECTED_TABLES
from tests.client.helpers import virtual_stack
from tests.leaderboard.harness import DAY, NOON_MS, WEEK, LeaderboardHarness, seat
from tests.leaderboard.test_exclusions import boards_show, leader_and_second, operator
from tests.support.refusals import refused
from tests.support.waiting import simulated, until

DAY_MS = 86_400_000


def hand_of(fact):
    return fact.events[0].settled.hand_id


async def strike(admin, player_id, hand_id, reason="A solver played it"):
    request = pb.StrikeScoreRequest(player_id=player_id, hand_id=hand_id, reason=reason)
    await admin.strike_score(request)


async def do_nothing(db):
    pass


async def results(admin, player_id, **fields):
    return await admin.list_results(pb.ListResultsRequest(player_id=player_id, **fields))


async def test_the_next_best_run_takes_the_place_of_a_struck_one(harness):
    harness.run("asha", 500, time_ms=NOON_MS - 30 * DAY_MS)
    harness.run("asha", 300, time_ms=NOON_MS - DAY_MS)
    harness.run("mei", 400)
    best = hand_of(harness.run("asha", 9_000))
    await harness.counted()

    await strike(harness.admin, "asha", best)
    await strike(harness.admin, "asha", best, "Again")

    assert await harness.scores("trail", "arcade") == [("asha", 500), ("mei", 400)]
    assert await harness.scores("trail", "arcade", period=WEEK) == [("mei", 400), ("asha", 300)]
    assert await harness.scores("trail", "arcade", period=DAY) == [("mei", 400)]
    first = await results(harness.admin, "asha", highest_first=True, page_size=2)
    assert [(each.score, each.strike_reason) for each in first.results] == [
        (9_000, "A solver played it"),
        (500, ""),
    ]
    rest = await results(
        harness.admin, "asha", highest_first=True, page_token=first.next_page_token
    )
    assert ([each.score for each in rest.results], rest.next_page_token) == ([300], "")


@pytest.mark.slow
async def test_boards_after_strikes_are_those_that_a_rebuild_makes(harness):
    random, players, played = Random(1), ["asha", "mei", "bot1", "banned"], []
    await harness.admin.apply_exclusions(
        pb.ApplyExclusionsRequest(exclusions=Exclusions(player_ids=["banned"]))
    )
    for number in range(15):
        when = {"time_ms": NOON_MS - random.randrange(9) * DAY_MS + number}
        one, other = random.sample(players, 2)
        room = random.choice(["low", "high"])
        facts = [
            harness.rummy(one, other, random.randrange(1, 4), room=room, **when),
            harness.run(one, random.randrange(3), room=room, assisted=number % 2, **when),
            harness.finish("thirty", [seat(one, won=True, place=1), seat(other, place=2)], **when),
        ]
        played += [(one, hand_of(fact)) for fact in facts]
    await harness.counted()
    for player_id, hand_id in random.sample(played, 20):
        await strike(harness.admin, player_id, hand_id)
    await harness.admin.apply_exclusions(pb.ApplyExclusionsRequest())

    async def tops():
        return [top for top in await harness.everything([]) if top.entries]

    before = await tops()
    await harness.admin.rebuild(pb.RebuildRequest())
    await harness.counted()

    assert await tops() == before


async def test_a_strike_needs_a_reason_and_a_result_of_that_player(harness):
    hand_id = hand_of(harness.rummy("asha", "mei", 50))
    private = hand_of(harness.rummy("asha", "mei", 7, private=True))
    await harness.counted()

    with refused("INVALID_REQUEST"):
        await strike(harness.admin, "asha", hand_id, " ")
    for player_id, hand in (("noor", hand_id), ("asha", private), ("asha", "h_none")):
        with refused("NOT_FOUND"):
            await strike(harness.admin, player_id, hand)
    await strike(harness.admin, "asha", hand_id)

    assert await harness.scores("rummy") == [("mei", -50)]


async def test_boards_that_were_counted_without_results_are_rebuilt_for_a_strike(harness):
    harness.run("asha", 300)
    await harness.counted()
    async with harness.env.db.transaction() as tx:  # as the migration leaves them
        await tx.execute("DELETE FROM results")
        await tx.execute("UPDATE hands_counted SET without_results = hands")
    best = hand_of(harness.run("asha", 9_000))
    await harness.counted()
    assert (await results(harness.admin, "asha")).incomplete

    with refused("OVERLOADED"):
        await strike(harness.admin, "asha", best)
    await harness.counted()
    await strike(harness.admin, "asha", best)

    assert await harness.scores("trail", "arcade") == [("asha", 300)]
    assert not (await results(harness.admin, "asha")).incomplete


@simulated
async def test_the_gateway_repeats_a_strike_that_the_leaderboard_has_lost(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        reader, leader, second = await leader_and_second(players)
        admin = LeaderboardAdminClient(operator(stack, players))
        (result,) = (await results(admin, leader)).results
        await strike(admin, leader, result.hand_id)
        await boards_show(reader, second)

        async with stack.running["leaderboard"].env.db.transaction() as tx:
            for table in (*PROJECTED_TABLES, "strikes", "fact_positions"):
                await tx.execute(f"DELETE FROM {table}")

        await boards_show(reader, leader, second)
        await boards_show(reader, second)


@pytest.mark.parametrize("then", ["strike", "ban", "rebuild", "restart"])
async def test_scores_that_wait_for_the_days_board_count_once(
    tmp_path, database_url, monkeypatch, then
):
    async with LeaderboardHarness(tmp_path, database_url) as harness:
        with monkeypatch.context() as patch:
            patch.setattr(period_queue, "work_off", do_nothing)
            struck = hand_of(harness.rummy("asha", "mei", 7))
            harness.rummy("asha", "ben", 5)

            async def is_on_the_overall_board():
                return ("asha", 12) in await harness.scores("rummy")

            await until(is_on_the_overall_board, every_s=0.01)
            assert await harness.scores("rummy", period=DAY) == []
            assert (await harness.progress()).hands_waiting == 2
            expected = {"asha": 12, "ben": -5, "mei": -7}
            if then == "strike":
                await strike(harness.admin, "asha", struck)
                expected["asha"] = 5
            elif then == "ban":
                banned = Exclusions(player_ids=["asha"])
                await harness.admin.apply_exclusions(pb.ApplyExclusionsRequest(exclusions=banned))
                del expected["asha"]
            elif then == "rebuild":
                await harness.admin.rebuild(pb.RebuildRequest())
        await harness.kill("leaderboard")
        await harness.start("leaderboard")
        await harness.counted()
        assert (await harness.progress()).hands == 2
        for period in (DAY, WEEK):
            assert await harness.scores("rummy", period=period) == list(expected.items())


async def test_the_first_writer_keeps_the_queue_short_while_the_second_is_away(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(period_queue, "work_off", do_nothing)
    monkeypatch.setattr(projector, "BATCH_HANDS_MAX", 1)
    async with LeaderboardHarness(tmp_path) as harness:
        for _ in range(period_queue.BATCHES_MAX + 3):
            harness.rummy("asha", "mei", 1)

        async def has_three():
            return ("asha", 3) in await harness.scores("rummy", period=DAY)

        await until(has_three, every_s=0.01)
        assert (await harness.progress()).hands_waiting == period_queue.BATCHES_MAX


@pytest.mark.slow
async def test_strikes_beside_both_writers_leave_every_period_alike(harness):
    random, players = Random(2), [f"p{number}" for number in range(8)]
    first = [harness.rummy(*random.sample(players, 2), 1 + number) for number in range(30)]
    await harness.counted()
    for fact in first:
        for _ in range(5):
            harness.rummy(*random.sample(players, 2), random.randrange(1, 99))
        await strike(harness.admin, fact.events[0].settled.seats[0].player.id, hand_of(fact))
    await harness.counted()
    overall = await harness.scores("rummy")
    assert sum(score for _, score in overall) == -sum(range(1, 31))
    for period in (DAY, WEEK):
        assert await harness.scores("rummy", "main", period=period) == overall
