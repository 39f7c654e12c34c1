import asyncio

import pytest

from cardhall.api.table.v1.events_pb2 import LEAVE_REASON_REGROUPED
from cardhall.audit.hands.verifying import verify_all
from cardhall.audit.ledger.reconciliation import reconcile
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.offline_source import offline_source_of
from tests.matchmaking.harness import START, CallBlocker, lost, open_harness, reply_lost, rummy_room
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


async def two_alone(harness):
    """Two players who are each left alone at a table before its first deal."""
    players = harness.players(2)
    first = await players[0].sit(room_id="rummy-novice", allow_bots=False)
    bot = harness.player("bot", bot=True)
    second = await bot.sit()
    await players[1].sit(table_id=second.table_id, allow_bots=True)
    await bot.leave(second.table_id)
    assert first.table_id != second.table_id
    return players, second.table_id


@pytest.mark.parametrize("fault", [lost, reply_lost])
@simulated
async def test_regrouping_pays_out_once_though_calls_are_lost(tmp_path, fault):
    async with open_harness(tmp_path) as harness:
        harness.faults["regroup_table"] = fault
        players, _ = await two_alone(harness)
        await asyncio.sleep(3)
        await harness.kill("matchmaking")
        harness.faults.clear()
        await harness.start("matchmaking")
        await asyncio.sleep(3)
        await harness.settle()
        chips = sorted([await player.chips() for player in players])
        assert chips == [(START - 50_000, 50_000), (START, 0)]


@simulated
async def test_a_late_call_stands_up_nobody_who_has_an_opponent_by_then(tmp_path):
    async with open_harness(tmp_path) as harness:
        harness.faults["regroup_table"] = blocker = CallBlocker()
        players, _ = await two_alone(harness)
        await blocker.reached.wait()
        for player in players:
            (seat,) = (await player.get_seats()).seats
            await harness.player(f"beside {player.id}").sit(table_id=seat.table_id)
        blocker.released.set()
        await asyncio.sleep(1)
        assert len(await harness.stacks()) == 4


@simulated
async def test_private_tables_are_not_regrouped(tmp_path):
    async with open_harness(tmp_path) as harness:
        for player in harness.players(2):
            await player.sit(private_room_id="rummy-novice")
        await harness.player("public").sit()
        await asyncio.sleep(10)
        assert len(await harness.stacks()) == 3
