import asyncio

from cardhall.api.table.v1 import events_pb2 as pb
from cardhall.api.table.v1.play_pb2 import Leave
from cardhall.api.table.v1.table_pb2 import CloseTableRequest, FindTablesRequest
from tests.support.refusals import refused
from tests.support.waiting import simulated, until
from tests.table.rig import DROP, STACK, TABLE, kinds, rig_in, table_info


async def leavings(rig):
    return {event.left.player_id: event.left for event in await rig.facts() if event.left.player_id}


@simulated
async def test_an_offer_gets_one_answer_for_good(tmp_path):
    async with rig_in(tmp_path) as rig:
        pair = table_info(players_max=2)
        await rig.sit("asha", pair, offer_id="o_asha")
        await rig.sit("wei", pair)
        with refused("TABLE_FULL"):
            await rig.sit("mei", pair, offer_id="o_mei")
        await rig.send("asha", leave=Leave())
        await until(lambda: leavings(rig))
        await rig.restart()
        await rig.sit("asha", pair, offer_id="o_asha")
        with refused("TABLE_FULL"):
            await rig.sit("mei", pair, offer_id="o_mei")
        assert kinds(await rig.facts()).count("seated") == 2


@simulated
async def test_offers_that_break_the_tables_limits_are_refused(tmp_path):
    async with rig_in(tmp_path) as rig:
        with refused("BUY_IN_OUT_OF_RANGE"):
            await rig.sit("asha", chips=1)
        with refused("NOT_FOUND"):
            await rig.offer("asha", top_up={"chips": 5})
        unknown = table_info()
        unknown.game = "whist"
        with refused("INVALID_REQUEST", "no game 'whist'"):
            await rig.sit("asha", unknown)
        assert not rig.records()
        await rig.sit("asha")
        with refused("ALREADY_SEATED"):
            await rig.sit("asha")
        for chips in (0, -5, 1_000_000):
            with refused("BUY_IN_OUT_OF_RANGE"):
                await rig.offer("asha", top_up={"chips": chips})
        with refused("NOT_SEATED"):
            await rig.offer("wei", top_up={"chips": 5})


@simulated
async def test_top_ups_cannot_swell_a_hands_record(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, second = await rig.deal("asha", "wei")
        for _ in range(50):
            await rig.offer(first, top_up={"chips": 1})
        with refused("LIMIT_REACHED"):
            await rig.offer(first, top_up={"chips": 1})
        await rig.offer(second, top_up={"chips": 1})


@simulated
async def test_a_drop_frees_the_stack_at_once_and_holds_the_penalty(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, second, third = await rig.deal("asha", "wei", "mei")
        await rig.offer(first, top_up={"chips": 500})
        await rig.play(first, DROP)
        left = (await leavings(rig))[first]
        assert (left.paid_out, left.held) == (STACK + 500 - 1_000, 1_000)
        await rig.send(second, leave=Leave())
        assert (await leavings(rig))[second].paid_out == STACK - 1_000
        assert [seating.stack for seating in rig.view(third).seatings] == [STACK + 1_900]


@simulated
async def test_one_who_leaves_after_the_hand_plays_it_out(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, second = await rig.deal("asha", "wei")
        await rig.send(first, leave=Leave(after_hand=True))
        await rig.take_turn(first)
        assert rig.view(first).leaving
        assert not rig.view(second).leaving
        await rig.play(second, DROP)
        assert (await leavings(rig))[first].paid_out == STACK + 950


@simulated
async def test_a_short_stack_sits_out_and_is_stood_up_unless_topped_up(tmp_path):
    async with rig_in(tmp_path) as rig:
        for player in ("asha", "wei", "mei"):
            await rig.sit(player, table_info(turns_max=1), chips=4_000)
            await rig.watch(player)
        await until(lambda: "sealed" in kinds(rig.seen("asha")))
        rescued, short = [s.player.id for s in rig.view("asha").seatings if s.top_up_by_ms]
        await rig.offer(rescued, top_up={"chips": 4_000})
        await until(lambda: rig.view("asha").hand.number == 2)
        assert short not in [seating.player.id for seating in rig.view("asha").hand.seats]
        await asyncio.sleep(16)
        assert {name: left.reason for name, left in (await leavings(rig)).items()} == {
            short: pb.LEAVE_REASON_SHORT_STACK
        }


@simulated
async def test_one_who_waits_alone_is_paid_out_though_the_table_was_unloaded(tmp_path):
    async with rig_in(tmp_path) as rig:
        info = table_info()
        info.pace.idle_wait_ms = 300_000
        await rig.sit("asha", info)
        await until(lambda: rig.metric("cardhall_tables_loaded", game="rummy") == 1)
        await until(lambda: rig.metric("cardhall_tables_loaded", game="rummy") == 0)
        assert not await leavings(rig)
        left = (await until(lambda: leavings(rig), timeout_s=300, every_s=1))["asha"]
        assert (left.paid_out, left.reason) == (STACK, pb.LEAVE_REASON_IDLE)


@simulated
async def test_a_table_that_everyone_abandons_ends_its_hand_and_pays_all_out(tmp_path):
    async with rig_in(tmp_path) as rig:
        for player in ("asha", "wei"):
            await rig.sit(player)
        await asyncio.sleep(400)
        rake = sum(event.settled.rake for event in await rig.facts())
        assert rake > 0
        assert sum(left.paid_out for left in (await leavings(rig)).values()) + rake == 2 * STACK


@simulated
async def test_closing_voids_the_hand_and_returns_every_stake(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, second, _ = await rig.deal("asha", "wei", "mei")
        await rig.play(first, DROP)
        for _ in range(2):
            await rig.admin.close_table(CloseTableRequest(table_id=TABLE, reason="Maintenance"))
        events = await rig.facts()
        returned = sum(seat.returned for event in events for seat in event.settled.seats)
        assert returned == 1_000
        assert sum(event.left.paid_out for event in events) + returned == 3 * STACK
        assert kinds(rig.seen(second))[-2:] == ["closed", "sealed"]
        assert not (await rig.admin.find_tables(FindTablesRequest())).tables
        with refused("TABLE_CLOSED"):
            await rig.sit("late")


@simulated
async def test_an_overloaded_process_starts_no_table_but_fills_those_it_has(tmp_path):
    async with rig_in(tmp_path, tables_max=1) as rig:
        await rig.sit("asha")
        with refused("OVERLOADED"):
            await rig.sit("mei", table_info(table_id="t_two"))
        await rig.sit("wei")
        found = await rig.admin.find_tables(FindTablesRequest())
        assert [len(table.seatings) for table in found.tables] == [2]
