import asyncio

import pytest

from cardhall.api.common.v1.common_pb2 import Reason
from cardhall.api.leaderboard.v1.rating_pb2 import GetRatingsResponse
from cardhall.refusals import Refused
from tests.matchmaking.venue import (
    CANCELLED,
    EXPIRED,
    FAILED,
    NOVICE,
    SEATED,
    START,
    WAITING,
    Gate,
    Venue,
    lost,
    open_venue,
    rummy_room,
)
from tests.support.refusals import refused
from tests.support.waiting import simulated


def seconds():
    return asyncio.get_running_loop().time()


async def race_for_the_last_chair(venue, racers, target):
    (host,) = venue.guests(1)
    hosted = await host.sit(**{"room_id" if target == "table_id" else "private_room_id": NOVICE})

    async def try_for_it(guest):
        try:
            ticket = await guest.end_of(await guest.ask(**{target: getattr(hosted, target)}))
        except Refused as refusal:
            return refusal.reason
        return ticket.refusal.reason

    reasons = await asyncio.gather(*map(try_for_it, racers))
    await venue.settle()
    outcomes = [(reason, await g.chips()) for reason, g in zip(reasons, racers, strict=True)]
    losers = [(Reason.REASON_TABLE_FULL, (START, 0))] * (len(racers) - 1)
    assert sorted(outcomes) == [(Reason.REASON_UNSPECIFIED, (START - 50_000, 50_000)), *losers]


@pytest.mark.parametrize("target", ["table_id", "invitation_code"])
async def test_one_racer_gets_the_last_chair_and_the_rest_keep_their_chips(
    tmp_path, database_url, target
):
    async with open_venue(tmp_path, database_url, rooms=rummy_room(2)) as venue:
        await race_for_the_last_chair(venue, venue.guests(4), target)


async def test_asking_many_times_gives_one_ticket_and_one_buy_in(tmp_path, database_url):
    async with open_venue(tmp_path, database_url) as venue:
        (asha,) = venue.guests(1)
        venue.faults["make_offer"] = gate = Gate()
        all_in = {"room_id": NOVICE, "buy_in": START}
        asked = await asyncio.gather(*(asha.ask(**all_in, request_id=name) for name in "aabbc"))
        await gate.reached.wait()
        asked.append(await asha.ask(**all_in, request_id="with an empty wallet"))
        assert len({ticket.id for ticket in asked}) == 1
        assert [ticket.id for ticket in (await asha.whereabouts()).tickets] == [asked[0].id]
        gate.opened.set()
        seat = await asha.end_of(asked[0])

        await venue.restart("matchmaking")
        for request_id in "abc":
            assert await asha.ask(**all_in, request_id=request_id) == seat
        with refused("REQUEST_ID_REUSED"):
            await asha.ask(room_id="trail-timed", request_id="b")
        await venue.settle()
        assert await venue.stacks() == [(asha.id, START)]


@simulated
async def test_a_player_has_one_seat_or_ticket_in_each_game(tmp_path):
    async with open_venue(tmp_path) as venue:
        asha, host = venue.guests(2)
        code = (await host.sit(private_room_id=NOVICE)).invitation_code
        await venue.pause(1_000)
        ticket = await asha.ask(room_id=NOVICE)
        with refused("ALREADY_SEATED", "Cancel that ticket"):
            await asha.ask(room_id="rummy-junior")
        seat = await asha.end_of(ticket)
        for target in (
            {"room_id": NOVICE},
            {"table_id": seat.table_id},
            {"quick_match_game": "rummy"},
            {"private_room_id": NOVICE},
            {"invitation_code": code},
        ):
            with refused("ALREADY_SEATED", "already have a seat"):
                await asha.ask(**target)
        await asha.sit(room_id="trail-arcade")
        assert [seat.game for seat in (await asha.whereabouts()).seats] == ["rummy", "trail"]


@simulated
async def test_a_player_who_has_just_left_sits_again_with_the_same_chips(tmp_path):
    async with open_venue(tmp_path) as venue:
        (asha,) = venue.guests(1)
        for _ in range(3):
            await asha.leave((await asha.sit(room_id=NOVICE, buy_in=START)).table_id)


@simulated
async def test_a_leave_is_known_at_once_even_with_the_bus_down(tmp_path):
    async with open_venue(tmp_path) as venue:
        venue.bus.deliver = lambda envelope: None
        (asha,) = venue.guests(1)
        await asha.leave((await asha.sit()).table_id)
        await asha.sit()
        assert seconds() < 1


