"""`cardhall audit` and `cardhall keys`, as an auditor runs them."""

import asyncio
import csv
import json
import re
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from cardhall.audit.formats.hand_json import export_json_lines, opening_of
from cardhall.client import connect
from cardhall.stack.local import local_stack
from cardhall.table.keyring import read_keys
from tests.audit.forger import parsed
from tests.audit.sample_data import FORMULA, unguarded


@pytest.fixture
def hand_file(sample, tmp_path):
    path = tmp_path / "hand.json"
    path.write_text("".join(export_json_lines(sample.of_game("rummy")[0])))
    return path


def test_exported_hands_verify_by_themselves_with_a_pinned_key(cardhall, sample, tmp_path):
    out, keys = tmp_path / "hands", tmp_path / "keys.txt"
    assert (
        cardhall("audit", "export", "--data", sample.data, "--out", out, "--json").json["hands"]
        == 7
    )
    unpinned = cardhall("audit", "verify", *out.iterdir(), "--consistency-only")
    assert unpinned.code == 0
    assert "7 of 7 hands consistent" in unpinned.out
    assert "No key was pinned" in unpinned.out
    keys.write_text(cardhall("keys", "--data", sample.data).out)
    pinned = cardhall(
        "audit", "verify", out, "--key", keys, "--receipts", sample.receipts, "--json"
    )
    assert pinned.code == 0
    assert "pinned" not in pinned.err
    assert (pinned.json["hands"], pinned.json["failures"], pinned.json["receipts"]) == (7, [], 16)


def test_auditing_changes_no_database(cardhall, data):
    def contents():
        return {path: sha256(path.read_bytes()).digest() for path in data.glob("*.sqlite3")}

    before = contents()
    for command in ("verify", "list", "replay", "ledger", "shuffles"):
        assert cardhall("audit", command, "--data", data).code == 0
    assert contents() == before


@pytest.mark.parametrize(
    ("encoding", "number"), [("utf-8-sig", int), ("utf-16", float), ("utf-16-be", str)]
)
def test_a_file_saved_in_another_way_verifies_the_same(cardhall, hand_file, encoding, number):
    before = cardhall("audit", "verify", hand_file, "--consistency-only", "--json")
    text = json.dumps(json.loads(hand_file.read_text(), parse_int=number), indent=4, sort_keys=True)
    hand_file.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert cardhall("audit", "verify", hand_file, "--consistency-only", "--json") == before
    assert before.code == 0


