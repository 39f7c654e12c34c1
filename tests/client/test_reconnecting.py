import asyncio
from itertools import pairwise

import pytest

from cardhall.api.gateway.v1.account_pb2 import GetAccountRequest, SignOutRequest
from cardhall.api.trail.v1 import trail_pb2
from cardhall.api.wallet.v1.store_pb2 import BuyTestCoinsRequest
from cardhall.api.wallet.v1.wallet_pb2 import GetBalanceRequest
from cardhall.client import follower
from tests.client.helpers import (
    FaultyChannel,
    all_updates,
    events_in,
    lay,
    next_turn,
    virtual_stack,
)
from tests.support.refusals import refused
from tests.support.waiting import simulated, until

HOUR_S = 3600


def now_s():
    return asyncio.get_running_loop().time()


def cursors_and_events(updates):
    return [(update.cursor, list(update.events)) for update in updates if update.events]


@simulated
async def test_a_spectator_whose_stream_keeps_breaking_gets_every_update_once(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        faulty, frames = FaultyChannel(stack.channel()), iter(range(10_000))
        bots = [await players.bot(pause_s=(0.1, 0.3)) for _ in range(2)]
        tables = [await bot.client.sit(room="rummy-novice") for bot in bots]
        await until(lambda: tables[0].game_view)
        steady = await (await players.person()).watch(tables[0].id)
        shaky = await (await players.person(channel=faulty)).watch(tables[0].id)
        faulty.on_frame = lambda frame: next(frames) % 4 == 3

        await asyncio.gather(
            *(b.play(t, lambda _: False) for b, t in zip(bots, tables, strict=True))
        )
        await until(lambda: shaky.view == steady.view)
        steady.stop_watching()
        shaky.stop_watching()

        got = await all_updates(shaky)
        assert cursors_and_events(got) == cursors_and_events(await all_updates(steady))
        assert events_in(got, "sealed")
        assert any(update.catching_up for update in got)


@simulated
async def test_a_move_whose_answer_is_lost_is_sent_again_and_made_once(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        faulty = FaultyChannel(stack.channel())
        table = await (await players.person(channel=faulty)).sit(room="trail-arcade")
        turn = await next_turn(table)
        await asyncio.sleep(1)
        faulty.break_once(lambda frame: frame.answers)

        await turn.play(turn.legal_moves[0])

        first, second = faulty.commands("move")
        assert first == second
        assert (await next_turn(table)).view.moves == 1
        assert [each.command for each in players.acknowledged].count(first) == 1


@simulated
async def test_a_call_whose_reply_is_lost_takes_effect_once(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        faulty = FaultyChannel(stack.channel())
        faulty.lose_reply_to = ["sign_in", "buy_test_coins", "create_ticket"]
        asha = await players.person(channel=faulty)
        purchase = BuyTestCoinsRequest(product_id="coins_10")
        await asha.store.buy_test_coins(purchase)
        await asha.store.buy_test_coins(purchase)
        await asha.sit(room="rummy-novice", buy_in=7_000)

        balance = (await asha.wallet.get_balance(GetBalanceRequest())).balance
        assert (balance.coins, balance.chips_at_tables) == (20, 7_000)
        assert not faulty.lose_reply_to
        assert faulty.calls[0] == faulty.calls[1]


@pytest.mark.parametrize("service", ["gateway", "table"])
@simulated
async def test_a_move_made_during_an_outage_lands_after_it(tmp_path, service):
    async with virtual_stack(tmp_path) as (stack, players):
        table = await (await players.person()).sit(room="trail-arcade")
        await lay(table, 2)
        turn = await next_turn(table)
        await stack.kill(service)
        move = asyncio.create_task(turn.play(turn.legal_moves[0]))
        await asyncio.sleep(8)
        assert not move.done()
        await stack.start(service)

        await move
        assert (await next_turn(table)).view.moves == 3


@simulated
async def test_reconnecting_backs_off_and_a_move_gives_up_in_doubt(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        faulty = FaultyChannel(stack.channel())
        table = await (await players.person(channel=faulty, patience_s=20)).sit(room="trail-arcade")
        turn = await next_turn(table)
        faulty.down = True
        await stack.kill("gateway")
        started_s = now_s()

        with refused("UNAVAILABLE") as caught:
            await turn.play(turn.legal_moves[0])

        assert caught.value.uncertain
        assert 17 < now_s() - started_s <= 20
        assert table.turn is None
        waits = [b - a for a, b in pairwise(faulty.streams_opened_at_s[1:])]
        assert waits[0] < 0.2
        assert all(1 <= wait <= 2.01 for wait in waits[6:])


@simulated
async def test_a_stream_that_goes_silent_is_replaced(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        faulty = FaultyChannel(stack.channel())
        table = await (await players.person(channel=faulty, patience_s=60)).sit(room="trail-arcade")
        await next_turn(table)
        await asyncio.sleep(120)
        assert len(faulty.streams_opened_at_s) == 1
        faulty.silent = True

        await lay(table)

        assert len(faulty.streams_opened_at_s) == 2
        assert (await next_turn(table)).view.moves == 1


@simulated
async def test_tokens_are_renewed_without_breaking_the_stream(tmp_path):
    settings = {"gateway": {"access_token_minutes": 1}}
    async with virtual_stack(tmp_path, settings=settings) as (stack, players):
        faulty = FaultyChannel(stack.channel())
        table = await (await players.person(channel=faulty)).sit(room="trail-arcade")
        await asyncio.sleep(150)

        await lay(table)

        assert len(faulty.streams_opened_at_s) == 1
        assert len({request.access_token for request in faulty.sent if request.access_token}) == 3


@simulated
async def test_a_token_that_expired_while_the_device_slept_is_replaced(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        caller, player = await players.person(), await players.person()
        stack.world.clock_offset_ms += 2 * HOUR_S * 1000
        old = caller.session.access_token

        assert (await caller.accounts.get_account(GetAccountRequest())).account.player.id
        assert caller.session.access_token != old

        table = await caller.sit(room="trail-arcade")
        assert (await player.watch(table.id)).seating is None


@simulated
async def test_a_second_device_takes_the_seat_and_the_first_is_told(tmp_path):
    async with virtual_stack(tmp_path) as (_, players):
        phone, tablet = await players.person(), players.client()
        on_phone = await phone.sit(room="trail-arcade")
        await lay(on_phone)

        assert await tablet.resume(phone.session.refresh_token) == phone.player
        (on_tablet,) = await tablet.rejoin()
        await lay(on_tablet)

        with refused("TAKEN_OVER", "another device"):
            await all_updates(on_phone)
        with refused("TAKEN_OVER"):
            await on_phone.play(trail_pb2.Command(quit=trail_pb2.Quit()))
        await asyncio.sleep(10)
        assert (await next_turn(on_tablet)).view.moves == 2


@simulated
async def test_signing_out_ends_the_tables_with_the_reason(tmp_path):
    async with virtual_stack(tmp_path) as (_, players):
        asha = await players.person()
        table = await asha.sit(room="trail-arcade")
        await asha.accounts.sign_out(SignOutRequest())

        with refused("UNAUTHENTICATED"):
            await all_updates(table)


@simulated
async def test_unread_updates_are_bounded_and_the_gap_is_marked(tmp_path, monkeypatch):
    monkeypatch.setattr(follower, "UNREAD_UPDATES_MAX", 3)
    async with virtual_stack(tmp_path) as (_, players):
        table = await (await players.person()).sit(room="trail-arcade")
        await lay(table, 3)
        await table.leave()
        await asyncio.sleep(1)

        assert [update.skipped for update in await all_updates(table)] == [True, False, False]
