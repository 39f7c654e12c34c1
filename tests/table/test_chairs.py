import asyncio

import pytest

from cardhall.api.table.v1 import events_pb2 as pb
from cardhall.api.table.v1.play_pb2 import Leave
from cardhall.api.table.v1.table_pb2 import CloseTableRequest, FindTablesRequest
from tests.support.refusals import refused
from tests.support.waiting import simulated, until
from tests.table.harness import DROP, STACK, TABLE, kinds, table_info, table_service


async def leavings(harness):
    return {
        event.left.player_id: event.left for event in await harness.facts() if event.left.player_id
    }


@simulated
async def test_an_offer_gets_one_answer_for_good(tmp_path):
    async with table_service(tmp_path) as harness:
        pair = table_info(players_max=2)
        await harness.sit("asha", pair, offer_id="o_asha")
        await harness.sit("wei", pair)
        with refused("TABLE_FULL"):
            await harness.sit("mei", pair, offer_id="o_mei")
        await harness.send("asha", leave=Leave())
        await until(lambda: leavings(harness))
        await harness.restart()
        await harness.sit("asha", pair, offer_id="o_asha")
        with refused("TABLE_FULL"):
            await harness.sit("mei", pair, offer_id="o_mei")
        assert kinds(await harness.facts()).count("seated") == 2


@simulated
async def test_offers_that_break_the_tables_limits_are_refused(tmp_path):
    async with table_service(tmp_path) as harness:
        with refused("BUY_IN_OUT_OF_RANGE"):
            await harness.sit("asha", chips=1)
        with refused("NOT_FOUND"):
            await harness.offer("asha", top_up={"chips": 5})
        unknown = table_info()
        unknown.game = "whist"
        with refused("INVALID_REQUEST", "no game 'whist'"):
            await harness.sit("asha", unknown)
        assert not harness.records()
        await harness.sit("asha")
        with refused("ALREADY_SEATED"):
            await harness.sit("asha")
        for chips in (0, -5, 1_000_000):
            with refused("BUY_IN_OUT_OF_RANGE"):
                await harness.offer("asha", top_up={"chips": chips})
        with refused("NOT_SEATED"):
            await harness.offer("wei", top_up={"chips": 5})


@simulated
async def test_top_ups_cannot_swell_a_hands_record(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei")
        for _ in range(50):
            await harness.offer(first, top_up={"chips": 1})
        with refused("LIMIT_REACHED"):
            await harness.offer(first, top_up={"chips": 1})
        await harness.offer(second, top_up={"chips": 1})


@simulated
async def test_a_drop_frees_the_stack_at_once_and_holds_the_penalty(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second, third = await harness.deal("asha", "wei", "mei")
        await harness.offer(first, top_up={"chips": 500})
        await harness.play(first, DROP)
        left = (await leavings(harness))[first]
        assert (left.paid_out, left.held) == (STACK + 500 - 1_000, 1_000)
        await harness.send(second, leave=Leave())
        assert (await leavings(harness))[second].paid_out == STACK - 1_000
        assert [seating.stack for seating in harness.view(third).seatings] == [STACK + 1_900]


@simulated
async def test_one_who_leaves_after_the_hand_plays_it_out(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei")
        await harness.send(first, leave=Leave(after_hand=True))
        await harness.take_turn(first)
        assert harness.view(first).leaving
        assert not harness.view(second).leaving
        await harness.play(second, DROP)
        assert (await leavings(harness))[first].paid_out == STACK + 950


@simulated
async def test_a_short_stack_sits_out_and_is_stood_up_unless_topped_up(tmp_path):
    async with table_service(tmp_path) as harness:
        for player in ("asha", "wei", "mei"):
            await harness.sit(player, table_info(turns_max=1), chips=4_000)
            await harness.watch(player)
        await until(lambda: "sealed" in kinds(harness.seen("asha")))
        rescued, short = [s.player.id for s in harness.view("asha").seatings if s.top_up_by_ms]
        await harness.offer(rescued, top_up={"chips": 4_000})
        await until(lambda: harness.view("asha").hand.number == 2)
        assert short not in [seating.player.id for seating in harness.view("asha").hand.seats]
        await asyncio.sleep(16)
        assert {name: left.reason for name, left in (await leavings(harness)).items()} == {
            short: pb.LEAVE_REASON_SHORT_STACK
        }


@simulated
async def test_one_who_waits_alone_is_paid_out_though_the_table_was_unloaded(tmp_path):
    async with table_service(tmp_path) as harness:
        info = table_info()
        info.pace.idle_wait_ms = 300_000
        await harness.sit("asha", info)
        await until(lambda: harness.metric("cardhall_tables_loaded", game="rummy") == 1)
        await until(lambda: harness.metric("cardhall_tables_loaded", game="rummy") == 0)
        assert not await leavings(harness)
        left = (await until(lambda: leavings(harness), timeout_s=300, every_s=1))["asha"]
        assert (left.paid_out, left.reason) == (STACK, pb.LEAVE_REASON_IDLE)


@simulated
async def test_a_table_that_everyone_abandons_ends_its_hand_and_pays_all_out(tmp_path):
    async with table_service(tmp_path) as harness:
        for player in ("asha", "wei"):
            await harness.sit(player)
            await harness.watch(player)
        await asyncio.sleep(400)
        rake = sum(event.settled.rake for event in await harness.facts())
        assert rake > 0
        assert sum(left.paid_out for left in (await leavings(harness)).values()) + rake == 2 * STACK


@simulated
async def test_closing_voids_the_hand_and_returns_every_stake(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second, _ = await harness.deal("asha", "wei", "mei")
        await harness.play(first, DROP)
        for _ in range(2):
            await harness.admin.close_table(CloseTableRequest(table_id=TABLE, reason="Maintenance"))
        events = await harness.facts()
        returned = sum(seat.returned for event in events for seat in event.settled.seats)
        assert returned == 1_000
        assert sum(event.left.paid_out for event in events) + returned == 3 * STACK
        assert kinds(harness.seen(second))[-2:] == ["closed", "sealed"]
        assert not (await harness.admin.find_tables(FindTablesRequest())).tables
        with refused("TABLE_CLOSED"):
            await harness.sit("late")


@simulated
async def test_an_overloaded_process_starts_no_table_but_fills_those_it_has(tmp_path):
    async with table_service(tmp_path, tables_max=1) as harness:
        await harness.sit("asha")
        with refused("OVERLOADED"):
            await harness.sit("mei", table_info(table_id="t_two"))
        await harness.sit("wei")
        found = await harness.admin.find_tables(FindTablesRequest())
        assert [len(table.seatings) for table in found.tables] == [2]


@pytest.mark.parametrize("rounds", range(1, 16))
@simulated
async def test_an_offer_whose_caller_gives_up_at_any_moment_is_taken_once(tmp_path, rounds):
    async with table_service(tmp_path) as harness:
        await harness.sit("asha")
        top_up = {"offer_id": "o_again", "top_up": {"chips": 500}}
        first_try = asyncio.create_task(harness.offer("asha", **top_up))
        for _ in range(rounds):
            await asyncio.sleep(0)
        first_try.cancel()

        await harness.offer("asha", **top_up)

        assert kinds(await harness.facts()).count("topped_up") == 1
        assert harness.metric("cardhall_commit_failures_total") == 0
