"""Verifying whole logs, which can lose what no single hand would miss."""

import pytest

from cardhall.api.table.v1.history_pb2 import ListHandsRequest
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.audit.hands import workers
from cardhall.audit.hands.verifying import verify_all, verify_hands
from cardhall.stack.offline_source import open_offline_source
from cardhall.table.history import log_queries
from cardhall.table.keyring import read_keys
from tests.audit.forger import parsed, played_otherwise
from tests.audit.sample_data import unguarded


async def verified(data, **options):
    async with open_offline_source(data) as source:
        return await verify_all(source, **options)


def problems(report):
    return "\n".join(map(str, report.failures))


def remove(db, hand, *, onwards=False, tidily=False):
    first, *_, last = parsed(hand)
    db.execute(
        "DELETE FROM records WHERE table_id = ? AND sequence BETWEEN ? AND ?",
        (first.table_id, first.sequence, 2**60 if onwards else last.sequence),
    )
    if tidily:
        db.execute("DELETE FROM hands WHERE id = ?", (hand.hand_id,))
        db.execute("DELETE FROM hand_players WHERE hand_id = ?", (hand.hand_id,))
        db.execute("UPDATE tables SET sequence = 1 WHERE id = ?", (first.table_id,))


async def test_honest_play_verifies_with_every_receipt_and_across_a_rotation(sample):
    receipts = list(sample.receipts.iterdir())
    report = await verified(sample.data, receipts=receipts)
    assert report.failures == []
    assert (report.hands, report.verified, report.voided, report.unsealed) == (7, 7, 1, 1)
    assert (report.receipts, report.receipts_unmatched) == (len(receipts) - 2, 2)
    assert len(report.keys) == 2


async def test_small_pages_and_other_processes_give_the_same_report(data, sample, monkeypatch):
    with unguarded(data, "table") as db:
        remove(db, sample.of_game("rummy")[1])
    whole = await verified(data, receipts=sample.receipts.iterdir())
    monkeypatch.setattr(log_queries, "PAGE_BYTES", 2_000)
    monkeypatch.setattr(log_queries, "_READ_RECORDS", 7)
    assert await verified(data, receipts=sample.receipts.iterdir()) == whole
    monkeypatch.setattr(workers, "_BATCH_CHECKS", 1)
    spread = await verified(data, receipts=sample.receipts.iterdir(), workers=2)
    assert set(spread.failures) == set(whole.failures)
    assert (spread.verified, spread.events) == (whole.verified, whole.events)


async def test_a_missing_hand_is_found_even_if_the_index_forgets_it_too(data, sample):
    _, second, third = sample.of_game("rummy")[:3]
    with unguarded(data, "table") as db:
        remove(db, second, tidily=True)
    (failure,) = (await verified(data)).failures
    assert failure.hand_id == third.hand_id
    assert (failure.expected, failure.found) == ("hand 2", "hand 3")


async def test_a_log_that_was_cut_off_is_found_by_the_index(data, sample):
    with unguarded(data, "table") as db:
        remove(db, sample.of_game("rummy")[2], onwards=True)
    assert "the end of the log is missing" in problems(await verified(data))


async def test_a_log_that_was_cut_off_tidily_is_found_by_a_receipt(data, sample):
    last = sample.of_game("rummy")[2]
    with unguarded(data, "table") as db:
        remove(db, last, onwards=True, tidily=True)
    assert not (await verified(data)).failures
    receipts = sample.receipts_of(last.hand_id)[:1]
    async with open_offline_source(data) as source:
        some = source.hand_ids(ListHandsRequest(game="trail"))
        for report in (
            await verify_all(source, receipts=receipts),
            await verify_hands(source, some, receipts=receipts),
        ):
            (failure,) = report.failures
            assert failure.hand_id == last.hand_id
            assert "cut off" in failure.problem


async def test_a_sealed_hand_cannot_be_passed_off_as_still_in_play(data, sample):
    last = sample.of_game("rummy")[2]
    with unguarded(data, "table") as db:
        db.execute("UPDATE hands SET last_sequence = 0 WHERE id = ?", (last.hand_id,))
    assert "hands.last_sequence is 0" in problems(await verified(data))
    with unguarded(data, "table") as db:
        seal = parsed(last)[-1]
        sql = "DELETE FROM records WHERE table_id = ? AND sequence >= ?"
        db.execute(sql, (seal.table_id, seal.sequence))
    report = await verified(data, receipts=sample.receipts_of(last.hand_id))
    assert "the log lacks its seal" in problems(report)


async def test_a_table_whose_whole_log_is_gone_is_found(data, sample):
    table_id = parsed(sample.of_game("trail")[0])[0].table_id
    with unguarded(data, "table") as db:
        db.execute("DELETE FROM records WHERE table_id = ?", (table_id,))
    assert f"table {table_id}: hands are missing from the log" in problems(await verified(data))


async def test_chips_that_appear_between_two_sound_hands_are_found(data, sample):
    hand = sample.of_game("rummy")[2]
    records = parsed(hand)
    records[0].events[0].hand_opened.seats[0].stack += 500
    forged = played_otherwise(records, 8, read_keys(data / "secrets")[0])
    with unguarded(data, "table") as db:
        remove(db, hand, onwards=True)
        table_id = records[0].table_id
        db.execute(
            "DELETE FROM stretches WHERE table_id = ? AND first_sequence >= ?",
            (table_id, records[0].sequence),
        )
        for body in forged:
            place = (table_id, Record.FromString(body).sequence)
            db.execute("INSERT INTO stretches VALUES (?1, ?2, -?2)", place)
            db.execute(
                "INSERT INTO records VALUES (?1, ?2, -?2, NULL, NULL, 0, ?3)", (*place, body)
            )
    assert "does not begin as the log before it ends: seatings[0].stack" in problems(
        await verified(data)
    )


@pytest.mark.parametrize("body", [b"\xff\xff", b"", "text", 7])
@pytest.mark.parametrize("at", [0, 9, -1])
async def test_a_damaged_record_fails_its_own_hand_and_spares_the_others(data, sample, at, body):
    record = parsed(sample.of_game("rummy")[1])[at]
    with unguarded(data, "table") as db:
        db.execute(
            "UPDATE records SET body = ? WHERE table_id = ? AND sequence = ?",
            (body, record.table_id, record.sequence),
        )
    report = await verified(data)
    assert report.verified == 6
    assert (record.table_id, record.sequence) in [(f.table_id, f.sequence) for f in report.failures]
