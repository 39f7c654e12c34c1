import asyncio
import codecs

import pytest
from google.protobuf import json_format

from cardhall.api.table.v1.play_pb2 import HAND_PHASE_PLAYING, HandView, TableView, Update
from cardhall.api.table.v1.receipt_pb2 import Receipt
from cardhall.api.trail.v1 import trail_pb2 as trail
from cardhall.audit.hands.verifying import verify_all
from cardhall.client import receipts
from cardhall.eventlog.fairness import seed_commitment
from cardhall.stack.offline_source import offline_source_of
from tests.client.helpers import all_updates, events_in, lay, next_turn, virtual_stack
from tests.support.refusals import refused
from tests.support.waiting import simulated

QUIT = trail.Command(quit=trail.Quit())


def saved_in(folder):
    return [json_format.Parse(path.read_text(), Receipt()) for path in sorted(folder.iterdir())]


@simulated
async def test_a_receipt_holds_all_that_was_sent_and_seen_and_no_nickname(tmp_path):
    folder = tmp_path / "receipts"
    async with virtual_stack(tmp_path) as (_, players):
        asha = await players.person("Asha Rao", receipts=folder)
        table = await asha.sit(room="trail-arcade")
        await lay(table, 2)
        with refused("ILLEGAL_MOVE"):
            await table.play(trail.Command(resume=trail.Resume()))
        await table.play(QUIT)
        seen = [update for update in await all_updates(table) if update.hand_id]

        (receipt,) = saved_in(folder)
        assert [receipt] == asha.receipts
    assert seed_commitment(receipt.hand_id, receipt.seal.seed) == receipt.commitment
    assert [update.cursor for update in receipt.updates] == [update.cursor for update in seen]
    assert [sent.command for sent in receipt.commands if sent.answer.cursor] == [
        each.command for each in players.acknowledged
    ]
    assert [sent.answer.HasField("refusal") for sent in receipt.commands].count(True) == 1
    assert "Asha Rao" in str(seen)
    assert "Asha Rao" not in str(receipt)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.encode(),
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
    ids=["as saved", "BOM and CRLF", "UTF-16"],
)
@simulated
async def test_a_missed_seal_is_fetched_once_the_hand_is_over(tmp_path, resave):
    folder = tmp_path / "receipts"
    async with virtual_stack(tmp_path) as (_, players):
        phone, tablet = await players.person(receipts=folder), players.client()
        await lay(await phone.sit(room="trail-arcade"))
        await phone.close()
        (path,) = folder.iterdir()
        path.write_bytes(resave(path.read_text()))
        (folder / f"h_torn.{phone.player.id}.json").write_text('{"format": "cardh')

        next_day = players.client(receipts=folder)
        await next_day.resume(phone.session.refresh_token)
        assert await next_day.fetch_seals() == 0
        await tablet.resume(phone.session.refresh_token)
        await (await tablet.rejoin())[0].play(QUIT)
        await asyncio.sleep(1)

        assert await next_day.fetch_seals() == 1
        assert json_format.Parse(path.read_text(), Receipt()).seal == tablet.receipts[0].seal
        assert await next_day.fetch_seals() == 0


@simulated
async def test_a_client_that_starts_again_goes_on_with_its_receipt(tmp_path):
    folder = tmp_path / "receipts"
    async with virtual_stack(tmp_path) as (stack, players):
        before, after = await players.person(receipts=folder), players.client(receipts=folder)
        await lay(await before.sit(room="trail-arcade"))
        await before.close()
        await after.resume(before.session.refresh_token)
        (table,) = await after.rejoin()
        await table.play(QUIT)
        await all_updates(table)
        source = offline_source_of(stack.running["table"].env.db, stack.running["wallet"].env.db)
        report = await verify_all(source, receipts=list(folder.iterdir()))

    (receipt,) = saved_in(folder)
    assert [sent.command.HasField("move") for sent in receipt.commands] == [
        False,
        False,
        True,
        True,
    ]
    assert [update.skipped for update in receipt.updates].count(True) == 1
    assert events_in(receipt.updates, "sealed") == [receipt.seal]
    assert (report.verified, report.receipts, report.failures) == (1, 1, [])


@simulated
async def test_a_spectator_keeps_no_receipt_and_a_lost_folder_does_not_stop_play(tmp_path):
    async with virtual_stack(tmp_path) as (_, players):
        asha, spectator = await players.person(receipts=tmp_path / "gone"), await players.person()
        (tmp_path / "gone").rmdir()
        table = await asha.sit(room="trail-arcade")
        await spectator.watch(table.id)
        await (await next_turn(table)).play(QUIT)
        await all_updates(table)

        assert asha.receipts[0].HasField("seal")
        assert spectator.receipts == []


def in_hand(hand_id):
    hand = HandView(id=hand_id, my_seat=0, phase=HAND_PHASE_PLAYING)
    return Update(hand_id=hand_id, view=TableView(hand=hand))


def test_a_servers_ids_cannot_lead_out_of_the_folder(tmp_path):
    kept = receipts.Receipts(tmp_path / "receipts")
    kept.save(kept.open(in_hand("../outside"), "p/1"))
    assert [path.parent.name for path in tmp_path.rglob("*.json")] == ["receipts"]


def test_receipts_are_bounded_in_number_and_length(monkeypatch):
    monkeypatch.setattr(receipts, "ENTRIES_MAX", 2)
    kept = receipts.Receipts(None)
    for number in range(25):
        receipt = kept.open(in_hand(f"h_{number}"), "p_1")
    for _ in range(3):
        receipts.note_update(receipt, in_hand("h_24"), after_gap=False)

    assert list(kept.by_hand) == [f"h_{number}" for number in range(5, 25)]
    assert (len(receipt.updates), receipt.truncated) == (2, True)
