"""Settings, rooms and hand files either work or get one line that says what is wrong."""

import asyncio
import json
import math
import re
import tomllib
from base64 import b64decode, b64encode
from collections import Counter
from random import Random

import pytest
from structlog.testing import capture_logs

from cardhall.api.table.v1.history_pb2 import ExportHandRequest
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.audit.hands.verifying import verify_files
from cardhall.games.registry import find_game, game_names
from cardhall.matchmaking.rooms.rooms_file import load_rooms
from cardhall.runtime.rpc import tls
from cardhall.runtime.settings import SERVICES, SettingsError, load_settings
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.in_process import app_module
from tests.fuzz.idle_stack import ROOMS
from tests.fuzz.messages import ROUNDS, SEED, Fuzzer
from tests.fuzz.mutations import damaged, mutated, odd_value
from tests.support.players import Players
from tests.support.waiting import simulated

#: Sections that are absent by default, so that there is something within them to get wrong.
SECTIONS = {
    "wallet": {
        "app_store": {"bundle_id": "a.b", "app_apple_id": 1, "root_certificates": ["root.cer"]},
        "ads": {"banner": {"unit_id": "b"}, "interstitial": {"unit_id": "i", "every_runs": 2}},
    },
    "gateway": {"allowed_origins": ["https://a.example"], "trusted_proxies": ["127.0.0.0/8"]},
    "leaderboard": {"game_center_ids": {"trail/trail-timed": "timed"}},
}


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{as_toml(k)} = {as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(as_toml, value)) + "]"
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return "1979-05-27" if value is None else json.dumps(value, ensure_ascii=False)


def toml_file(path, document, random):
    pairs = document.items() if isinstance(document, dict) else [("rooms", document)]
    text = "".join(f"{as_toml(key)} = {as_toml(value)}\n" for key, value in pairs)
    raw = text.encode(errors="surrogatepass")
    path.write_bytes(damaged(raw, random) if random.random() < 0.15 else raw)
    return path


def one_line(error):
    """What a command prints for it: no control characters, and short enough to read."""
    text = str(error)
    assert text.isprintable(), ascii(text)
    assert len(text) < 1_000, text[:200]
    return "refused"


@pytest.mark.parametrize("service", SERVICES)
@simulated
async def test_a_service_starts_with_any_setting_or_says_why_not(tmp_path, monkeypatch, service):
    """The virtual loop can open no socket, and no odd value is a path that leaves the folder."""
    monkeypatch.chdir(tmp_path)
    random, kind, endings = Random(SEED), app_module(service).Settings, Counter()
    usual = kind().model_dump(mode="json") | SECTIONS.get(service, {})
    for name in [name for name in usual if name != "data"] * 3 * ROUNDS:
        nested = isinstance(usual[name], dict | list)
        value = mutated(usual[name], random) if nested else odd_value(random)
        text = value if isinstance(value, str) else json.dumps(value)
        with monkeypatch.context() as patch, capture_logs() as lines:
            file = None
            if random.random() < 0.5 and not re.search("[\0\ud800]", text):
                patch.setenv(f"CARDHALL_{name.upper()}", text)
            else:
                file = toml_file(tmp_path / "cardhall.toml", {service: {name: value}}, random)
            try:
                settings = load_settings(kind, service, file)
                tls.server_credentials(settings), tls.peer_credentials(settings)
                world = VirtualWorld(1)
                async with VirtualStack(tmp_path, world, services=[service], settings_file=file):
                    await asyncio.sleep(0.01)
                endings["started"] += 1
            except SettingsError as error:
                endings[one_line(error)] += 1
            except OSError:  # commands print these as one line too
                endings["refused"] += 1
            except Exception as fault:
                fault.add_note(f"{name} = {ascii(value)[:200]}")
                raise
        assert [line for line in lines if line["log_level"] == "error"] == []

    assert min(endings["started"], endings["refused"]) > 5


def test_a_rooms_file_loads_or_says_what_is_wrong(tmp_path):
    random, endings, rooms = Random(SEED), Counter(), tomllib.loads(ROOMS)
    for room in rooms["rooms"].values():
        defaults = find_game(room["game"]).default_settings()
        room["settings"] = {field.name: value for field, value in defaults.ListFields()}
    rooms["rooms"]["trail"]["settings"]["mode"] = "timed"
    for _ in range(600 * ROUNDS):
        try:
            load_rooms(toml_file(tmp_path / "rooms.toml", mutated(rooms, random), random))
            endings["loaded"] += 1
        except SettingsError as error:
            endings[one_line(error)] += 1

    assert min(endings["loaded"], endings["refused"]) > 30


def with_a_false_record(document, fuzzer):
    """One stored record that still parses, with nonsense merged into it."""
    stored = list(document["stored"])
    at = fuzzer.random.choice((0, len(stored) - 1, fuzzer.random.randrange(len(stored))))
    record, nonsense = Record.FromString(b64decode(stored[at])), fuzzer.message(Record.DESCRIPTOR)
    if fields := nonsense.ListFields():
        name = fuzzer.random.choice(fields)[0].name
        for field, _ in fields:
            if field.name != name:
                nonsense.ClearField(field.name)
    record.MergeFrom(nonsense)
    body = record.SerializeToString()
    stored[at] = b64encode(damaged(body, fuzzer.random) if not fields else body).decode()
    return document | {"stored": stored}


@pytest.mark.parametrize(
    ("room", "bots"), [("rummy-novice", 2), ("thirty-spades", 3), ("trail-arcade", 1)]
)
@simulated
async def test_a_changed_hand_file_never_verifies_and_never_crashes(tmp_path, room, bots):
    async with VirtualStack(tmp_path, VirtualWorld(SEED)) as stack, Players(stack) as players:
        client = (await players.play(room, bots=bots))[0].client
        request = ExportHandRequest(hand_id=client.receipts[0].hand_id)
        text = (await client.history.export_hand(request)).text
    path, honest = tmp_path / "hand.json", json.loads(text)
    path.write_text(text)
    assert (await verify_files([path])).verified == 1

    fuzzer = Fuzzer(random := Random(SEED))
    games = [find_game(name) for name in game_names()]
    fuzzer.sense["Any"] = [
        kind.DESCRIPTOR for g in games for kind in (g.command_type, g.event_type, g.settings_type)
    ]
    caught = 0
    for number in range(45 * ROUNDS):
        document = mutated(honest, random) if number % 3 else with_a_false_record(honest, fuzzer)
        raw = json.dumps(document).encode()
        path.write_bytes(damaged(raw, random) if number % 9 == 1 else raw)

        report = await verify_files([path])

        json.dumps(report.to_json())
        assert all(str(failure).replace("\n", "").isprintable() for failure in report.failures)
        if report.verified:  # only a change that says the same, such as a 0 left out
            assert json.loads(path.read_bytes())["stored"] == honest["stored"]
        caught += not report.verified

    assert caught > 35 * ROUNDS
