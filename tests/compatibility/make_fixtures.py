"""Makes a release's fixtures with that release's own code, in `fixtures/COMMIT/`.

Run it in a clean checkout of the release, with nats-server on PATH and PostgreSQL installed:

    .venv/bin/python -m tests.compatibility.make_fixtures

Then copy `settings.toml` and `serve-settings.toml` from the release before, add the settings
that are new in the docs, and commit the folder. The tests find it by themselves. Never make a
committed folder again or edit it: it stands for what users have. (Release 2429fc0 is older than
this script, which was copied into its checkout.)

sqlite.tar.xz, postgres.tar.xz
    data/          the data folder; with PostgreSQL, only its secrets
    dump.sql       PostgreSQL only: plain SQL, for an empty database of version 15 or later
    backup/        `cardhall backup` of the running stack, and its keys in backup-keys/
    hands/         every finished hand, from `cardhall audit export`
    receipts/      the players' receipts, those of the live hands included
    keys.txt       from `cardhall keys`
    rooms.toml     the rooms that the stack ran with
    expected.json  the accounts' credentials, and what the release showed each of them
client.tar.xz      the source of the Python client, with all of Cardhall that it imports
documented.json    the imports, commands, flags, subjects and metrics that the docs show

All keys and passwords in them are made for the fixture, and guard nothing.
"""

import asyncio
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import cardhall.client
from cardhall.api.gateway.v1.account_pb2 import AddPasswordRequest
from cardhall.api.gateway.v1.share_pb2 import CreateShareRequest
from cardhall.api.gateway.v1.share_rpc import ShareClient
from cardhall.api.trail.v1 import trail_pb2
from cardhall.api.wallet.v1.store_pb2 import BuyItemRequest, BuyTestCoinsRequest
from cardhall.client import connect
from tests.compatibility.documented import read_docs
from tests.compatibility.observing import (
    balance_of,
    hands_counted,
    hands_of,
    observe,
    observe_seats,
)
from tests.compatibility.playing import finish_hands, move, signed_in
from tests.compatibility.stacks import up
from tests.conftest import Postgres
from tests.support.commands import printed, report
from tests.support.waiting import until

#: Clocks are long, so that a slow test is never timed out. Rummy is short, to be played out soon.
ROOMS = """\
[rooms.rummy]
name = "Rummy"
game = "rummy"
buy_in_min = 5_000
buy_in_default = 50_000
buy_in_max = 1_000_000
pace = { start_wait_ms = 0, next_hand_ms = 3_600_000 }

[rooms.rummy.settings]
players_max = 2
turns_max = 8
draw_ms = 3_600_000
discard_ms = 3_600_000
showdown_ms = 3_600_000

[rooms.thirty]
name = "Thirty"
game = "thirty"
settings = { action_timeout_ms = 3_600_000, answer_timeout_ms = 3_600_000 }
pace = { start_wait_ms = 0, next_hand_ms = 3_600_000 }
""" + "".join(
    f"""
[rooms.trail-{mode}]
name = "{mode.title()}"
game = "trail"
settings = {{ mode = "MODE_{mode.upper()}" }}
pace = {{ start_wait_ms = 0, next_hand_ms = 3_600_000 }}
"""
    for mode in ("arcade", "timed", "joker")
)
PURCHASE = {"request_id": "first-purchase", "product_id": "coins_22"}


async def sign_up(gateway):
    accounts = {}
    for name in ("Asha", "Wei", "मीरा", "Cheat"):
        async with connect(gateway) as client:
            await client.sign_in(name)
            credentials = {"refresh_token": client.session.refresh_token}
            if name == "Asha":
                credentials = {"login_name": "asha", "password": "correct horse battery"}
                await client.accounts.add_password(AddPasswordRequest(**credentials))
            accounts[name] = {"id": client.player.id, **credentials}
    return accounts


async def deal(room, *clients):
    tables = [await client.sit(room=room) for client in clients]
    await until(lambda: all(table.game_view for table in tables))
    return tables


async def make_moves(tables, count):
    for _ in range(count):
        table = await until(lambda: next((each for each in tables if each.turn), None))
        turn = table.turn
        await move(turn)
        await until(lambda t=table, old=turn: not t.turn or t.turn.prompt_id != old.prompt_id)


async def play_finished_hands(asha, wei, meera):
    """Returns the id of a share link."""
    await asha.store.buy_test_coins(BuyTestCoinsRequest(**PURCHASE))
    await asha.store.buy_item(BuyItemRequest(item="redraw", count=3))
    await asha.store.buy_item(BuyItemRequest(item="hammer", count=1))
    (run,) = await deal("trail-arcade", asha)
    await run.use_item(trail_pb2.Command(redraw=trail_pb2.Redraw()))
    rummy = await deal("rummy", asha, wei)
    await rummy[1].top_up(1_000)
    others = [*await deal("thirty", asha, wei, meera), *await deal("trail-timed", wei)]
    await finish_hands([run, *rummy, *others, *await deal("trail-joker", meera)])
    (hand,) = [hand for hand in await hands_of(asha) if hand.table.game == "trail"]
    shared = await ShareClient(asha.channel).create_share(CreateShareRequest(hand_id=hand.id))
    return shared.share.id


async def begin_live_hands(asha, wei, meera):
    games = [
        await deal("rummy", asha, wei),
        await deal("thirty", asha, wei, meera),
        await deal("trail-arcade", asha),
    ]
    for tables in games:
        await make_moves(tables, 3)
    return [table for tables in games for table in tables]


