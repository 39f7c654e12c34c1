import asyncio
from contextlib import aclosing
from hashlib import sha256

import pytest

from cardhall.api.rummy.v1 import rummy_pb2 as rummy
from cardhall.api.table.v1.log_pb2 import PlayBatch
from cardhall.api.table.v1.play_pb2 import Leave
from cardhall.refusals import Reason
from cardhall.sim.virtual import run_virtually
from tests.support.refusals import refused
from tests.support.waiting import simulated, until
from tests.table.harness import DRAW, DROP, kinds, table_info, table_service

SORT = rummy.Command(sort=rummy.Sort(order=rummy.ORDER_RANK))


def listen(harness):
    """All that the bus carries from now on."""
    heard = []

    async def gather():
        async with aclosing(harness.stack.bus.subscribe("cardhall")) as envelopes:
            async for envelope in envelopes:
                heard.append(envelope)

    harness.callback(asyncio.create_task(gather()).cancel)
    return heard


@simulated
async def test_catching_up_from_any_cursor_gives_what_was_sent_live(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei", turns_max=2)
        await harness.watch("spectator")
        await harness.play(second, SORT)
        await harness.take_turn(first)
        await harness.play(first, SORT)
        harness.coming_back.add(second)
        await until(lambda: harness.view(first).hand.number == 2, 200)
        for viewer in (first, second, "spectator"):
            live = list(harness.updates[viewer])
            for index, update in enumerate(live):
                *missed, present = await harness.watch(viewer, update.cursor, session="again")
                assert all(each.catching_up for each in missed)
                for each in missed:
                    each.catching_up = False
                assert missed == [each for each in live[index + 1 :] if each.events]
                assert (present.cursor, present.skipped) == (live[-1].cursor, False)


@simulated
async def test_catching_up_just_after_a_restart_gives_what_the_log_gives_later(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei")
        await harness.watch("spectator")
        before_sorting = harness.updates[second][-1].cursor
        await harness.play(second, SORT)
        watches = [
            (each, harness.updates[each][-1].cursor) for each in (first, second, "spectator")
        ]
        watches.append((second, before_sorting))
        await harness.restart()

        at_once = [(await harness.watch(viewer, cursor))[:-1] for viewer, cursor in watches]
        await harness.play(first, DRAW)

        assert [len(missed) for missed in at_once] == [1, 1, 1, 2]
        for (viewer, cursor), missed in zip(watches, at_once, strict=True):
            assert (await harness.watch(viewer, cursor))[:-2] == missed


@pytest.mark.parametrize("cursor", ["nonsense", "{}9.0", "{}" + "9" * 30 + ".0"])
@simulated
async def test_an_unknown_cursor_skips_to_the_present(tmp_path, cursor):
    async with table_service(tmp_path) as harness:
        await harness.sit("asha")
        (present,) = await harness.watch("asha")
        (update,) = await harness.watch("asha", cursor.format(present.cursor[:5]))
        assert (update.skipped, update.view) == (True, present.view)


@simulated
async def test_a_second_device_takes_the_seat_and_the_first_is_told(tmp_path):
    async with table_service(tmp_path) as harness:
        first, _ = await harness.deal("asha", "wei")
        await harness.watch(first, session="tablet")
        told = len(harness.updates[first])
        await harness.play(first, DRAW)
        assert [each.refusal.reason for each in harness.ended[first]] == [Reason.REASON_TAKEN_OVER]
        assert (len(harness.updates[first]), len(harness.updates["tablet"])) == (told, 2)


@simulated
async def test_events_only_leaves_out_the_views_and_keeps_the_prompts(tmp_path):
    async with table_service(tmp_path) as harness:
        first, _ = await harness.deal("asha", "wei")
        (present,) = await harness.watch(first, events_only=True)
        await harness.play(first, DRAW)
        assert present.HasField("view")
        assert not harness.updates[first][-1].HasField("view")
        assert harness.prompt(first).legal_moves


@pytest.mark.parametrize("events_only", [False, True])
@simulated
async def test_a_watcher_can_do_without_legal_moves_and_still_play(tmp_path, events_only):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei")
        await harness.watch(first, events_only=events_only, without_legal_moves=True)
        await harness.play(first, DRAW)
        present, drew = harness.updates[first][-2:]
        assert present.prompt.id != drew.prompt.id
        for prompt in (present.prompt, drew.prompt):
            assert (bool(prompt.deadline_ms), list(prompt.legal_moves)) == (True, [])
        assert harness.prompt(second).legal_moves


@simulated
async def test_a_lean_watch_gets_the_same_updates_less_what_it_left_out(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei", turns_max=2)
        cursor = harness.updates[first][-1].cursor
        await harness.take_turn(first)
        await harness.take_turn(second)
        await until(lambda: harness.view(first).hand.number == 2, 200)

        whole = await harness.watch(first, cursor, "whole")
        lean = await harness.watch(
            first, cursor, "lean", events_only=True, without_legal_moves=True
        )

        assert any(update.prompt.legal_moves for update in whole)
        for update in whole[:-1]:
            update.ClearField("view")
            if update.prompt.legal_moves:
                update.prompt.ClearField("legal_moves")
        assert lean[:-1] == whole[:-1]


def test_what_a_player_does_in_private_changes_no_byte_for_the_others(tmp_path):
    async def seen_by_others(folder, secretly):
        async with table_service(folder) as harness:
            heard = listen(harness)
            first, second, third = await harness.deal("asha", "wei", "mei")
            await harness.watch("spectator")
            until_s = asyncio.get_running_loop().time() + 1
            if secretly:
                await harness.play(third, SORT)
                await harness.play(third, DROP)
                await harness.send(third, leave=Leave())
            await asyncio.sleep(until_s - asyncio.get_running_loop().time())
            await harness.take_turn(first)
            await harness.watch(second, harness.updates[second][0].cursor, session="woken")
            await asyncio.sleep(1)
            viewers = (first, second, "spectator", "woken")
            return [harness.updates[viewer] for viewer in viewers], heard

    busy = run_virtually(seen_by_others(tmp_path / "busy", secretly=True))
    assert busy == run_virtually(seen_by_others(tmp_path / "still", secretly=False))


@simulated
async def test_no_seed_hash_or_hidden_card_leaves_during_a_hand(tmp_path):
    async with table_service(tmp_path) as harness:
        heard = listen(harness)
        first, second = await harness.deal("asha", "wei")
        await harness.play(first, DRAW)
        await harness.watch("spectator", harness.updates["asha"][0].cursor)
        await harness.watch(second, harness.updates[second][0].cursor)
        await asyncio.sleep(1)

        records = harness.records()
        (seed,) = [each.act.open_hand.seed for each in records if each.act.open_hand.seed]
        hashes = [sha256(each.SerializeToString()).digest() for each in records]
        dealt = rummy.Event.FromString(records[-2].events[2].game.value).dealt
        stock = rummy.Dealt(stock=dealt.stock[5:9]).SerializeToString()
        mine, theirs = (
            dealt.hands[harness.view(player).hand.my_seat].SerializeToString()
            for player in (second, first)
        )

        def everything(session):
            return b"".join(update.SerializeToString() for update in harness.updates[session])

        assert mine in everything(second)
        on_the_bus = b"".join(envelope.body for envelope in heard)
        for sent in (everything(second), everything("spectator"), on_the_bus):
            assert not [secret for secret in (seed, stock, theirs, *hashes) if secret in sent]

        await harness.play(first, DROP)
        await asyncio.sleep(1)
        assert seed in everything(first)
        assert "sealed" in kinds(harness.seen("spectator"))
        assert seed not in everything("spectator") + b"".join(each.body for each in heard)


@simulated
async def test_the_bus_carries_a_spectators_events_and_each_fact(tmp_path):
    async with table_service(tmp_path) as harness:
        heard = listen(harness)
        await harness.sit("asha")
        await harness.watch("spectator")
        await harness.sit("wei")
        await asyncio.sleep(30)
        play = [PlayBatch.FromString(body) for name, body in heard if name == "cardhall.play.rummy"]
        events = [event for batch in play for each in batch.updates for event in each.events]
        assert kinds(events[:2]) == ["opened", "seated"]
        assert events[2:] == harness.seen("spectator")
        assert len([name for name, _ in heard if name.startswith("cardhall.facts.")]) == 2


@simulated
async def test_a_private_table_is_only_for_those_who_sit_at_it(tmp_path):
    async with table_service(tmp_path) as harness:
        heard = listen(harness)
        first, second, third = await harness.deal("asha", "wei", "mei", private=True)
        with refused("FORBIDDEN"):
            await harness.watch("stranger", harness.updates["asha"][0].cursor)
        assert not harness.updates["stranger"]
        await harness.sit("late", table_info())
        await harness.watch("late")
        await harness.send(first, leave={})
        await harness.send(second, leave={})
        await until(lambda: harness.view(third).hand.number == 2)
        assert kinds(harness.seen(first))[-1] == "sealed"
        assert [each.refusal.reason for each in harness.ended[first]] == [Reason.REASON_FORBIDDEN]
        assert not [name for name, _ in heard if name.startswith("cardhall.play")]


@simulated
async def test_one_who_keeps_asking_for_the_past_cannot_keep_a_table_reading_its_log(tmp_path):
    async with table_service(tmp_path) as harness:
        first, _ = await harness.deal("asha", "wei")
        await harness.take_turn(first)
        start = harness.updates["asha"][0].cursor

        skipped = [(await harness.watch("pest", start))[-1].skipped for _ in range(250)]

        assert not any(skipped[:50])
        assert sum(skipped[-50:]) > 45
        assert not (await harness.watch(first, start))[-1].skipped
        await asyncio.sleep(5)
        assert not (await harness.watch("pest", start))[-1].skipped
