"""What a release stored opens, whole, in the present code, and its hands play on and verify."""

import json
import shutil
import sys
from asyncio import to_thread
from pathlib import Path
from subprocess import check_output

import httpx
import pytest

from cardhall.api.gateway.v1.share_pb2 import OpenShareRequest
from cardhall.api.gateway.v1.share_rpc import ShareClient
from cardhall.api.matchmaking.v1.lobby_pb2 import GetSeatsRequest
from cardhall.api.table.v1.history_pb2 import ReplayHandRequest
from cardhall.api.wallet.v1.store_pb2 import BuyTestCoinsRequest
from cardhall.client import Reason, Refused, connect
from tests.compatibility.observing import balance_of, differences, hands_of, observe, observe_seats
from tests.compatibility.playing import finish_hands, rejoin_all, signed_in
from tests.compatibility.releases import HOUR_MS, RELEASES, StoredStack, unpack
from tests.support.commands import in_this_process, report, without_settings
from tests.support.waiting import until

pytestmark = pytest.mark.parametrize("release", RELEASES)

ROOT = Path(__file__).parents[2]
GAMES = {"rummy", "thirty", "trail"}


def games_with_moves(moves):
    return {game for game, count in moves.items() if count}


async def check_players_find_all_as_it_was(stored, clients):
    expected = stored.expected
    assert differences(expected["observed"], await observe(clients, expected["day"])) == []


async def check_the_link_opens(stored, stack):
    share_id = stored.expected["share_id"]
    async with connect(stack["gateway"]) as stranger, httpx.AsyncClient(trust_env=False) as http:
        opened = await ShareClient(stranger.channel).open_share(OpenShareRequest(share_id=share_id))
        assert opened.replay.verification.verified
        assert "Asha" in (await http.get(f"{stack['http']}/s/{share_id}")).text
        picture = await http.get(f"{stack['http']}/s/{share_id}/preview.png")
        assert picture.content.startswith(b"\x89PNG")


async def check_operators_acts_stand(stored, stack):
    actions = await report("admin", "actions", "--data", stored.data)
    assert differences(stored.expected["actions"], actions) == []
    async with connect(stack["gateway"]) as banned:
        with pytest.raises(Refused) as refusal:
            await banned.resume(stored.expected["banned"]["refresh_token"])
    assert refusal.value.reason == Reason.REASON_BANNED


async def check_a_retried_purchase_pays_once(stored, buyer):
    before = await balance_of(buyer)
    await buyer.store.buy_test_coins(BuyTestCoinsRequest(**stored.expected["purchase"]))
    assert (await balance_of(buyer)).coins == before.coins


@pytest.mark.processes
async def test_a_stack_opens_as_it_was_left_and_its_live_hands_are_played_out(
    release, database_url, tmp_path
):
    stored = StoredStack(release, "postgres" if database_url else "sqlite", tmp_path)
    if database_url:
        await stored.load_dump(database_url)
    async with (
        stored.up() as stack,
        signed_in(stack["gateway"], stored.accounts, stored.receipts) as clients,
    ):
        since_ms = clients["Asha"].session.server_time_ms - stored.expected["stopped_ms"]
        assert HOUR_MS <= since_ms < 2 * HOUR_MS, "The services no longer read the shifted clock."
        await check_players_find_all_as_it_was(stored, clients)
        await check_the_link_opens(stored, stack)
        await check_operators_acts_stand(stored, stack)
        await check_a_retried_purchase_pays_once(stored, clients["Asha"])

        tables = await rejoin_all(clients)
        assert differences(stored.expected["seats"], observe_seats(tables)) == []
        assert games_with_moves(await finish_hands(tables)) == GAMES
        await stored.check_live_hands_were_settled(clients)
    verified = await stored.audit()
    assert (verified["hands"], verified["voided"]) == (stored.expected["finished_hands"] + 3, 0)
    assert verified["receipts"] == len(list(stored.receipts.iterdir()))


@pytest.mark.processes
async def test_the_releases_own_client_finishes_the_hands_that_it_began(release, tmp_path):
    stored = StoredStack(release, "sqlite", tmp_path / "stack")
    old_source = unpack(release, "client", tmp_path / "client")
    environment = without_settings() | {"PYTHONPATH": str(old_source)}
    async with stored.up() as stack:
        program = ["-m", "tests.compatibility.old_client", stack["gateway"], stored.folder]
        printed = await to_thread(
            check_output, [sys.executable, *program], cwd=ROOT, env=environment, timeout=120
        )
        ran = json.loads(printed.splitlines()[-1])
        # `cardhall` is a namespace package, so what the old source lacks would come from the new.
        assert str(old_source / "cardhall/client/__init__.py") in ran["imported"]
        assert [file for file in ran["imported"] if not Path(file).is_relative_to(old_source)] == []
        assert games_with_moves(ran["moves"]) == GAMES
        async with signed_in(stack["gateway"], stored.accounts) as clients:
            await stored.check_live_hands_were_settled(clients)
    verified = await stored.audit()
    assert (verified["hands"], verified["voided"]) == (stored.expected["finished_hands"] + 3, 0)


