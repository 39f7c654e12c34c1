import asyncio
from contextlib import asynccontextmanager
from itertools import count

import pytest

from cardhall.api.common.v1.common_pb2 import Reason
from cardhall.api.matchmaking.v1.admin_pb2 import RetryParkedFactsRequest
from cardhall.api.table.v1.log_pb2 import Offer
from cardhall.api.table.v1.play_pb2 import Move
from cardhall.api.table.v1.table_pb2 import MakeOfferRequest, MakeOfferResponse
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.api.trail.v1 import trail_pb2
from cardhall.api.wallet.v1.escrow_pb2 import HoldRequest
from cardhall.api.wallet.v1.escrow_rpc import EscrowClient
from cardhall.refusals import Refused
from cardhall.runtime.db.database import DatabaseUnavailable
from tests.matchmaking.harness import (
    FAILED,
    NOVICE,
    OPERATOR,
    SEATED,
    START,
    WAITING,
    CallBlocker,
    lost,
    open_harness,
    reply_lost,
    retried,
    rummy_room,
)
from tests.support.refusals import refused
from tests.support.waiting import simulated, until


def trail_move(prompt_id, **kind):
    move = Move(prompt_id=prompt_id)
    move.command.Pack(trail_pb2.Command(**kind))
    return move


async def start_run(player, redraws):
    """Returns the table, and a Redraw for its first prompt."""
    await player.give(redraws, "item:redraw")
    table_id = (await player.sit(room_id="trail-arcade")).table_id
    await asyncio.sleep(5)
    return table_id, trail_move((await player.look(table_id)).prompt.id, redraw={})


async def redraws_of(player):
    return sum(held.count for held in (await player.balance()).items)


# Each scenario is set up without faults, and returns the part to be played under them.


async def buy_in(harness, asha):
    async def play():
        ticket = await retried(lambda: asha.ask(private_room_id=NOVICE, request_id="it"))
        assert (await asha.end_of(ticket)).state == SEATED
        await harness.settle()
        assert await asha.chips() == (START - 50_000, 50_000)

    return play


async def buy_in_at_a_table_that_closes(harness, asha):
    (host,) = harness.players(1)
    closing = (await host.sit()).table_id
    harness.bus.deliver = lambda envelope: None
    harness.faults["read_facts"] = lost
    await harness.close_table(closing)

    async def play():
        ticket = await retried(lambda: asha.ask(room_id=NOVICE, buy_in=150_000, request_id="it"))
        seat = await asha.end_of(ticket)
        assert seat.state == SEATED
        assert seat.table_id != closing
        del harness.faults["read_facts"]
        await harness.settle()
        assert await asha.chips() == (50_000, 150_000)
        await harness.close_table(seat.table_id)

    return play


async def cancelled_buy_in(harness, asha):
    harness.faults["hold"] = reply_lost

    async def play():
        ticket = await retried(lambda: asha.ask(room_id=NOVICE, request_id="it"))
        await asyncio.sleep(2)
        await retried(lambda: asha.cancel(ticket))
        await harness.settle()
        assert (await asha.chips(), await harness.stacks()) == ((START, 0), [])

    return play


async def top_up(harness, asha):
    table_id = (await asha.sit(private_room_id=NOVICE)).table_id

    async def play():
        await retried(lambda: asha.top_up(table_id, 7, request_id="it"))
        await harness.settle()
        assert await asha.chips() == (START - 50_007, 50_007)

    return play


async def top_up_past_the_maximum(harness, asha):
    table_id = (await asha.sit(private_room_id=NOVICE)).table_id

    async def play():
        with refused("BUY_IN_OUT_OF_RANGE"):
            await retried(lambda: asha.top_up(table_id, 100_001, request_id="it"))
        await harness.settle()
        assert await asha.chips() == (START - 50_000, 50_000)

    return play


async def item_use(harness, asha):
    table_id, redraw = await start_run(asha, 2)

    async def play():
        assert await retried(lambda: asha.use_item(table_id, redraw, request_id="it")) == "redraw"
        await harness.settle()
        assert await redraws_of(asha) == 1

    return play


ROOMS = rummy_room(5) + '[rooms.trail-arcade]\nname = "Arcade"\ngame = "trail"\n'
SCENARIOS = [
    buy_in,
    buy_in_at_a_table_that_closes,
    cancelled_buy_in,
    top_up,
    top_up_past_the_maximum,
    item_use,
]


