"""A player who drops at a public table is not matched with it again."""

import asyncio

import pytest

from cardhall.api.rummy.v1.rummy_pb2 import Command, Drop
from cardhall.api.table.v1.events_pb2 import LEAVE_REASON_REGROUPED
from tests.client.helpers import virtual_stack
from tests.support.waiting import simulated, until

ROOM = "rummy-novice"


async def first_to_move_drops(players, count, how="drop"):
    """Returns who dropped, the table's id, and the others with their tables."""
    clients = [await players.person() for _ in range(count)]
    tables = dict(
        zip(clients, await asyncio.gather(*(c.sit(room=ROOM) for c in clients)), strict=True)
    )
    await until(lambda: any(table.turn for table in tables.values()))
    dropper = next(client for client, table in tables.items() if table.turn)
    table = tables.pop(dropper)
    await (table.turn.play(Command(drop=Drop())) if how == "drop" else table.leave())
    await until(lambda: table.left)
    return dropper, table.id, tables


@pytest.mark.parametrize("count", [2, 5])
@pytest.mark.parametrize("how", ["drop", "leave"])
@pytest.mark.parametrize("target", [{"room": ROOM}, {"game": "rummy"}])
@simulated
async def test_who_drops_and_asks_again_gets_another_table(tmp_path, count, how, target):
    async with virtual_stack(tmp_path, settings={}) as (stack, players):
        dropper, table_id, _ = await first_to_move_drops(players, count, how)
        await stack.restart("matchmaking")
        assert (await dropper.sit(**target)).id != table_id


@simulated
async def test_regrouping_brings_the_others_to_who_dropped_and_not_the_other_way(tmp_path):
    async with virtual_stack(tmp_path, settings={}) as (_, players):
        dropper, table_id, others = await first_to_move_drops(players, 2)
        ((winner, old),) = others.items()
        new = await dropper.sit(room=ROOM)
        assert new.id != table_id
        await until(lambda: old.left or new.left, timeout_s=30)
        assert (old.left.reason, new.left) == (LEAVE_REASON_REGROUPED, None)
        assert (await winner.sit(room=ROOM)).id == new.id


@simulated
async def test_the_table_can_be_named_and_is_offered_again_after_a_while(tmp_path):
    async with virtual_stack(tmp_path, settings={}) as (_, players):
        dropper, table_id, others = await first_to_move_drops(players, 3)
        for client, table in others.items():
            players.background(players.autopilot(client, pause_s=(15, 20)).play(table))
        await (await dropper.sit(table_id=table_id)).leave()
        await asyncio.sleep(301)
        assert (await dropper.sit(room=ROOM)).id == table_id
