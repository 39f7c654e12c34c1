"""Files, keys and receipts that are each sound alone, or are no evidence at all."""

import re
from copy import copy

import pytest
from google.protobuf import json_format

from cardhall.api.table.v1.history_pb2 import HandRecord
from cardhall.api.table.v1.log_pb2 import Act, Record
from cardhall.audit.formats.hand_json import export_json_lines
from cardhall.table.keyring import read_keys
from tests.audit.forger import parsed, played_otherwise
from tests.audit.sample_data import unguarded

HOUR_MS = 3_600_000


class Case:
    """A folder of files, and the true keys pinned."""

    def __init__(self, cardhall, sample, folder):
        self.cardhall, self.folder = cardhall, folder
        self.files, self.keys = folder / "files", folder / "keys.txt"
        self.files.mkdir()
        self.keys.write_text(cardhall("keys", "--data", sample.data).out)
        self.key, self.later_key = read_keys(sample.data / "secrets")
        self.hands = sample.of_game("rummy")[:3]
        self.records = parsed(self.hands[0])
        self.receipts = sample.receipts_of(self.hands[0].hand_id)

    def add(self, *hands):
        for hand in hands:
            path = self.files / f"{len(list(self.files.iterdir()))}.json"
            path.write_text("".join(export_json_lines(hand)))

    def add_voided(self, records):
        """These causes, then a void, signed with the true key."""
        bodies = played_otherwise(records, len(records), self.key)
        hand_id = records[0].act.open_hand.hand_id
        self.add(HandRecord(hand_id=hand_id, records=bodies, keys=[self.key.public]))

    def saved(self, *receipts):
        folder = self.folder / "receipts"
        folder.mkdir(exist_ok=True)
        for at, receipt in enumerate(receipts):
            (folder / f"{at}.json").write_text(json_format.MessageToJson(receipt))
        return "--receipts", folder

    def verify(self, *options):
        return self.cardhall("audit", "verify", self.files, "--key", self.keys, *options)


@pytest.fixture
def case(cardhall, sample, tmp_path):
    return Case(cardhall, sample, tmp_path)


def same(opening):
    pass


def at_another_table(opening):
    opening.table_id = opening.events[0].hand_opened.table.id = "t_other"


def under_another_id(opening):
    opening.act.open_hand.hand_id = "h_other"


def as_the_next_hand(opening):
    under_another_id(opening)
    opening.events[0].hand_opened.number += 1


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (same, "another signed version of this hand"),
        (at_another_table, "is also signed at table t_"),
        (under_another_id, "is also signed as hand 1 of this table"),
        (as_the_next_hand, "are not of one log"),
    ],
)
def test_two_signed_hands_that_cannot_both_be_true_fail(case, change, problem):
    change(case.records[0])
    case.add_voided(case.records[:1])
    assert case.verify().code == 0
    case.add(case.hands[0])
    ran = case.verify("--json")
    assert (ran.code, ran.json["verified"]) == (1, 0)
    assert problem in ran.json["failures"][0]["problem"]


def test_a_copy_of_a_file_counts_once(case):
    case.add(case.hands[0], case.hands[0])
    ran = case.verify("--json")
    assert (ran.code, ran.json["hands"], ran.json["verified"], ran.json["copies"]) == (0, 1, 1, 1)


def test_a_hand_that_is_missing_from_a_tables_files_is_named(case):
    case.add(case.hands[2], case.hands[0])
    gap = f"hand 2 of table {case.records[0].table_id}, before {case.hands[2].hand_id}"
    assert gap in case.verify().out
    case.add(case.hands[1])
    assert case.verify("--json").json["gaps"] == []


@pytest.mark.parametrize("sealed", [True, False])
def test_a_hand_reissued_under_another_id_fails_against_its_receipt(case, sample, sealed):
    under_another_id(case.records[0])
    case.add_voided(case.records[:1])
    case.add(other := sample.of_game("trail")[0])
    if not sealed:
        case.receipts[0].ClearField("seal")
    ran = case.verify(*case.saved(case.receipts[0], *sample.receipts_of(other.hand_id)), "--json")
    assert ran.code == 1
    assert [failure["hand_id"] for failure in ran.json["failures"]] == [case.hands[0].hand_id]


