"""Backups of a stack under load, and all that `backup` and `restore` refuse."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest

from cardhall.api.matchmaking.v1.lobby_pb2 import GetSeatsRequest
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.audit.hands.verifying import verify_all
from cardhall.audit.ledger.reconciliation import reconcile
from cardhall.backup import pause_offers
from cardhall.backup.restoring import restore_backup
from cardhall.backup.stores import find_stores
from cardhall.backup.taking import take_backup
from cardhall.chaos.final_checks import run_final_checks
from cardhall.chaos.run import bot_load_on, settings_for
from cardhall.client import connect
from cardhall.runtime.settings import SettingsError
from cardhall.runtime.world import World
from cardhall.stack.in_process import InProcessStack
from cardhall.stack.local import local_stack
from cardhall.stack.offline_source import open_offline_source
from tests.chaos.checks import FEW, nothing_was_lost
from tests.support.commands import report
from tests.support.players import Players
from tests.support.stored_records import plain_records
from tests.support.waiting import until


async def come_back_and_leave(stack, refresh_token):
    async with connect(stack.gateway) as client:
        await client.resume(refresh_token)

        async def has_gone():
            for table in await client.rejoin():
                await table.leave()
            # A ticket that was waiting at the backup may yet bring a seat.
            found = await client.lobby.get_seats(GetSeatsRequest())
            return not (found.seats or found.tickets)

        await until(has_gone, every_s=0.2)


@pytest.mark.processes
@pytest.mark.timeout(400)
@pytest.mark.parametrize("from_postgres", [False, True], ids=["to PostgreSQL", "to SQLite"])
async def test_a_backup_under_load_restores_plays_on_verifies_and_balances(
    tmp_path, postgres, from_postgres
):
    old, new, backup, keys = (tmp_path / name for name in ("old", "new", "backup", "keys"))
    old_url, new_url = [postgres.new_database(), ""][:: 1 if from_postgres else -1]
    async with (
        local_stack(old, settings=settings_for(database_url=old_url)) as stack,
        bot_load_on(stack, FEW) as load,
        connect(stack.gateway) as asha,
    ):
        await asha.sign_in("Asha")
        run = await asha.sit(room="trail-arcade")
        await until(lambda: run.turn)
        await load.wait_for_commands(100)
        before = list(load.acknowledged)
        taken = await report(
            "backup", "--data", old, "--database-url", old_url, "--out", backup, "--keys", keys
        )
        await run.leave()
        await nothing_was_lost(stack, load, old_url)
        refresh_tokens = [client.session.refresh_token for client in [asha, *load.clients]]

    restored = await report(
        "restore", backup, "--data", new, "--database-url", new_url, "--keys", keys
    )
    assert restored["log_id"] != taken["log_id"]
    async with (
        local_stack(new, embedded=True, settings=settings_for(database_url=new_url)) as stack,
        open_offline_source(new, new_url) as source,
    ):
        await asyncio.gather(*(come_back_and_leave(stack, token) for token in refresh_tokens))
        async with bot_load_on(stack, FEW) as load:
            await load.wait_for_commands()
            await load.finish()
            found = await run_final_checks(source, before + load.acknowledged, load.clients)
    # In Thirty Point, the table moves for those who left in mid-hand.
    others = [failure for failure in found.failures if "time ran out" not in failure]
    assert others == [f"hands that were voided: {found.voided}"]
    assert found.verified == found.hands > found.voided >= restored["live_hands"] > 0


@pytest.mark.processes
async def test_a_backup_hides_a_live_hand_and_without_its_keys_returns_the_stakes(
    tmp_path, database_url
):
    old, new, backup = (tmp_path / name for name in ("old", "new", "backup"))
    settings = settings_for(database_url=database_url)
    async with (
        local_stack(old, embedded=True, settings=settings) as stack,
        connect(stack.gateway) as asha,
        connect(stack.gateway) as wei,
    ):
        await asyncio.gather(asha.sign_in("Asha"), wei.sign_in("Wei"))
        seats = await asyncio.gather(*(each.sit(room="rummy-novice") for each in (asha, wei)))
        await until(lambda: any(seat.turn for seat in seats))
        await take_backup(find_stores(data=old, database_url=database_url), backup)
    shutil.copytree(old / "secrets", tmp_path / "opened" / "secrets")
    opened = shutil.copy(backup / "table.sqlite3", tmp_path / "opened")
    records = list(map(Record.FromString, plain_records(Path(opened))))
    (opening,) = [record.act.open_hand for record in records if record.act.open_hand.seed]
    deal = max((event.game.value for record in records for event in record.events), key=len)
    stored = b"".join(contents(backup).values())
    assert opening.seed not in stored
    assert deal[:40] not in stored

    await restore_backup(backup, find_stores(data=new), new_keys=True)
    async with (
        InProcessStack(new, World(), settings=settings_for()),
        open_offline_source(new) as source,
    ):
        await until(lambda: _has_lost_key(source))
        ledger = await until(lambda: _settled_ledger(source))
        found = await verify_all(source)
    assert (found.failures, found.keys_lost) == ([], [opening.hand_id])
    assert (ledger.discrepancies, ledger.stakes) == ([], 0)


async def _has_lost_key(source):
    return (await verify_all(source)).keys_lost


async def _settled_ledger(source):
    ledger = await reconcile(source)
    return ledger if not ledger.in_flight else None


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """A stopped stack's data, a backup of it, and its keys."""
    folder = tmp_path_factory.mktemp("played")

    async def play():
        data = folder / "data"
        async with InProcessStack(data, World(), settings=settings_for()) as stack:  # noqa: SIM117
            async with Players(stack) as players:
                await players.play("rummy-novice", bots=2)
        await take_backup(find_stores(data=data), folder / "backup", folder / "keys")

    asyncio.run(play())
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_a_backup_holds_no_key_and_can_be_audited_but_not_played_on(played):
    before = contents(played / "backup")
    for key in contents(played / "keys").values():
        assert not any(key in content for content in before.values())
    assert not any(path.stat().st_mode & 0o077 for path in [*before, *contents(played / "keys")])
    async with open_offline_source(played / "backup") as source:
        assert (await verify_all(source)).verified
        assert (await reconcile(source)).balanced
    with pytest.raises(SettingsError, match="is a backup"):
        await InProcessStack(played / "backup", World()).start("table")
    assert contents(played / "backup") == before


