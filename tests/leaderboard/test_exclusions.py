"""Banned and erased players, from the gateway of a whole stack to its boards and tickets."""

import asyncio

import pytest

from cardhall.api.common.v1.common_pb2 import Exclusions, Role
from cardhall.api.gateway.v1.admin_pb2 import BanRequest, ErasePlayerRequest, UnbanRequest
from cardhall.api.gateway.v1.admin_rpc import AccountAdminClient
from cardhall.api.leaderboard.v1 import board_pb2 as pb
from cardhall.api.leaderboard.v1.admin_pb2 import ApplyExclusionsRequest, RebuildRequest
from cardhall.api.leaderboard.v1.admin_rpc import LeaderboardAdminClient
from cardhall.api.matchmaking.v1.lobby_pb2 import ListTablesRequest
from cardhall.api.matchmaking.v1.match_pb2 import CreateTicketRequest
from cardhall.gateway.auth.tokens import TokenSigner
from cardhall.leaderboard.boards import rank_index
from tests.client.helpers import virtual_stack
from tests.support.waiting import simulated, until

PERIODS = (pb.PERIOD_KIND_DAY, pb.PERIOD_KIND_WEEK, pb.PERIOD_KIND_ALL_TIME)
SELECTIONS = [
    pb.Selection(game="rummy", room_id=room, period=period)
    for room in ("", "rummy-novice")
    for period in PERIODS
]


def operator(stack, players):
    tokens = TokenSigner(stack.running["gateway"].env.secrets, stack.world)
    return players.client(token=tokens.for_staff("ops", Role.ROLE_OPERATOR, 10**7)).channel


async def boards_show(reader, *player_ids):
    """Waits until every Rummy board has just these players, ranked from 1."""

    async def shown():
        for selection in SELECTIONS:
            top = await reader.leaderboards.get_top(pb.GetTopRequest(selection=selection))
            ranks = [(entry.rank, entry.player.id) for entry in top.entries]
            if (top.total, ranks) != (len(player_ids), list(enumerate(player_ids, 1))):
                return False
        return True

    await until(shown, timeout_s=15, every_s=0.25)


async def leader_and_second(players):
    reader = await players.person()
    await players.play("rummy-novice", bots=2)
    await asyncio.sleep(3)
    top = await reader.leaderboards.get_top(pb.GetTopRequest(selection=SELECTIONS[0]))
    return reader, *(entry.player.id for entry in top.entries)


@simulated
async def test_a_banned_leader_is_off_every_board_until_the_unban_also_after_a_rebuild(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        reader, leader, second = await leader_and_second(players)
        channel = operator(stack, players)
        await AccountAdminClient(channel).ban(BanRequest(player_id=leader, reason="Cheating"))
        await boards_show(reader, second)
        request = pb.GetRankRequest(selection=SELECTIONS[0], player_id=leader)
        assert not (await reader.leaderboards.get_rank(request)).HasField("entry")

        await LeaderboardAdminClient(channel).rebuild(RebuildRequest())
        await boards_show(reader, second)
        await AccountAdminClient(channel).unban(UnbanRequest(player_id=leader))
        await boards_show(reader, leader, second)


@simulated
async def test_an_erasure_reaches_a_leaderboard_that_was_down_and_outlives_an_unban(tmp_path):
    async with virtual_stack(tmp_path) as (stack, players):
        reader, leader, second = await leader_and_second(players)
        admin = AccountAdminClient(operator(stack, players))
        await stack.kill("leaderboard")
        await admin.erase_player(ErasePlayerRequest(player_id=leader))
        await stack.restart("gateway")
        await stack.start("leaderboard")
        await boards_show(reader, second)
        await admin.unban(UnbanRequest(player_id=leader))
        await asyncio.sleep(15)
        await boards_show(reader, second)


@pytest.mark.parametrize("change", ["ban_reason = 'Cheating'", "erased = 1"])
@simulated
async def test_boards_follow_what_an_earlier_release_or_a_restore_stored(tmp_path, change):
    async with virtual_stack(tmp_path) as (stack, players):
        reader, leader, second = await leader_and_second(players)
        async with stack.running["gateway"].env.db.transaction() as tx:
            await tx.execute(f"UPDATE accounts SET {change} WHERE id = $1", leader)
            # More than a page of others, on both sides of the leader's id.
            await tx.execute_many(
                "INSERT INTO accounts (id, nickname, nickname_folded, bot, created_at_ms, erased)"
                " VALUES ($1, '', '', 0, 0, 1)",
                [(f"{start}{number}",) for start in "az" for number in range(600)],
            )
        await boards_show(reader, second)
        async with stack.running["gateway"].env.db.transaction() as tx:
            await tx.execute("UPDATE accounts SET ban_reason = NULL, erased = 0")
        await boards_show(reader, leader, second)


@simulated
async def test_the_waiting_ticket_of_a_banned_player_seats_nobody(tmp_path):
    async with virtual_stack(tmp_path, settings={}) as (stack, players):
        asha, reader = await players.person(), await players.person()
        await asha.match.create_ticket(CreateTicketRequest(quick_match_game="rummy"))
        admin = AccountAdminClient(operator(stack, players))
        await admin.ban(BanRequest(player_id=asha.player.id, reason="Cheating"))
        await asyncio.sleep(8)
        assert not (await reader.lobby.list_tables(ListTablesRequest())).tables


async def test_ranks_stay_right_as_many_leave_a_board_and_come_back(harness, monkeypatch):
    monkeypatch.setattr(rank_index, "ENTRIES_PER_SPAN_MAX", 8)
    monkeypatch.setattr(rank_index, "FAN_OUT", 4)
    names = [f"{'bot' if number % 7 == 0 else 'p'}{number:02}" for number in range(60)]
    for place, name in enumerate(names):
        harness.run(name, 1_000 - place, assisted=place % 2 == 0)
    await harness.counted()
    before = await harness.top("trail", "arcade", page_size=200)

    for excluded in (names[:45], names[::2], []):
        request = ApplyExclusionsRequest(exclusions=Exclusions(player_ids=excluded))
        await harness.admin.apply_exclusions(request)
        shown = [name for name in names if name not in excluded]
        ranks = [(await harness.rank(name, "trail", "arcade")).entry.rank for name in shown]
        assert ranks == list(range(1, len(shown) + 1))
    assert await harness.top("trail", "arcade", page_size=200) == before
