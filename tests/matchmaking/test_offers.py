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
from tests.matchmaking.venue import (
    FAILED,
    NOVICE,
    OPERATOR,
    SEATED,
    START,
    WAITING,
    Gate,
    lost,
    open_venue,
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


async def start_run(guest, redraws):
    """Returns the table, and a Redraw for its first prompt."""
    await guest.give(redraws, "item:redraw")
    table_id = (await guest.sit(room_id="trail-arcade")).table_id
    await asyncio.sleep(5)
    return table_id, trail_move((await guest.look(table_id)).prompt.id, redraw={})


async def redraws_of(guest):
    return sum(held.count for held in (await guest.balance()).items)


# Each story is set up without faults, and returns the part to be played under them.


async def buy_in(venue, asha):
    async def play():
        ticket = await retried(lambda: asha.ask(private_room_id=NOVICE, request_id="it"))
        assert (await asha.end_of(ticket)).state == SEATED
        await venue.settle()
        assert await asha.chips() == (START - 50_000, 50_000)

    return play


async def buy_in_at_a_table_that_closes(venue, asha):
    (host,) = venue.guests(1)
    closing = (await host.sit()).table_id
    venue.bus.deliver = lambda envelope: None
    venue.faults["read_facts"] = lost
    await venue.close_table(closing)

    async def play():
        ticket = await retried(lambda: asha.ask(room_id=NOVICE, buy_in=150_000, request_id="it"))
        seat = await asha.end_of(ticket)
        assert seat.state == SEATED
        assert seat.table_id != closing
        del venue.faults["read_facts"]
        await venue.settle()
        assert await asha.chips() == (50_000, 150_000)
        await venue.close_table(seat.table_id)

    return play


async def cancelled_buy_in(venue, asha):
    venue.faults["hold"] = reply_lost

    async def play():
        ticket = await retried(lambda: asha.ask(room_id=NOVICE, request_id="it"))
        await asyncio.sleep(2)
        await retried(lambda: asha.cancel(ticket))
        await venue.settle()
        assert (await asha.chips(), await venue.stacks()) == ((START, 0), [])

    return play


async def top_up(venue, asha):
    table_id = (await asha.sit(private_room_id=NOVICE)).table_id

    async def play():
        await retried(lambda: asha.top_up(table_id, 7, request_id="it"))
        await venue.settle()
        assert await asha.chips() == (START - 50_007, 50_007)

    return play


async def top_up_past_the_maximum(venue, asha):
    table_id = (await asha.sit(private_room_id=NOVICE)).table_id

    async def play():
        with refused("BUY_IN_OUT_OF_RANGE"):
            await retried(lambda: asha.top_up(table_id, 100_001, request_id="it"))
        await venue.settle()
        assert await asha.chips() == (START - 50_000, 50_000)

    return play


async def item_use(venue, asha):
    table_id, redraw = await start_run(asha, 2)

    async def play():
        assert await retried(lambda: asha.use_item(table_id, redraw, request_id="it")) == "redraw"
        await venue.settle()
        assert await redraws_of(asha) == 1

    return play


ROOMS = rummy_room(5) + '[rooms.trail-arcade]\nname = "Arcade"\ngame = "trail"\n'
STORIES = [
    buy_in,
    buy_in_at_a_table_that_closes,
    cancelled_buy_in,
    top_up,
    top_up_past_the_maximum,
    item_use,
]


class CommitFault:
    """Strikes the nth of matchmaking's transactions from now."""

    def __init__(self, venue, nth, lands, crashes):
        self._venue, self._left, self._lands, self._crashes = venue, nth, lands, crashes
        self.struck = False
        self.restart = None

    @asynccontextmanager
    async def __call__(self, transaction):
        async with transaction() as tx:
            changes = await tx.fetch_value("SELECT total_changes()")
            yield tx
            self._left -= await tx.fetch_value("SELECT total_changes()") > changes
            mine = self._left == 0 and not self.struck
            self.struck |= mine
            if mine and not self._lands:
                await self._strike()
        if mine:
            await self._strike()

    async def _strike(self):
        if self._crashes:
            self.restart = asyncio.ensure_future(self._venue.restart("matchmaking"))
            await asyncio.Event().wait()
        raise DatabaseUnavailable("the test says so")


@pytest.mark.parametrize("story", STORIES)
@pytest.mark.parametrize("crashes", [True, False], ids=["crash", "error"])
@simulated
async def test_a_fault_before_or_after_any_commit_strands_nothing(tmp_path, story, crashes):
    async with open_venue(tmp_path, rooms=ROOMS) as venue:
        for nth in count(1):
            for lands in (False, True):
                play = await story(venue, *venue.guests(1))
                venue.around_commit = fault = CommitFault(venue, nth, lands, crashes)
                await play()
                venue.around_commit = None
                if fault.restart:
                    await fault.restart
            if not fault.struck:
                break
        assert nth > 3


@pytest.mark.parametrize(
    ("story", "call"),
    [(story, call) for story in (buy_in, top_up, item_use) for call in ("hold", "make_offer")]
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
    tmp_path, story, call
):
    async with open_venue(tmp_path, rooms=ROOMS) as venue:
        late = []

        async def delayed(send):
            late.append(send)
            await asyncio.Event().wait()

        async def callee_dies(send):
            await send()
            await venue.restart("table" if call == "make_offer" else "wallet")
            await lost(send)

        for fault in (lost, reply_lost, delayed, callee_dies):
            (asha,) = venue.guests(1)
            play = await story(venue, asha)
            venue.faults[call] = lambda send, fault=fault: venue.faults.pop(call) and fault(send)
            await play()
            assert call not in venue.faults
            await venue.settle()
            before = await asha.balance(), await venue.stacks()
            while late:
                await late.pop()()
            await venue.settle()
            assert (await asha.balance(), await venue.stacks()) == before


@simulated
async def test_a_seat_request_that_arrives_after_its_refused_retry_seats_nobody(tmp_path):
    async with open_venue(tmp_path) as venue:
        host, asha = venue.guests(2)
        table_id = (await host.sit()).table_id
        late = []

        async def delayed_while_the_table_fills(send):
            del venue.faults["make_offer"]
            late.append(send)
            await gate(lambda: asyncio.sleep(0))
            await lost(send)

        # The last chairs go while the first request is on its way.
        gate = Gate()
        venue.faults["make_offer"] = delayed_while_the_table_fills
        ticket = await asha.ask(table_id=table_id)
        await gate.reached.wait()
        others = venue.guests(4)
        await seat_behind_its_back(venue, table_id, others)
        gate.opened.set()
        ended = await asha.end_of(ticket)
        assert (ended.state, ended.refusal.reason) == (FAILED, Reason.REASON_TABLE_FULL)

        await others[0].leave(table_id)
        assert (await late[0]()).refusal.reason == Reason.REASON_TABLE_FULL
        await venue.settle()
        assert await asha.chips() == (START, 0)
        assert asha.id not in dict(await venue.stacks())


async def seat_behind_its_back(venue, table_id, guests):
    for guest in guests:
        offer = Offer(id=f"o_{guest.id}", table_id=table_id, player={"id": guest.id})
        offer.buy_in.chips = 5_000
        offer.buy_in.table.CopyFrom((await guest.look(table_id)).view.info)
        hold = HoldRequest(offer_id=offer.id, player=offer.player, chips=5_000)
        await EscrowClient(venue.inner("wallet")).hold(hold)
        await TableClient(venue.inner("table")).make_offer(MakeOfferRequest(offer=offer))


@simulated
async def test_a_top_up_that_races_a_leave_is_paid_back_once(tmp_path):
    async with open_venue(tmp_path) as venue:

        async def slow(send):
            await asyncio.sleep(0.02)
            return await send()

        venue.faults.update(hold=slow, make_offer=slow)
        outcomes = set()
        for step, asha in enumerate(venue.guests(8)):
            table_id = (await asha.sit()).table_id
            topping = asyncio.ensure_future(asha.top_up(table_id, 9_000))
            await asyncio.sleep(step * 0.01)
            await asha.leave(table_id)
            (outcome,) = await asyncio.gather(topping, return_exceptions=True)
            outcomes.add(outcome and outcome.reason)
            await venue.settle()
            assert await asha.chips() == (START, 0)
        assert outcomes == {None, Reason.REASON_NOT_SEATED}


async def test_a_top_up_is_made_once_however_often_it_is_sent(tmp_path, database_url):
    async with open_venue(tmp_path, database_url) as venue:
        asha, other = venue.guests(2)
        table_id = (await asha.sit()).table_id
        await asyncio.gather(*(asha.top_up(table_id, 150_000, request_id="it") for _ in range(5)))
        assert await venue.stacks() == [(asha.id, START)]
        for reason, guest, chips, request_id in [
            ("REQUEST_ID_REUSED", asha, 1, "it"),
            ("INSUFFICIENT_FUNDS", asha, 1, "a"),
            ("BUY_IN_OUT_OF_RANGE", asha, 0, "b"),
            ("BUY_IN_OUT_OF_RANGE", asha, -5, "b"),
            ("BUY_IN_OUT_OF_RANGE", asha, 2**63 - 1, "b"),
            ("NOT_SEATED", other, 1, "it"),
        ]:
            with refused(reason):
                await guest.top_up(table_id, chips, request_id=request_id)
        await asha.leave(table_id)
        await venue.restart("matchmaking")
        await asha.top_up(table_id, 150_000, request_id="it")
        await venue.settle()
        assert await asha.chips() == (START, 0)


@simulated
async def test_a_refused_item_use_costs_nothing(tmp_path):
    async with open_venue(tmp_path) as venue:
        (asha,) = venue.guests(1)
        table_id, redraw = await start_run(asha, 4)
        garbled = Move(command={"type_url": redraw.command.type_url, "value": b"\xff"})
        for reason, move in [
            ("INVALID_REQUEST", Move()),
            ("INVALID_REQUEST", garbled),
            ("INVALID_REQUEST", trail_move("x" * 2_000, redraw={})),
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
    async with open_venue(tmp_path) as venue:
        (asha,) = venue.guests(1)
        full = MakeOfferResponse(refusal={"reason": Reason.REASON_TABLE_FULL})
        venue.faults["make_offer"] = lambda send: asyncio.sleep(0, full)
        assert (await asha.end_of(await asha.ask(room_id=NOVICE))).state == FAILED
        await venue.settle()
        assert venue.metric("offers_total", kind="buy_in", outcome="refused") == 5
        assert await asha.chips() == (START, 0)


@simulated
async def test_a_fact_that_contradicts_a_refusal_is_parked(tmp_path):
    async with open_venue(tmp_path) as venue:
        asha, other = venue.guests(2)
        sends = []

        async def false_refusal(send):
            sends.append(send)
            return MakeOfferResponse(refusal={"reason": Reason.REASON_OVERLOADED})

        venue.faults["make_offer"] = false_refusal
        assert (await asha.end_of(await asha.ask(room_id="trail-timed"))).state == FAILED
        venue.faults.clear()
        await sends[0]()
        await until(lambda: venue.metric("parked_facts"))
        await other.sit()
        answer = await venue.admin.retry_parked_facts(RetryParkedFactsRequest(), OPERATOR)
        assert (answer.applied, answer.remaining) == (0, 1)


async def test_a_pause_finishes_what_is_in_flight_and_holds_off_the_rest(tmp_path, database_url):
    async with open_venue(tmp_path, database_url) as venue:
        early, late = venue.guests(2)
        venue.faults["make_offer"] = gate = Gate()
        under_way = await early.ask(room_id=NOVICE)
        await gate.reached.wait()
        began = await venue.pause(60_000)
        assert began.in_flight == 1
        held_off = await late.ask(room_id=NOVICE)
        gate.opened.set()
        seat = await early.end_of(under_way)

        await venue.restart("matchmaking")
        with refused("UNAVAILABLE", "backup"):
            await early.top_up(seat.table_id, 1)
        assert (await late.get(held_off, 300)).state == WAITING
        extended = await venue.pause(60_000)
        assert (extended.in_flight, extended.since_ms) == (0, began.since_ms)
        assert await late.chips() == (START, 0)
        await venue.pause(0)
        assert (await late.end_of(held_off)).state == SEATED


@pytest.mark.parametrize("jump_ms", [0, -3_600_000])
@simulated
async def test_a_pause_lapses_by_itself_and_the_next_call_can_tell(tmp_path, jump_ms):
    async with open_venue(tmp_path) as venue:
        (asha,) = venue.guests(1)
        began = await venue.pause(3_000)
        venue.world.clock_offset_ms += jump_ms
        await asha.sit()
        assert asyncio.get_running_loop().time() < 4
        assert (await venue.pause(3_000)).since_ms != began.since_ms