async def test_a_restore_overwrites_nothing_and_a_stopped_stack_can_be_backed_up(
    played, tmp_path, database_url
):
    stores = find_stores(data=tmp_path / "data", database_url=database_url)
    await restore_backup(played / "backup", stores, played / "keys")
    with pytest.raises(SettingsError, match="data already"):
        await restore_backup(played / "backup", stores)
    await take_backup(stores, tmp_path / "again")
    async with open_offline_source(tmp_path / "again") as source:
        assert (await verify_all(source)).verified


def cut(path):
    path.write_bytes(path.read_bytes()[:100])


def flip(path):
    content = bytearray(path.read_bytes())
    content[-1] ^= 1
    path.write_bytes(content)


def rewrite(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("spoil", "saying"),
    [
        (lambda backup: cut(backup / "wallet.sqlite3"), "wallet.sqlite3 has 100 of its"),
        (lambda backup: flip(backup / "table.sqlite3"), "does not match its checksum"),
        (lambda backup: (backup / "gateway.sqlite3").unlink(), "lacks gateway.sqlite3"),
        (lambda backup: (backup / "backup.json").unlink(), "a backup that was cut off"),
        (lambda backup: cut(backup / "backup.json"), "backup.json is cut off"),
        (lambda backup: rewrite(backup / "backup.json", format="x"), "not of a Cardhall backup"),
        (lambda backup: rewrite(backup / "backup.json", version=2), "a newer Cardhall"),
        (lambda backup: rewrite(backup / "backup.json", keys_id="0"), "not those of the stack"),
        (shutil.rmtree, "is not a folder"),
    ],
)
async def test_a_spoilt_or_foreign_backup_is_named_and_changes_nothing(
    played, tmp_path, spoil, saying
):
    spoil(backup := shutil.copytree(played / "backup", tmp_path / "backup"))
    with pytest.raises(SettingsError, match=saying):
        await restore_backup(backup, find_stores(data=tmp_path / "data"), played / "keys")
    assert not (tmp_path / "data").exists()


async def test_a_restore_without_keys_must_be_meant(played, tmp_path):
    stores = find_stores(data=tmp_path)
    with pytest.raises(SettingsError, match="holds no keys"):
        await restore_backup(played / "backup", stores)
    await restore_backup(played / "backup", stores, new_keys=True)
    async with InProcessStack(tmp_path, World(), settings=settings_for()) as stack:  # noqa: SIM117
        async with Players(stack) as players:
            await players.play("trail-arcade", bots=1)
    async with open_offline_source(tmp_path) as source:
        found = await verify_all(source)
    assert (len(found.keys), found.failures) == (2, [])


async def test_a_backup_needs_data_a_new_folder_and_its_keys_elsewhere(played, tmp_path):
    stores, out = find_stores(data=played / "data"), tmp_path / "out"
    with pytest.raises(SettingsError, match="exists already"):
        await take_backup(stores, played / "backup")
    with pytest.raises(SettingsError, match="kept apart"):
        await take_backup(stores, out, out / "keys")
    with pytest.raises(SettingsError, match="not a Cardhall data folder"):
        await take_backup(find_stores(data=tmp_path / "nowhere"), out)
    assert not list(tmp_path.iterdir())


@pytest.mark.processes
async def test_a_backup_gives_up_while_an_offer_cannot_be_seen_through(tmp_path, monkeypatch):
    monkeypatch.setattr(pause_offers, "_IN_FLIGHT_S", 0.3)
    async with local_stack(tmp_path / "data") as stack, connect(stack.gateway) as asha:
        # As for services that were started one by one, matchmaking is asked directly.
        (stack.data / "stack.json").unlink()
        stores = find_stores(
            data=stack.data, matchmaking_address=stack.endpoints["matchmaking"].address
        )
        await asha.sign_in("Asha")
        await stack.supervisor.stop(["table"])
        sitting = asyncio.create_task(asha.sit(room="rummy-novice"))

        async def in_escrow():
            async with open_offline_source(stack.data) as source:
                return (await reconcile(source)).in_flight

        await until(in_escrow, every_s=0.2)
        with pytest.raises(SettingsError, match="still in flight"):
            await take_backup(stores, tmp_path / "backup")
        assert not (tmp_path / "backup").exists()
        stack.supervisor.start("table")
        assert (await sitting).seating
        await take_backup(stores, tmp_path / "backup")