@pytest.mark.parametrize(
    ("pattern", "edit", "named"),
    [
        (r'"discard": \{"card": "\w+"', '"discard": {"card": "1X"', "discard.card"),
        (r'"cards": \["\w+"', '"cards": ["1X"', "dealt.hands[0].cards[0]"),
        (r'"cards": \["\w+", ', '"cards": [', "dealt.hands[0].cards"),
        (r'"chips": -', '"chips": ', "chips"),
        (r'"seat": 1,', "", "seat"),
        (r'"game": "rummy"', '"game": "thirty"', "game"),
        (r'"ended": "2026', '"ended": "2025', "ended"),
        (r'"version": 1,', '"version": 1, "winner": "Asha",', "winner"),
        (r'\n \],\n "stored"', ', {}], "stored"', "record count"),
    ],
)
def test_whatever_a_person_reads_is_verified(cardhall, hand_file, pattern, edit, named):
    hand_file.write_text(re.sub(pattern, edit, hand_file.read_text(), count=1))
    ran = cardhall("audit", "verify", hand_file, "--json")
    assert (ran.code, ran.json["verified"]) == (1, 0)
    assert named in ran.json["failures"][0]["problem"]
    assert cardhall("audit", "replay", hand_file).code == 1


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[: len(text) // 2], "is cut off"),
        (lambda text: text[:-3], "is cut off"),
        (lambda text: "", "is empty"),
        (lambda text: "<html>", "is not JSON"),
        (lambda text: text.replace("]\n}", "],}"), "is not valid JSON"),
        (lambda text: text + text, "is not valid JSON"),
        (lambda text: "[" * 100_000, "nested too deeply"),
        (lambda text: '{"name": "x"}', "names no format"),
        (lambda text: text.replace("cardhall-hand", "cardhall-receipt"), "its format is"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "reads version 1"),
        (lambda text: text.replace('"stored": [', '"stored": [7, '), '"stored" is missing or'),
        (lambda text: text.replace('"wild_rank"', '"wild_rank": "A", "wild_rank"'), "twice"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_cause(cardhall, hand_file, spoil, cause):
    hand_file.write_text(spoil(hand_file.read_text()))
    for command in ("verify", "replay"):
        ran = cardhall("audit", command, hand_file)
        assert (ran.code, ran.out) == (2, "")
        assert cause in ran.err


def test_a_key_is_pinned_as_hex_json_or_pem_and_no_other_will_do(cardhall, sample, hand_file):
    signer, later = read_keys(sample.data / "secrets")
    file = hand_file.with_name("key")
    pem = signer.private.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
    assert cardhall("audit", "verify", hand_file, "--key", signer.public.public_key.hex()).code == 0
    for text in (pem.decode(), cardhall("keys", "--data", sample.data, "--json").out):
        file.write_text(text, encoding="utf-16", newline="\r\n")
        assert cardhall("audit", "verify", hand_file, "--key", file).code == 0
    file.write_text(f"# {signer.public.public_key.hex()}\n{later.public.public_key.hex()}")
    assert "not pinned" in cardhall("audit", "verify", hand_file, "--key", file).out
    for wrong, cause in {
        signer.public.id: "64 hex digits",
        hand_file: "cannot vouch",
        next(sample.data.glob("secrets/seal-key-*")): "private key",
    }.items():
        assert cause in cardhall("audit", "verify", hand_file, "--key", wrong).err


def test_rotating_adds_a_key_and_dates_the_one_before(cardhall, data):
    *_, before, new = cardhall("keys", "--data", data, "rotate", "--json").json["keys"]
    assert (before["until"], new["until"]) == (new["since"], None)
    assert read_keys(data / "secrets")[-1].public.id == new["id"]
    assert cardhall("keys", "--data", data / "nowhere", "rotate").code == 2
    assert not (data / "nowhere").exists()


def test_hands_are_found_by_player_table_game_and_time(cardhall, sample):
    def found(*filters):
        ran = cardhall("audit", "list", "--data", sample.data, "--json", *filters)
        return [hand["hand_id"] for hand in ran.json["hands"]]

    table_id = opening_of(sample.hands[sample.voided_id].records[0]).table.id
    assert (
        found() == found("--since", "2026-01-05", "--until", "2026-01-05") == [*sample.hands][::-1]
    )
    assert found("--player", " asha ") == [sample.eventful_id]
    assert found("--table", table_id) == found("--limit", 1) == [sample.voided_id]
    assert found("--game", "Trail") == [sample.of_game("trail")[0].hand_id]
    assert found("--until", "2026-01-05T13:00+01:00") == []
    assert (
        cardhall("audit", "verify", "--data", sample.data, "--player", "Ben", "--json").json[
            "hands"
        ]
        == 1
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["list", "--player", "Dara"], "2 players are called"),
        (["list", "--player", "Nobody"], "no player has"),
        (["list", "--game", "snap"], "the games are"),
        (["list", "--since", "01/02/2026"], "such as 2026-01-31"),
        (["list", "--gateway", "127.0.0.1:1"], "only one of"),
        (["verify", "h_unknown"], "no hand 'h_unknown'"),
        (["verify", "--table", "t_unknown"], "no table"),
        (["verify", "--receipts", "missing"], "no file or folder"),
        (["replay", "--seat", "9"], "no single seat"),
        (["replay", "--step", "999"], "steps, not 999"),
    ],
)
def test_bad_usage_gets_one_line(cardhall, sample, arguments, cause):
    ran = cardhall("audit", *arguments, "--data", sample.data)
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


@pytest.mark.parametrize("content", [None, b"", b"no database " * 500])
def test_a_folder_that_is_no_stacks_gets_one_line(cardhall, tmp_path, content):
    if content is not None:
        (tmp_path / "table.sqlite3").write_bytes(content)
    ran = cardhall("audit", "verify", "--data", tmp_path)
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert "table.sqlite3" in ran.err


def test_a_live_hand_stays_closed_to_an_auditor_with_the_folder(cardhall, sample, tmp_path):
    for command in (["verify"], ["replay"], ["export", "--out", tmp_path]):
        ran = cardhall("audit", *command, sample.live_id, "--data", sample.data)
        assert ran.code == 2
        assert "is not over" in ran.err


