import json

import pytest

from cardhall.api.gateway.v1.player_pb2 import FindPlayersRequest
from cardhall.gateway.handlers.player import PlayerService
from cardhall.runtime import rpc
from cardhall.runtime.db.migrations import open_database
from tests.gateway.harness import TABLE, Replica, Stream, guest, real, seat, staff, virtual
from tests.support.refusals import refused
from tests.support.waiting import simulated, until


@pytest.fixture
async def stack(tmp_path, database_url):
    async with real(tmp_path, database_url=database_url) as stack:
        yield stack


async def pages(caller, name, field, **fields):
    found, token = [], ""
    while True:
        page = await caller(name, page_size=2, page_token=token, **fields)
        found += getattr(page, field)
        if not (token := page.next_page_token):
            return found


async def test_a_ban_ends_streams_on_every_gateway_until_it_is_lifted(stack, database_url):
    async with Replica(stack, "gateway", database_url=database_url) as replica:
        asha, mei = await guest(stack), await guest(stack, "Mei")
        elsewhere = asha.via(replica.channel())
        async with Stream(asha) as here, Stream(elsewhere) as there, Stream(mei) as bystander:
            await staff(stack)("AccountAdminService/Ban", player_id=asha.id, reason="Collusion")
            assert [await here.end(), await there.end()] == ["BANNED", "BANNED"]
            assert bystander.refusal is None
        with refused("BANNED", "Collusion"):
            await elsewhere.account()
        with refused("BANNED"):
            await asha.signing_in("Refresh", refresh_token=asha.session.refresh_token)
        await staff(stack)("AccountAdminService/Unban", player_id=asha.id)
        assert not (await elsewhere.account()).banned


async def test_erasing_leaves_only_the_id(stack):
    asha, login = await guest(stack), {"login_name": "asha", "password": "correct horse"}
    await asha("AccountService/AddPassword", **login)
    async with Stream(asha) as stream:
        for _ in range(2):
            erased = await staff(stack)("AccountAdminService/ErasePlayer", player_id=asha.id)
            assert erased.account.erased
        assert await stream.end() == "UNAUTHENTICATED"
    with refused("WRONG_CREDENTIALS"):
        await asha.signing_in("SignInWithPassword", **login)
    db = stack.running["gateway"].env.db
    (row,) = await db.fetch("SELECT * FROM accounts")
    assert [value for value in row if value and isinstance(value, str)] == [asha.id]
    assert await db.fetch("SELECT * FROM sessions") == []


async def test_players_are_found_by_nickname_id_and_login(stack):
    names = ["Asha", "ASHOK", "asha", "Ash\u200dy", "Ashz", "Ash%", "Mei", "आशा"]
    players = [await guest(stack, name) for name in names]
    await players[6]("AccountService/AddPassword", login_name="Lin", password="correct horse")
    auditor = staff(stack, "auditor")

    async def found(**fields):
        accounts = await pages(auditor, "PlayerService/FindPlayers", "accounts", **fields)
        return sorted(account.player.nickname for account in accounts)

    assert await found() == sorted(names)
    assert await found(nickname="aSh") == sorted(names[:6])
    assert await found(nickname="ash%") == ["Ash%"]
    assert await found(login_name="LIN") == ["Mei"]
    assert await found(player_id=players[7].id) == ["आशा"]
    assert await found(player_id=players[7].id, nickname="Mei") == []
    named = await players[0]("PlayerService/GetPlayers", ids=[players[7].id, "p_x", players[1].id])
    assert [player.nickname for player in named.players] == ["आशा", "ASHOK"]
    with refused("LIMIT_REACHED", "200"):
        await auditor("PlayerService/GetPlayers", ids=["p"] * 201)


async def test_the_directory_reads_a_stopped_stacks_folder(tmp_path):
    async with real(tmp_path) as stack:
        asha = await guest(stack)
    db = await open_database("gateway", tmp_path, "", stack.world, read_only=True)
    request = FindPlayersRequest(nickname="asha")
    found = await PlayerService(db).find_players(request, rpc.Caller())
    await db.close()
    assert [account.player.id for account in found.accounts] == [asha.id]


async def test_operators_actions_are_recorded_with_who_what_and_how_it_went(stack):
    asha, operator = await guest(stack), staff(stack, name="夜班")
    await operator("AccountAdminService/Ban", player_id=asha.id, reason="Spam")
    await operator("PlayerService/FindPlayers")
    with refused("NOT_FOUND"):
        await operator("AccountAdminService/Unban", player_id="p_x")
    with refused("UNAVAILABLE"):
        await operator("TableAdminService/CloseTable", table_id=TABLE, reason="Stuck")

    actions = await pages(staff(stack, "auditor"), "AccountAdminService/ListActions", "actions")
    assert [(each.number, each.operator, each.method, each.outcome) for each in actions] == [
        (3, "夜班", "TableAdminService/CloseTable", "UNAVAILABLE"),
        (2, "夜班", "AccountAdminService/Unban", "NOT_FOUND"),
        (1, "夜班", "AccountAdminService/Ban", "OK"),
    ]
    assert json.loads(actions[2].request_json) == {"player_id": asha.id, "reason": "Spam"}
    assert 0 <= stack.world.now_ms() - actions[2].time_ms < 180_000


@simulated
async def test_forwarded_answers_carry_nicknames_as_they_are_now(tmp_path):
    async with virtual(tmp_path, "table") as stack:
        asha, operator = await guest(stack), staff(stack)
        await seat(stack, asha)

        async def shown():
            found = await operator("TableAdminService/FindTables", table_id=TABLE)
            return found.tables[0].seatings[0].player.nickname

        assert await until(shown) == "Asha"
        await asha("AccountService/Rename", nickname="आशा")
        assert await shown() == "आशा"
        await operator("AccountAdminService/ErasePlayer", player_id=asha.id)
        assert await shown() == ""
