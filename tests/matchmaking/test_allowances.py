"""What one account can make a whole stack store, with the default settings."""

import asyncio
from contextlib import suppress

import pytest

from cardhall.api.matchmaking.v1.match_pb2 import CreateTicketRequest, GetTicketRequest
from cardhall.api.trail.v1.trail_pb2 import Command, Restart
from cardhall.bots.fill_seats import fill_seats
from cardhall.client import Reason, Refused
from tests.client.helpers import next_turn, virtual_stack
from tests.support.waiting import simulated


async def times_until_refused(action, most, pause_s=0.05):
    """The pause keeps it under the limits on a second's calls."""
    for done in range(most):
        try:
            await action()
        except Refused as refused:
            if refused.reason != Reason.REASON_RATE_LIMITED:
                raise
            return done, refused
        await asyncio.sleep(pause_s)
    raise AssertionError(f"not refused in {most} times")


async def unless_refused(call):
    """Passes over every refusal but that of a rate limit."""
    try:
        await call
    except Refused as refused:
        if refused.reason == Reason.REASON_RATE_LIMITED:
            raise


@pytest.mark.parametrize("what", ["seats", "repeats", "top-ups"])
@simulated
async def test_tickets_and_top_ups_have_an_allowance(tmp_path, what):
    async with virtual_stack(tmp_path, settings={}) as (stack, players):
        guest = await players.person(patience_s=0.01)
        if what == "top-ups":
            table = await guest.sit(room="rummy-novice")
        elif what == "repeats":
            await stack.kill("table")  # so that the ticket waits

        async def action():
            if what == "seats":
                await (await guest.sit(room="thirty-spades")).leave()
            elif what == "repeats":
                await guest.match.create_ticket(CreateTicketRequest(room_id="thirty-spades"))
            else:
                await unless_refused(table.top_up(1))

        done, refused = await times_until_refused(action, 200)
        assert done >= 149
        assert "tickets, top-ups and item uses" in refused.message
        await (await players.person()).match.create_ticket(
            CreateTicketRequest(room_id="trail-timed")
        )
        await asyncio.sleep(refused.retry_after_ms / 1000)
        await action()


@simulated
async def test_runs_restarted_at_the_table_have_an_allowance(tmp_path):
    async with virtual_stack(tmp_path, settings={}) as (_, players):
        table = await (await players.person(patience_s=0.01)).sit(room="trail-arcade")

        async def restart():
            await (await next_turn(table)).play(Command(restart=Restart()))

        done, refused = await times_until_refused(restart, 200)
        assert done >= 150
        assert "Too many runs" in refused.message
        await asyncio.sleep(refused.retry_after_ms / 1000)
        await restart()


@simulated
async def test_commands_have_an_allowance_even_if_they_are_refused(tmp_path):
    async with virtual_stack(tmp_path, settings={}) as (_, players):
        table = await (await players.person(patience_s=0.01)).sit(room="trail-arcade")
        turn = await next_turn(table)

        async def empty_move():
            await unless_refused(turn.play(Command()))

        done, refused = await times_until_refused(empty_move, 3_500, pause_s=0.011)
        assert done >= 3_000
        assert "3,000 in ten minutes" in refused.message


@simulated
async def test_who_keeps_joining_and_leaving_does_not_hold_up_the_deal(tmp_path):
    async with virtual_stack(tmp_path, settings={}) as (_, players):
        table = await (await players.person()).sit(room="rummy-novice")
        restless = await players.person()
        for _ in range(3):
            theirs = await restless.sit(table_id=table.id)
            await asyncio.sleep(2)
            if table.view.hand.id:
                break
            await theirs.leave()
        assert table.view.hand.id


@simulated
async def test_who_keeps_joining_and_leaving_does_not_keep_the_bots_away(tmp_path):
    async with virtual_stack(tmp_path, settings={}) as (stack, players):
        players.background(fill_seats(stack.channel(), stack.world))
        table = await (await players.person()).sit(room="thirty-spades", allow_bots=True)
        restless = await players.person()
        for _ in range(10):
            if any(seating.player.bot for seating in table.view.seatings):
                return
            with suppress(Refused):
                await (await restless.sit(table_id=table.id, allow_bots=True)).leave()
            await asyncio.sleep(1)
        pytest.fail("no bot came")


@simulated
async def test_only_a_few_calls_can_wait_for_one_ticket(tmp_path):
    async with virtual_stack(tmp_path, settings={}) as (_, players):
        guest = await players.person(patience_s=0.01)
        created = await guest.match.create_ticket(CreateTicketRequest(quick_match_game="rummy"))
        request = GetTicketRequest(ticket_id=created.ticket.id, wait_ms=1_000)
        calls = [guest.match.get_ticket(request) for _ in range(40)]
        answers = await asyncio.gather(*calls, return_exceptions=True)
        refusals = [answer.reason for answer in answers if isinstance(answer, Refused)]
        assert refusals == [Reason.REASON_RATE_LIMITED] * 8