@pytest.mark.processes
async def test_after_twenty_years_only_the_idle_run_has_ended(release, tmp_path):
    stored = StoredStack(release, "sqlite", tmp_path)
    late = {"after_ms": 20 * 365 * 24 * HOUR_MS, "CARDHALL_SESSION_IDLE_DAYS": "10000"}
    run_id = stored.expected["seats"]["trail/Asha"]["hand_id"]
    async with (
        stored.up("--embedded", **late) as stack,
        signed_in(stack["gateway"], stored.accounts) as clients,
    ):
        asha = clients["Asha"]

        async def run_has_ended():
            return run_id in [hand.id for hand in await hands_of(asha)]

        await until(run_has_ended, every_s=0.1)
        replayed = await asha.history.replay_hand(ReplayHandRequest(hand_id=run_id))
        assert replayed.replay.verification.verified
        assert games_with_moves(await finish_hands(await rejoin_all(clients))) == GAMES - {"trail"}
        await stored.check_live_hands_were_settled(clients)


@pytest.mark.processes
async def test_a_backup_restores_into_the_other_engine_and_plays_on(
    release, database_url, tmp_path
):
    stored = StoredStack(release, "sqlite" if database_url else "postgres", tmp_path)
    shutil.rmtree(stored.data)
    stored.database_url = database_url
    target = ["--data", stored.data, "--database-url", database_url]
    keys = ["--keys", tmp_path / "backup-keys"]
    assert (await report("restore", tmp_path / "backup", *target, *keys))["live_hands"] == 3
    async with (
        stored.up("--embedded") as stack,
        signed_in(stack["gateway"], stored.accounts, stored.receipts) as clients,
    ):

        async def are_paid_out():
            return not any([(await balance_of(each)).chips_at_tables for each in clients.values()])

        async def have_no_seats():
            seats = [await each.lobby.get_seats(GetSeatsRequest()) for each in clients.values()]
            return not any(each.seats for each in seats)

        await until(are_paid_out, every_s=0.1)
        await until(have_no_seats, every_s=0.1)
        now = await observe(clients, stored.expected["day"])
        # A restore voids the live hands and pays the stacks out, so hands and transfers are added.
        for player in stored.expected["observed"]["players"].values():
            del player["hand_ids"]
            balance = player["balance"]
            chips = int(balance["chips"]) + int(balance["chips_at_tables"])
            balance["chips"], balance["chips_at_tables"] = str(chips), "0"
        for name, player in now["players"].items():
            before = stored.expected["observed"]["players"][name]["transfers"]["entries"]
            del player["transfers"]["entries"][: -len(before)]
        assert differences(stored.expected["observed"], now) == []
        await check_the_link_opens(stored, stack)

        tables = [await clients[name].sit(room="rummy") for name in ("Asha", "Wei")]
        await until(lambda: all(table.game_view for table in tables))
        assert games_with_moves(await finish_hands(tables)) == {"rummy"}
        await stored.check_live_hands_were_settled(clients, voided=True)
    verified = await stored.audit()
    assert (verified["hands"], verified["voided"]) == (stored.expected["finished_hands"] + 4, 3)


@pytest.mark.parametrize("engine", ["sqlite", "postgres"])
def test_hand_files_verify_against_their_receipts_and_a_changed_one_fails(
    release, engine, tmp_path, capsys
):
    stored = StoredStack(release, engine, tmp_path)
    evidence = ["--key", tmp_path / "keys.txt", "--receipts", stored.receipts]
    verify = ["audit", "verify", tmp_path / "hands", *evidence, "--workers", 1, "--json"]
    ran = in_this_process(capsys, *verify)
    assert (ran.code, ran.json["verified"]) == (0, stored.expected["finished_hands"])
    finished = [each["hand_ids"] for each in stored.expected["observed"]["players"].values()]
    assert ran.json["receipts"] == sum(map(len, finished))

    path = min((tmp_path / "hands").iterdir())
    hand = json.loads(path.read_text(encoding="utf-8"))
    del hand["stored"][1]
    path.write_text(json.dumps(hand))
    assert in_this_process(capsys, *verify).code == 1


@pytest.mark.parametrize("name", ["data", "backup"])
def test_the_audit_reads_databases_that_no_later_service_has_opened(
    release, name, tmp_path, capsys
):
    stored = StoredStack(release, "sqlite", tmp_path)
    source = ["--data", tmp_path / name, "--json"]
    key = ["--key", tmp_path / "keys.txt"]
    ran = in_this_process(capsys, "audit", "verify", *source, *key, "--workers", 1)
    assert ran.code == 0
    assert (ran.json["verified"], ran.json["unsealed"]) == (stored.expected["finished_hands"], 3)
    assert in_this_process(capsys, "audit", "ledger", *source).json["balanced"]