@simulated
async def test_a_long_poll_ends_with_the_ticket_or_at_its_limit(tmp_path):
    async with open_venue(tmp_path) as venue:
        (asha,) = venue.guests(1)
        venue.faults["hold"] = gate = Gate()
        ticket, began = await asha.ask(room_id=NOVICE), seconds()
        assert (await asha.get(ticket, 10**12)).state == WAITING
        assert seconds() - began == pytest.approx(4, abs=0.01)
        asyncio.get_running_loop().call_later(0.1, gate.opened.set)
        assert (await asha.get(ticket, 4_000)).state == SEATED
        assert seconds() - began == pytest.approx(4.1, abs=0.05)


@pytest.mark.parametrize("held", [False, True])
async def test_a_cancelled_ticket_is_never_seated_wherever_its_hold_was(
    tmp_path, database_url, held
):
    async with open_venue(tmp_path, database_url) as venue:
        (asha,) = venue.guests(1)
        gate = Gate()

        async def slow_reply(send):
            answer = await send()
            return await gate(lambda: asyncio.sleep(0, answer))

        venue.faults["hold"] = slow_reply if held else gate
        ticket = await asha.ask(room_id=NOVICE)
        await gate.reached.wait()
        asyncio.get_running_loop().call_later(0.1, gate.opened.set)
        assert [(await asha.cancel(ticket)).state for _ in "12"] == [CANCELLED, CANCELLED]
        await venue.settle()
        assert (await asha.chips(), await asha.counts()) == ((START, 0), (0, 0, 0))
        assert await venue.stacks() == []


@simulated
async def test_a_cancel_at_any_moment_either_holds_or_says_that_it_is_too_late(tmp_path):
    async with open_venue(tmp_path) as venue:

        async def slow(send):
            await asyncio.sleep(0.01)
            return (await asyncio.gather(send(), asyncio.sleep(0.01)))[0]

        venue.faults.update(hold=slow, make_offer=slow)
        seated = []
        for step, guest in enumerate(guests := venue.guests(12)):
            ticket = await guest.ask(private_room_id=NOVICE)
            await asyncio.sleep(step * 0.005)
            try:
                expected = (await guest.cancel(ticket)).state
                assert await guest.chips() == (START, 0)
            except Refused:
                expected = SEATED
                seated.append((guest.id, 50_000))
            await asyncio.sleep(0.1)
            assert (await guest.get(ticket)).state == expected
        await venue.settle()
        assert await venue.stacks() == sorted(seated)
        assert 0 < len(seated) < len(guests)


@simulated
async def test_a_ticket_that_a_silent_table_may_have_taken_neither_cancels_nor_expires(tmp_path):
    async with open_venue(tmp_path, ticket_lifetime_ms=2_000) as venue:
        (asha,) = venue.guests(1)
        await venue.kill("table")
        ticket = await asha.ask(room_id=NOVICE)
        await asyncio.sleep(11)
        with refused("UNAVAILABLE"):
            await asha.cancel(ticket)
        assert venue.metric("offers_in_flight") == 1
        assert venue.metric("oldest_offer_age_seconds") > 9
        await venue.start("table")
        assert (await asha.end_of(ticket)).state == SEATED


@simulated
async def test_a_ticket_expires_and_frees_its_chair_if_the_wallet_never_answers(tmp_path):
    async with open_venue(tmp_path, rooms=rummy_room(2), ticket_lifetime_ms=2_000) as venue:
        host, asha = venue.guests(2)
        await host.sit()
        venue.faults["hold"] = lost
        ticket = await asha.ask(room_id=NOVICE)
        await asyncio.sleep(1)
        assert (await host.tables()).tables[0].free_chairs == 0
        assert (await asha.end_of(ticket)).state == EXPIRED
        assert (await host.tables()).tables[0].free_chairs == 1
        await venue.settle()
        assert await asha.chips() == (START, 0)


@simulated
async def test_chips_that_are_gone_by_the_hold_fail_the_ticket(tmp_path):
    async with open_venue(tmp_path) as venue:
        (asha,) = venue.guests(1)
        venue.faults["hold"] = gate = Gate()
        ticket = await asha.ask(room_id=NOVICE)
        await asha.give(-START)
        gate.opened.set()
        ended = await asha.end_of(ticket)
        assert (ended.state, ended.refusal.reason) == (FAILED, Reason.REASON_INSUFFICIENT_FUNDS)
        with refused("INSUFFICIENT_FUNDS", "5,000 chips in Novice"):
            await asha.ask(quick_match_game="rummy")