@pytest.mark.parametrize("field", ["signature", "commitment", "hand_id", "seal"])
def test_a_made_up_receipt_is_rejected_and_accuses_nobody(case, sample, field):
    receipt = case.receipts[0]
    del receipt.commands[3]
    if field == "hand_id":
        receipt.hand_id = "h_madeup"
    elif field == "seal":
        receipt.seal.head_hash = bytes(32)
    else:
        receipt.ClearField(field)
    case.add(case.hands[0])
    options = (*case.saved(receipt), "--json")
    for ran in (
        case.verify(*options),
        case.cardhall("audit", "verify", "--data", sample.data, *options),
        case.cardhall("audit", "verify", "--data", sample.data, "--game", "rummy", *options),
    ):
        assert (ran.code, ran.json["failures"], ran.json["verified"]) == (2, [], ran.json["hands"])
        assert "is rejected" in ran.err


def test_files_are_not_called_verified_without_a_pinned_key(case, cardhall):
    case.add(case.hands[0])
    ran = cardhall("audit", "verify", case.files, "--json")
    assert (ran.code, ran.json["verified"], ran.json["consistent"]) == (2, 0, 1)
    assert "--key" in ran.err
    asked = cardhall("audit", "verify", case.files, "--consistency-only")
    assert asked.code == 0
    assert "1 of 1 hand consistent" in asked.out
    assert cardhall("audit", "replay", case.files / "0.json", "--json").json["verified"] is False
    assert case.verify("--consistency-only").code == 2


@pytest.mark.parametrize("form", [(), ("--json",)])
def test_a_hand_dated_after_its_key_was_retired_fails(case, sample, form):
    case.keys.write_text(case.cardhall("keys", "--data", sample.data, *form).out)
    case.records[0].time_ms = case.later_key.public.created_ms + 5_000
    case.add_voided(case.records[:1])
    assert case.verify().code == 0
    (case.files / "0.json").unlink()
    case.records[0].time_ms += HOUR_MS
    case.add_voided(case.records[:1])
    ran = case.verify()
    assert ran.code == 1
    assert "was retired" in ran.out


def test_a_stacks_own_dates_retire_a_key_that_was_pinned_without_any(case, data):
    with unguarded(data, "table") as db:
        db.execute("UPDATE seal_keys SET created_ms = created_ms - ?", (HOUR_MS,))
    pinned = [f"--key={key.public.public_key.hex()}" for key in (case.key, case.later_key)]
    for options in ([], pinned, [case.hands[0].hand_id]):
        assert "was retired" in case.cardhall("audit", "verify", "--data", data, *options).out


@pytest.mark.parametrize("request_id", ["", "another"])
def test_a_commitment_recorded_as_a_decline_is_listed_and_a_receipt_catches_it(case, request_id):
    opening, declined, committed = case.records[:3]
    declined.command.commit_entropy.value = b""
    declined.command.request_id = request_id or declined.command.request_id
    too_late = Record(time_ms=opening.time_ms + HOUR_MS // 60, act=Act(close_entropy={}))
    case.add_voided([opening, declined, committed, too_late])
    hand_id, found = case.hands[0].hand_id, case.verify("--json").json
    assert {each["player_id"]: each["reason"] for each in found["missing_entropy"]} == {
        declined.actor: "declined to commit",
        committed.actor: "no reveal in time",
    }
    assert [(each["hand_id"], each["reason"]) for each in found["voids"]] == [(hand_id, "Made up")]
    shown = case.verify().out
    assert f"{hand_id}, {declined.actor}: recorded as declined to commit" in shown
    assert re.search(f"{hand_id} .*{declined.actor}.* after the deal: Made up", shown)

    receipt = copy(next(each for each in case.receipts if each.player_id == declined.actor))
    del receipt.updates[:], receipt.commands[1:]
    receipt.ClearField("seal")
    ran = case.verify(*case.saved(receipt), "--json")
    assert ran.code == 1
    assert "command" in ran.json["failures"][0]["problem"]