def test_a_replay_marks_the_tables_moves_and_keeps_to_its_viewpoint(cardhall, sample):
    def shown(*options):
        return cardhall("audit", "replay", sample.eventful_id, "--data", sample.data, *options)

    whole = shown().out
    for line in (
        "the table moves]",
        "Asha tops up",
        "resumes after an outage",
        "Settled",
        "Verified",
    ):
        assert line in whole
    drawn = re.search(r"draws (\w+) from the stock", whole)[0]
    assert drawn not in shown("--spectator").out
    assert sum(drawn in shown("--seat", seat).out for seat in range(3)) == 1
    steps = shown("--seat", "Ben", "--step", 3, "--json").json["steps"]
    assert len(steps) == 3
    assert any("Ben: [" in line for line in steps[-1]["picture"])


def test_every_game_replays_from_every_viewpoint(cardhall, sample):
    for hand_id in sample.hands:
        for options in ([], ["--spectator"], ["--seat", "0"]):
            ran = cardhall("audit", "replay", hand_id, "--data", sample.data, *options)
            assert ran.code == 0
            assert "seals the hand" in ran.out


def test_a_nickname_cannot_steer_the_terminal(cardhall, data, sample):
    with unguarded(data, "gateway") as db:
        db.execute("UPDATE accounts SET nickname = '[red]' || char(27) || '[2J'")
    for command in (["list"], ["replay", sample.eventful_id]):
        assert "[red]\\x1b[2J" in cardhall("audit", *command, "--data", data).out


def test_spreadsheets_keep_nicknames_as_text_and_amounts_as_numbers(cardhall, sample, tmp_path):
    ran = cardhall("audit", "export", "--csv", "--data", sample.data, "--out", tmp_path, "--json")
    hands, entries = (
        list(csv.DictReader((tmp_path / name).read_text("utf-8-sig").splitlines()))
        for name in ("hands.csv", "ledger.csv")
    )
    assert (ran.json["hands"], ran.json["entries"]) == (7, len(entries))
    for rows in (hands, entries):
        assert {"Asha", f"'{FORMULA}"} <= {row["nickname"] for row in rows}
    assert sum(int(row["chips"]) + int(row["rake"]) for row in hands) == 0
    assert sum(int(row["amount"]) for row in entries) == 0
    events = [event for record in parsed(sample.of_game("trail")[0]) for event in record.events]
    used = {f"item:{event.item_used.item}" for event in events if event.HasField("item_used")}
    assert used
    assert used <= {row["asset"] for row in entries}


def test_a_ledger_that_does_not_balance_exits_with_1(cardhall, data):
    assert cardhall("audit", "ledger", "--data", data, "--json").json["balanced"] is True
    with unguarded(data, "wallet") as db:
        db.execute("UPDATE balances SET amount = amount + 1 WHERE account_kind = 4")
    ran = cardhall("audit", "ledger", "--data", data)
    assert ran.code == 1
    assert "DISCREPANCY the stored balance" in ran.out


def test_too_few_deals_are_not_called_fair(cardhall, sample):
    few = cardhall("audit", "shuffles", "--data", sample.data, "--json").json
    assert (few["deals"], few["fair"]) == (7, None)
    many = cardhall("audit", "shuffles", "--generate", 300, "--seed", 1, "--json").json
    assert (many["deals"], many["fair"], many["tests_left_out"]) == (300, True, 0)


@pytest.mark.processes
async def test_through_a_gateway_auditors_get_everything_and_players_their_own(cardhall, data):
    async def run(*arguments):
        return await asyncio.to_thread(cardhall, *arguments)

    async with local_stack(data, embedded=True) as stack, connect(stack.gateway) as client:
        token = (await run("token", "auditor", "--name", "Asha", "--data", data)).out
        remote = ["--gateway", stack.gateway, "--json"]
        assert len((await run("keys", *remote)).json["keys"]) == 2
        assert (await run("audit", "verify", *remote, "--token", token)).json["verified"] >= 7
        assert (await run("audit", "ledger", *remote, "--token", token)).json["balanced"]
        assert "Give --token" in (await run("audit", "verify", *remote)).err

        await client.sign_in("Gita")
        await (await client.sit(room="trail-arcade")).leave()
        own = [*remote, "--token", client.session.access_token]
        assert (await run("audit", "verify", *own)).json["hands"] <= 1
        assert (await run("audit", "ledger", *own)).code == 2
