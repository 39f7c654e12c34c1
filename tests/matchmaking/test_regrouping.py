import asyncio

import pytest

from cardhall.api.table.v1.events_pb2 import LEAVE_REASON_REGROUPED
from cardhall.audit.hands.verifying import verify_all
from cardhall.audit.ledger.reconciliation import reconcile
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.offline_source import offline_source_of
from tests.matchmaking.venue import START, Gate, lost, open_venue, reply_lost, rummy_room
from tests.support.players import Players
from tests.support.waiting import simulated, until

SPADES = "thirty-spades"


@simulated
async def test_two_and_one_in_a_room_get_their_game(tmp_path):
    async with VirtualStack(tmp_path, VirtualWorld(1)) as stack, Players(stack) as players:
        clients = [await players.person(name) for name in ("Asha", "Bo", "Cy", "Di")]
        asha, bo, cy, di = [await client.sit(room=SPADES) for client in clients]
        for client, table in zip(clients, (asha, bo), strict=False):
            players.background(players.autopilot(client).play(table))
        await cy.leave()

        assert [turn async for turn in di.turns()] == []
        assert di.left.reason == LEAVE_REASON_REGROUPED
        assert asha.left is None
        di = await clients[3].sit(room=SPADES)
        assert di.id == asha.id
        await until(lambda: di.game_view)


@simulated
async def test_bots_at_short_tables_find_each_other_and_the_audit_agrees(tmp_path):
    settings = {"matchmaking": {"rooms": tmp_path / "rooms.toml"}}
    settings["matchmaking"]["rooms"].write_text(rummy_room(2))
    stack = VirtualStack(tmp_path, VirtualWorld(2), settings=settings)
    async with stack, Players(stack) as players:
        bots = [await players.bot() for _ in range(4)]
        tables = [await bot.client.sit(room="rummy-novice") for bot in bots]
        await asyncio.gather(tables[0].leave(after_hand=True), tables[2].leave(after_hand=True))

        async def play_on(bot, table, hands):
            await bot.play(table, lambda view: view.hand.number < 2)
            if hands and table.left.reason == LEAVE_REASON_REGROUPED:
                await bot.play_hands("rummy-novice", hands)

        async with asyncio.timeout(250):  # sooner than a table that cannot deal gives up
            await asyncio.gather(*map(play_on, bots, tables, (0, 1, 0, 1)))
        assert [table.left.reason for table in tables].count(LEAVE_REASON_REGROUPED) == 1
        archive = offline_source_of(*(stack.running[name].env.db for name in ("table", "wallet")))
        assert (await verify_all(archive)).failures == []
        assert (await reconcile(archive)).discrepancies == []


async def two_alone(venue):
    """Two players who are each left alone at a table before its first deal."""
    guests = venue.guests(2)
    first = await guests[0].sit(room_id="rummy-novice", allow_bots=False)
    bot = venue.guest("bot", bot=True)
    second = await bot.sit()
    await guests[1].sit(table_id=second.table_id, allow_bots=True)
    await bot.leave(second.table_id)
    assert first.table_id != second.table_id
    return guests, second.table_id


@pytest.mark.parametrize("fault", [lost, reply_lost])
@simulated
async def test_regrouping_pays_out_once_though_calls_are_lost(tmp_path, fault):
    async with open_venue(tmp_path) as venue:
        venue.faults["regroup_table"] = fault
        guests, _ = await two_alone(venue)
        await asyncio.sleep(3)
        await venue.kill("matchmaking")
        venue.faults.clear()
        await venue.start("matchmaking")
        await asyncio.sleep(3)
        await venue.settle()
        chips = sorted([await guest.chips() for guest in guests])
        assert chips == [(START - 50_000, 50_000), (START, 0)]


@simulated
async def test_a_late_call_stands_up_nobody_who_has_company_by_then(tmp_path):
    async with open_venue(tmp_path) as venue:
        venue.faults["regroup_table"] = gate = Gate()
        guests, _ = await two_alone(venue)
        await gate.reached.wait()
        for guest in guests:
            (seat,) = (await guest.whereabouts()).seats
            await venue.guest(f"beside {guest.id}").sit(table_id=seat.table_id)
        gate.opened.set()
        await asyncio.sleep(1)
        assert len(await venue.stacks()) == 4


@simulated
async def test_private_tables_are_not_regrouped(tmp_path):
    async with open_venue(tmp_path) as venue:
        for guest in venue.guests(2):
            await guest.sit(private_room_id="rummy-novice")
        await venue.guest("public").sit()
        await asyncio.sleep(10)
        assert len(await venue.stacks()) == 3
