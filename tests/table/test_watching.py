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
from tests.table.rig import DRAW, DROP, kinds, rig_in, table_info

SORT = rummy.Command(sort=rummy.Sort(order=rummy.ORDER_RANK))


def listen(rig):
    """All that the bus carries from now on."""
    heard = []

    async def gather():
        async with aclosing(rig.stack.bus.subscribe("cardhall")) as envelopes:
            async for envelope in envelopes:
                heard.append(envelope)

    rig.callback(asyncio.create_task(gather()).cancel)
    return heard


@simulated
async def test_catching_up_from_any_cursor_gives_what_was_sent_live(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, second = await rig.deal("asha", "wei", turns_max=2)
        await rig.watch("spectator")
        await rig.play(second, SORT)
        await rig.take_turn(first)
        await rig.play(first, SORT)
        await until(lambda: rig.view(first).hand.number == 2, 200)
        for viewer in (first, second, "spectator"):
            live = list(rig.updates[viewer])
            for index, update in enumerate(live):
                *missed, present = await rig.watch(viewer, update.cursor, session="again")
                assert all(each.catching_up for each in missed)
                for each in missed:
                    each.catching_up = False
                assert missed == [each for each in live[index + 1 :] if each.events]
                assert (present.cursor, present.skipped) == (live[-1].cursor, False)


@simulated
async def test_catching_up_just_after_a_restart_gives_what_the_log_gives_later(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, second = await rig.deal("asha", "wei")
        await rig.watch("spectator")
        before_sorting = rig.updates[second][-1].cursor
        await rig.play(second, SORT)
        watches = [(each, rig.updates[each][-1].cursor) for each in (first, second, "spectator")]
        watches.append((second, before_sorting))
        await rig.restart()

        at_once = [(await rig.watch(viewer, cursor))[:-1] for viewer, cursor in watches]
        await rig.play(first, DRAW)

        assert [len(missed) for missed in at_once] == [1, 1, 1, 2]
        for (viewer, cursor), missed in zip(watches, at_once, strict=True):
            assert (await rig.watch(viewer, cursor))[:-2] == missed


@pytest.mark.parametrize("cursor", ["nonsense", "{}9.0", "{}" + "9" * 30 + ".0"])
@simulated
async def test_an_unknown_cursor_skips_to_the_present(tmp_path, cursor):
    async with rig_in(tmp_path) as rig:
        await rig.sit("asha")
        (present,) = await rig.watch("asha")
        (update,) = await rig.watch("asha", cursor.format(present.cursor[:5]))
        assert (update.skipped, update.view) == (True, present.view)


@simulated
async def test_a_second_device_takes_the_seat_and_the_first_is_told(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, _ = await rig.deal("asha", "wei")
        await rig.watch(first, session="tablet")
        told = len(rig.updates[first])
        await rig.play(first, DRAW)
        assert [each.refusal.reason for each in rig.ended[first]] == [Reason.REASON_TAKEN_OVER]
        assert (len(rig.updates[first]), len(rig.updates["tablet"])) == (told, 2)


@simulated
async def test_events_only_leaves_out_the_views_and_keeps_the_prompts(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, _ = await rig.deal("asha", "wei")
        (present,) = await rig.watch(first, events_only=True)
        await rig.play(first, DRAW)
        assert present.HasField("view")
        assert not rig.updates[first][-1].HasField("view")
        assert rig.prompt(first).legal_moves


@pytest.mark.parametrize("events_only", [False, True])
@simulated
async def test_a_watcher_can_do_without_legal_moves_and_still_play(tmp_path, events_only):
    async with rig_in(tmp_path) as rig:
        first, second = await rig.deal("asha", "wei")
        await rig.watch(first, events_only=events_only, without_legal_moves=True)
        await rig.play(first, DRAW)
        present, drew = rig.updates[first][-2:]
        assert present.prompt.id != drew.prompt.id
        for prompt in (present.prompt, drew.prompt):
            assert (bool(prompt.deadline_ms), list(prompt.legal_moves)) == (True, [])
        assert rig.prompt(second).legal_moves


def test_what_a_player_does_in_private_changes_no_byte_for_the_others(tmp_path):
    async def seen_by_others(folder, secretly):
        async with rig_in(folder) as rig:
            heard = listen(rig)
            first, second, third = await rig.deal("asha", "wei", "mei")
            await rig.watch("spectator")
            until_s = asyncio.get_running_loop().time() + 1
            if secretly:
                await rig.play(third, SORT)
                await rig.play(third, DROP)
                await rig.send(third, leave=Leave())
            await asyncio.sleep(until_s - asyncio.get_running_loop().time())
            await rig.take_turn(first)
            await rig.watch(second, rig.updates[second][0].cursor, session="woken")
            await asyncio.sleep(1)
            viewers = (first, second, "spectator", "woken")
            return [rig.updates[viewer] for viewer in viewers], heard

    busy = run_virtually(seen_by_others(tmp_path / "busy", secretly=True))
    assert busy == run_virtually(seen_by_others(tmp_path / "still", secretly=False))


@simulated
async def test_no_seed_hash_or_hidden_card_leaves_during_a_hand(tmp_path):
    async with rig_in(tmp_path) as rig:
        heard = listen(rig)
        first, second = await rig.deal("asha", "wei")
        await rig.play(first, DRAW)
        await rig.watch("spectator", rig.updates["asha"][0].cursor)
        await rig.watch(second, rig.updates[second][0].cursor)
        await asyncio.sleep(1)

        records = rig.records()
        (seed,) = [each.act.open_hand.seed for each in records if each.act.open_hand.seed]
        hashes = [sha256(each.SerializeToString()).digest() for each in records]
        dealt = rummy.Event.FromString(records[-2].events[2].game.value).dealt
        stock = rummy.Dealt(stock=dealt.stock[5:9]).SerializeToString()
        mine, theirs = (
            dealt.hands[rig.view(player).hand.my_seat].SerializeToString()
            for player in (second, first)
        )

        def everything(session):
            return b"".join(update.SerializeToString() for update in rig.updates[session])

        assert mine in everything(second)
        on_the_bus = b"".join(envelope.body for envelope in heard)
        for sent in (everything(second), everything("spectator"), on_the_bus):
            assert not [secret for secret in (seed, stock, theirs, *hashes) if secret in sent]

        await rig.play(first, DROP)
        await asyncio.sleep(1)
        assert seed in everything(first)
        assert "sealed" in kinds(rig.seen("spectator"))
        assert seed not in everything("spectator") + b"".join(each.body for each in heard)


@simulated
async def test_the_bus_carries_a_spectators_events_and_each_fact(tmp_path):
    async with rig_in(tmp_path) as rig:
        heard = listen(rig)
        await rig.sit("asha")
        await rig.watch("spectator")
        await rig.sit("wei")
        await asyncio.sleep(30)
        play = [PlayBatch.FromString(body) for name, body in heard if name == "cardhall.play.rummy"]
        events = [event for batch in play for each in batch.updates for event in each.events]
        assert kinds(events[:2]) == ["opened", "seated"]
        assert events[2:] == rig.seen("spectator")
        assert len([name for name, _ in heard if name.startswith("cardhall.facts.")]) == 2


@simulated
async def test_a_private_table_is_only_for_those_who_sit_at_it(tmp_path):
    async with rig_in(tmp_path) as rig:
        heard = listen(rig)
        first, second, third = await rig.deal("asha", "wei", "mei", private=True)
        with refused("FORBIDDEN"):
            await rig.watch("stranger", rig.updates["asha"][0].cursor)
        assert not rig.updates["stranger"]
        await rig.sit("late", table_info())
        await rig.play(first, DROP)
        await rig.play(second, DROP)
        await until(lambda: rig.view(third).hand.number == 2)
        assert kinds(rig.seen(first))[-1] == "sealed"
        assert [each.refusal.reason for each in rig.ended[first]] == [Reason.REASON_FORBIDDEN]
        assert not [name for name, _ in heard if name.startswith("cardhall.play")]


@simulated
async def test_one_who_keeps_asking_for_the_past_cannot_keep_a_table_reading_its_log(tmp_path):
    async with rig_in(tmp_path) as rig:
        first, _ = await rig.deal("asha", "wei")
        await rig.take_turn(first)
        start = rig.updates["asha"][0].cursor

        skipped = [(await rig.watch("pest", start))[-1].skipped for _ in range(250)]

        assert not any(skipped[:50])
        assert sum(skipped[-50:]) > 45
        assert not (await rig.watch(first, start))[-1].skipped
        await asyncio.sleep(5)
        assert not (await rig.watch("pest", start))[-1].skipped