async def wait_for_consumers(clients, chips_at_tables):
    async def have_caught_up():
        counted = [await hands_counted(each) == len(await hands_of(each)) for each in clients]
        staked = sum([(await balance_of(each)).chips_at_tables for each in clients])
        return all(counted) and staked == chips_at_tables

    await until(have_caught_up, every_s=0.2)


async def play_demos(data):
    """The bots' hands hold what the players' plain moves do not: melds, showdowns and wins."""
    for options in (["rummy"], ["thirty"], ["trail", "--items"]):
        await report("demo", "--data", data, "--hands", 2, "--game", *options)


async def make_stack(folder, database_url):
    data, rooms = folder / "data", folder / "rooms.toml"
    folder.mkdir()
    rooms.write_text(ROOMS)
    source = ["--database-url", database_url] if database_url else ["--data", data]
    await play_demos(data)
    await printed("keys", "rotate", "--data", data)
    if database_url:
        await printed("move", "--data", data, "--database-url", database_url)
    settings = {"CARDHALL_DATABASE_URL": database_url, "CARDHALL_ROOMS": rooms}
    async with up(data, CARDHALL_TEST_STORE="1", **settings) as stack:
        accounts = await sign_up(stack["gateway"])
        banned = accounts.pop("Cheat")
        operator = ["--data", data, "--name", "night-shift", "--reason", "For the fixture"]
        await printed("admin", "ban", banned["id"], *operator)
        async with signed_in(stack["gateway"], accounts, folder / "receipts") as clients:
            players = list(clients.values())
            share_id = await play_finished_hands(*players)
            await printed("admin", "adjust", accounts["Wei"]["id"], 777, *operator)
            await wait_for_consumers(players, 0)
            tables = await begin_live_hands(*players)
            await wait_for_consumers(players, sum(table.seating.stack for table in tables))
            day = datetime.now(UTC).date().isoformat()
            expected = {
                "accounts": accounts,
                "banned": banned,
                "purchase": PURCHASE,
                "share_id": share_id,
                "day": day,
                "observed": await observe(clients, day),
                "seats": observe_seats(tables),
            }
        backup = ["--out", folder / "backup", "--keys", folder / "backup-keys"]
        await printed("backup", "--data", data, "--database-url", database_url, *backup)
        expected["actions"] = await report("admin", "actions", "--data", data)
    expected["stopped_ms"] = time.time_ns() // 1_000_000
    unsealed = (await report("audit", "verify", *source))["unsealed"]
    assert unsealed == 3, "A lucky deal ended a hand that was to stay live. Run this again."
    exported = await report("audit", "export", *source, "--out", folder / "hands")
    expected["finished_hands"] = exported["hands"]
    (folder / "keys.txt").write_text(await printed("keys", *source))
    (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    # The rest is logs and NATS's files, which hold local paths and nothing that is needed.
    for path in data.iterdir():
        if path.name != "secrets" and ".sqlite3" not in path.name:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def dump(database_url):
    """With INSERTs and without psql's backslash commands, so that any driver can load it."""
    program = shutil.which("pg_dump") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_dump"))
    command = [program, "--no-owner", "--no-privileges", "--inserts", database_url]
    sql = subprocess.check_output(command, encoding="utf-8")
    return re.sub(r"^(\\(un)?restrict |SET transaction_timeout ).*\n", "", sql, flags=re.M)


def copy_client(into):
    """Whole files, as they are: the modules that importing the client and the API loads."""
    program = (
        "import importlib, pkgutil, sys, cardhall.api as api, cardhall.client\n"
        "for found in pkgutil.walk_packages(api.__path__, 'cardhall.api.'):\n"
        "    importlib.import_module(found.name)\n"
        "for name, module in sys.modules.items():\n"
        "    if name.startswith('cardhall.'): print(module.__file__)"
    )
    for file in subprocess.check_output([sys.executable, "-c", program], text=True).splitlines():
        target = into / "cardhall" / file.rpartition("/cardhall/")[2]
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


def pack(folder, out):
    def without_owner(member):
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return member

    with tarfile.open(out / f"{folder.name}.tar.xz", "w:xz") as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name, filter=without_owner)


def main():
    def git(*arguments):
        source = Path(cardhall.client.__file__).parent
        return subprocess.check_output(["git", *arguments], cwd=source, text=True).strip()

    assert not git("status", "--porcelain", "--untracked-files=no"), "The checkout has changes."
    out = Path(__file__).parent / "fixtures" / git("rev-parse", "--short=7", "HEAD")
    assert not list(out.glob("*.tar.xz")), f"{out} has been made already."
    documented = read_docs(Path(git("rev-parse", "--show-toplevel")))
    with tempfile.TemporaryDirectory() as scratch, Postgres() as postgres:
        folders = {name: Path(scratch, name) for name in ("sqlite", "postgres", "client")}
        database_url = postgres.new_database()
        asyncio.run(make_stack(folders["sqlite"], ""))
        asyncio.run(make_stack(folders["postgres"], database_url))
        (folders["postgres"] / "dump.sql").write_text(dump(database_url), encoding="utf-8")
        copy_client(folders["client"])
        out.mkdir(parents=True, exist_ok=True)
        for folder in folders.values():
            pack(folder, out)
    (out / "documented.json").write_text(json.dumps(documented, indent=1) + "\n")
    print(f"Made {out}")


if __name__ == "__main__":
    main()