class CommitFault:
    """Fails the nth of matchmaking's transactions from now."""

    def __init__(self, harness, nth, lands, crashes):
        self._harness, self._left, self._lands, self._crashes = harness, nth, lands, crashes
        self.injected = False
        self.restart = None

    @asynccontextmanager
    async def __call__(self, transaction):
        async with transaction() as tx:
            changes = await tx.fetch_value("SELECT total_changes()")
            yield tx
            if await tx.fetch_value("SELECT total_changes()") > changes:
                self._left -= 1
            mine = self._left == 0 and not self.injected
            self.injected |= mine
            if mine and not self._lands:
                await self._inject()
        if mine:
            await self._inject()

    async def _inject(self):
        if self._crashes:
            self.restart = asyncio.ensure_future(self._harness.restart("matchmaking"))
            await asyncio.Event().wait()
        raise DatabaseUnavailable("the test says so")


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("crashes", [True, False], ids=["crash", "error"])
@simulated
@pytest.mark.slow
async def test_a_fault_before_or_after_any_commit_strands_nothing(tmp_path, scenario, crashes):
    async with open_harness(tmp_path, rooms=ROOMS) as harness:
        for nth in count(1):
            for lands in (False, True):
                play = await scenario(harness, *harness.players(1))
                harness.around_commit = fault = CommitFault(harness, nth, lands, crashes)
                await play()
                harness.around_commit = None
                if fault.restart:
                    await fault.restart
            if not fault.injected:
                break
        assert nth > 3


@pytest.mark.parametrize(
    ("scenario", "call"),
    [(scenario, call) for scenario in (buy_in, top_up, item_use) for call in ("hold", "make_offer")]
    + [
        (buy_in_at_a_table_that_closes, "make_offer"),
        (buy_in_at_a_table_that_closes, "refund"),
        (cancelled_buy_in, "refund"),
        (top_up_past_the_maximum, "make_offer"),
        (top_up_past_the_maximum, "refund"),
    ],
)
@simulated
async def test_a_call_that_is_lost_or_late_or_whose_callee_dies_changes_nothing(
    tmp_path, scenario, call
):
    async with open_harness(tmp_path, rooms=ROOMS) as harness:
        late = []

        async def delayed(send):
            late.append(send)
            await asyncio.Event().wait()

        async def callee_dies(send):
            await send()
            await harness.restart("table" if call == "make_offer" else "wallet")
            await lost(send)

        for fault in (lost, reply_lost, delayed, callee_dies):
            (asha,) = harness.players(1)
            play = await scenario(harness, asha)
            harness.faults[call] = lambda send, fault=fault: (
                harness.faults.pop(call) and fault(send)
            )
            await play()
            assert call not in harness.faults
            await harness.settle()
            before = await asha.balance(), await harness.stacks()
            while late:
                await late.pop()()
            await harness.settle()
            assert (await asha.balance(), await harness.stacks()) == before


@simulated
async def test_a_seat_request_that_arrives_after_its_refused_retry_seats_nobody(tmp_path):
    async with open_harness(tmp_path) as harness:
        host, asha = harness.players(2)
        table_id = (await host.sit()).table_id
        late = []

        async def delayed_while_the_table_fills(send):
            del harness.faults["make_offer"]
            late.append(send)
            await blocker(lambda: asyncio.sleep(0))
            await lost(send)

        # The last chairs go while the first request is on its way.
        blocker = CallBlocker()
        harness.faults["make_offer"] = delayed_while_the_table_fills
        ticket = await asha.ask(table_id=table_id)
        await blocker.reached.wait()
        others = harness.players(4)
        await seat_without_matchmaking(harness, table_id, others)
        blocker.released.set()
        ended = await asha.end_of(ticket)
        assert (ended.state, ended.refusal.reason) == (FAILED, Reason.REASON_TABLE_FULL)

        await others[0].leave(table_id)
        assert (await late[0]()).refusal.reason == Reason.REASON_TABLE_FULL
        await harness.settle()
        assert await asha.chips() == (START, 0)
        assert asha.id not in dict(await harness.stacks())


async def seat_without_matchmaking(harness, table_id, players):
    for player in players:
        offer = Offer(id=f"o_{player.id}", table_id=table_id, player={"id": player.id})
        offer.buy_in.chips = 5_000
        offer.buy_in.table.CopyFrom((await player.look(table_id)).view.info)
        hold = HoldRequest(offer_id=offer.id, player=offer.player, chips=5_000)
        await EscrowClient(harness.inner("wallet")).hold(hold)
        await TableClient(harness.inner("table")).make_offer(MakeOfferRequest(offer=offer))


@simulated
async def test_a_top_up_that_races_a_leave_is_paid_back_once(tmp_path):
    async with open_harness(tmp_path) as harness:

        async def slow(send):
            await asyncio.sleep(0.02)
            return await send()

        harness.faults.update(hold=slow, make_offer=slow)
        outcomes = set()
        for step, asha in enumerate(harness.players(8)):
            table_id = (await asha.sit()).table_id
            topping = asyncio.ensure_future(asha.top_up(table_id, 9_000))
            await asyncio.sleep(step * 0.01)
            await asha.leave(table_id)
            (outcome,) = await asyncio.gather(topping, return_exceptions=True)
            outcomes.add(outcome and outcome.reason)
            await harness.settle()
            assert await asha.chips() == (START, 0)
        assert outcomes == {None, Reason.REASON_NOT_SEATED}