@simulated
async def test_with_the_wallet_down_only_stakes_are_refused_and_at_once(tmp_path):
    async with open_venue(tmp_path) as venue:
        seated, asha = venue.guests(2)
        seat = await seated.sit()
        await venue.kill("wallet")
        began = seconds()
        with refused("UNAVAILABLE", "the wallet"):
            await asha.ask(room_id=NOVICE)
        with refused("UNAVAILABLE", "the wallet"):
            await seated.top_up(seat.table_id, 1_000)
        assert len(await asha.rooms()) == 10
        await asha.sit(room_id="thirty-spades")
        assert seconds() - began < 0.1
        await venue.start("wallet")
        await venue.settle()
        assert await seated.chips() == (START - 50_000, 50_000)


@simulated
async def test_tickets_past_the_limit_are_refused_until_there_is_room(tmp_path):
    async with open_venue(tmp_path, tickets_waiting_max=2) as venue:
        first, second, third = venue.guests(3)
        await venue.pause(5_000)
        ticket = await first.ask(room_id=NOVICE)
        await second.ask(room_id="trail-timed")
        with refused("OVERLOADED") as caught:
            await third.ask(room_id=NOVICE)
        assert caught.value.retry_after_ms > 0
        await first.cancel(ticket)
        await third.sit()


@simulated
async def test_a_quick_match_prefers_near_ratings_and_seats_the_odd_one_out_in_the_end(tmp_path):
    async with open_venue(tmp_path, rooms=rummy_room(2)) as venue:
        ratings = iter([10, 40, 80, 11, 39])
        venue.faults["get_ratings"] = lambda send: asyncio.sleep(
            0, GetRatingsResponse(ratings=[{"mu": next(ratings)}])
        )
        guests = venue.guests(5)
        asked = [await guest.ask(quick_match_game="rummy") for guest in guests]
        await asyncio.sleep(4)
        low, high, odd, low2, high2 = [await g.get(t) for g, t in zip(guests, asked, strict=True)]
        assert "" != low.table_id == low2.table_id != high.table_id == high2.table_id != ""
        assert (odd.state, await guests[2].chips()) == (WAITING, (START, 0))
        await asyncio.sleep(1.5)
        assert (await guests[2].get(odd)).state == SEATED


@pytest.mark.parametrize("leaderboard", ["up", "down", "frozen"])
@simulated
async def test_a_quick_match_works_whatever_the_leaderboard_does(tmp_path, leaderboard):
    async with open_venue(tmp_path, also=["leaderboard"] * (leaderboard == "up")) as venue:
        if leaderboard == "frozen":
            venue.faults["get_ratings"] = Gate()
        seats = await asyncio.gather(*(g.sit(quick_match_game="rummy") for g in venue.guests(2)))
        assert len({seat.table_id for seat in seats}) == 1
        assert seats[0].room_id == "rummy-junior"
        assert seconds() < 1


@simulated
async def test_a_crowd_larger_than_a_round_fills_every_table(tmp_path):
    async with open_venue(tmp_path, rooms=rummy_room(2), pace="instant") as venue:
        guests = venue.guests(220)
        await venue.pause(100)
        await asyncio.gather(*(guest.sit() for guest in guests))
        assert await guests[0].counts() == (220, 110, 0)


async def test_two_processes_share_one_floor_and_finish_each_others_offers(tmp_path, postgres):
    url = postgres.new_database()
    async with open_venue(tmp_path, url, rooms=rummy_room(2)) as venue:
        twin = Venue(
            tmp_path, venue.world, url, ["matchmaking"], {"rooms": tmp_path / "rooms.toml"}
        )
        twin.bus = venue.bus
        twin.nodes.update(venue.nodes)
        async with twin:
            racers = venue.guests(6)
            for guest in racers[::2]:
                guest.call_at(twin)
            await race_for_the_last_chair(venue, racers, "table_id")

            (asha,) = venue.guests(1)
            venue.faults["make_offer"] = twin.faults["make_offer"] = gate = Gate()
            here = asyncio.ensure_future(asha.ask(room_id=NOVICE, request_id="once"))
            again = venue.guest(asha.id.removeprefix("p_"))
            again.call_at(twin)
            ticket = await again.ask(room_id=NOVICE, request_id="once")
            assert (await here).id == ticket.id
            await gate.reached.wait()
            twin.faults.clear()
            await venue.kill("matchmaking")
            gate.opened.set()
            assert (await again.end_of(ticket)).state == SEATED
            assert await again.counts() == (3, 2, 0)