async def test_a_top_up_is_made_once_however_often_it_is_sent(tmp_path, database_url):
    async with open_harness(tmp_path, database_url) as harness:
        asha, other = harness.players(2)
        table_id = (await asha.sit()).table_id
        await asyncio.gather(*(asha.top_up(table_id, 150_000, request_id="it") for _ in range(5)))
        assert await harness.stacks() == [(asha.id, START)]
        for reason, player, chips, request_id in [
            ("REQUEST_ID_REUSED", asha, 1, "it"),
            ("INSUFFICIENT_FUNDS", asha, 1, "a"),
            ("BUY_IN_OUT_OF_RANGE", asha, 0, "b"),
            ("BUY_IN_OUT_OF_RANGE", asha, -5, "b"),
            ("BUY_IN_OUT_OF_RANGE", asha, 2**63 - 1, "b"),
            ("NOT_SEATED", other, 1, "it"),
        ]:
            with refused(reason):
                await player.top_up(table_id, chips, request_id=request_id)
        await asha.leave(table_id)
        await harness.restart("matchmaking")
        await asha.top_up(table_id, 150_000, request_id="it")
        await harness.settle()
        assert await asha.chips() == (START, 0)


@simulated
async def test_a_refused_item_use_costs_nothing(tmp_path):
    async with open_harness(tmp_path) as harness:
        (asha,) = harness.players(1)
        table_id, redraw = await start_run(asha, 4)
        garbled = Move(command={"type_url": redraw.command.type_url, "value": b"\xff"})
        for reason, move in [
            ("INVALID_REQUEST", Move()),
            ("INVALID_REQUEST", garbled),
            ("LIMIT_REACHED", trail_move("x" * 2_000, redraw={})),
            ("INVALID_REQUEST", trail_move(redraw.prompt_id, lay={"cell": 22})),
            ("INSUFFICIENT_FUNDS", trail_move(redraw.prompt_id, hammer={"cell": 21})),
        ]:
            with refused(reason):
                await asha.use_item(table_id, move)
        with refused("BUY_IN_OUT_OF_RANGE", "Nothing is staked"):
            await asha.top_up(table_id, 1)
        for _ in range(3):
            await asha.use_item(table_id, redraw)
        with pytest.raises(Refused, match="item"):
            await asha.use_item(table_id, redraw)
        assert await redraws_of(asha) == 1


@simulated
async def test_a_ticket_stops_after_five_tables_have_turned_it_down(tmp_path):
    async with open_harness(tmp_path) as harness:
        (asha,) = harness.players(1)
        full = MakeOfferResponse(refusal={"reason": Reason.REASON_TABLE_FULL})
        harness.faults["make_offer"] = lambda send: asyncio.sleep(0, full)
        assert (await asha.end_of(await asha.ask(room_id=NOVICE))).state == FAILED
        await harness.settle()
        assert harness.metric("offers_total", kind="buy_in", outcome="refused") == 5
        assert await asha.chips() == (START, 0)


@simulated
async def test_a_fact_that_contradicts_a_refusal_is_parked(tmp_path):
    async with open_harness(tmp_path) as harness:
        asha, other = harness.players(2)
        sends = []

        async def false_refusal(send):
            sends.append(send)
            return MakeOfferResponse(refusal={"reason": Reason.REASON_OVERLOADED})

        harness.faults["make_offer"] = false_refusal
        assert (await asha.end_of(await asha.ask(room_id="trail-timed"))).state == FAILED
        harness.faults.clear()
        await sends[0]()
        await until(lambda: harness.metric("parked_facts"))
        await other.sit()
        answer = await harness.admin.retry_parked_facts(RetryParkedFactsRequest(), OPERATOR)
        assert (answer.applied, answer.remaining) == (0, 1)


async def test_a_pause_finishes_what_is_in_flight_and_holds_off_the_rest(tmp_path, database_url):
    async with open_harness(tmp_path, database_url) as harness:
        early, late = harness.players(2)
        harness.faults["make_offer"] = blocker = CallBlocker()
        under_way = await early.ask(room_id=NOVICE)
        await blocker.reached.wait()
        began = await harness.pause(60_000)
        assert began.in_flight == 1
        held_off = await late.ask(room_id=NOVICE)
        blocker.released.set()
        seat = await early.end_of(under_way)

        await harness.restart("matchmaking")
        with refused("UNAVAILABLE", "backup"):
            await early.top_up(seat.table_id, 1)
        assert (await late.get(held_off, 300)).state == WAITING
        extended = await harness.pause(60_000)
        assert (extended.in_flight, extended.since_ms) == (0, began.since_ms)
        assert await late.chips() == (START, 0)
        await harness.pause(0)
        assert (await late.end_of(held_off)).state == SEATED


@pytest.mark.parametrize("jump_ms", [0, -3_600_000])
@simulated
async def test_a_pause_lapses_by_itself_and_the_next_call_can_tell(tmp_path, jump_ms):
    async with open_harness(tmp_path) as harness:
        (asha,) = harness.players(1)
        began = await harness.pause(3_000)
        harness.world.clock_offset_ms += jump_ms
        await asha.sit()
        assert asyncio.get_running_loop().time() < 4
        assert (await harness.pause(3_000)).since_ms != began.since_ms
