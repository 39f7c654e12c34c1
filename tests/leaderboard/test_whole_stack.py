"""Real hands, played by bots through the gateway, and the command that rebuilds."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

from cardhall.api.leaderboard.v1 import board_pb2 as pb
from cardhall.api.leaderboard.v1.statistics_pb2 import GetStatisticsRequest
from cardhall.api.leaderboard.v1.statistics_rpc import StatisticsClient
from cardhall.client import connect
from cardhall.sim.virtual import VirtualStack, VirtualWorld, run_virtually
from cardhall.stack.local import local_stack
from tests.support.commands import cardhall
from tests.support.players import Players

#: The simulator's noon is already the next day there.
SETTINGS = {"leaderboard": {"time_zone": "Pacific/Kiritimati"}}


async def readable(client):
    """Today's boards by the simulator's calendar, and the statistics of all who are on them."""
    boards, statistics = {}, {}
    for board in (await client.leaderboards.list_boards(pb.ListBoardsRequest())).boards:
        selection = pb.Selection(
            game=board.game, room_id=board.room_id, period=pb.PERIOD_KIND_DAY, day="2026-01-06"
        )
        top = await client.leaderboards.get_top(pb.GetTopRequest(selection=selection))
        boards[board.game, board.room_id] = list(top.entries)
        for entry in top.entries:
            request = GetStatisticsRequest(player_id=entry.player.id)
            response = await StatisticsClient(client.channel).get_statistics(request)
            statistics[entry.player.id] = response.games[0]
    return boards, statistics


def visit(data, *, play=False, settings=SETTINGS):
    async def run():
        async with (
            VirtualStack(data, VirtualWorld(play), settings=settings) as stack,
            Players(stack) as players,
        ):
            if play:
                await players.play("rummy-novice", bots=2, hands=2)
                await players.play("thirty-spades", bots=3)
                await players.play("trail-arcade", bots=1)
                await asyncio.sleep(1)
            return await readable(await players.person())

    return run_virtually(run())


def damage(data):
    with closing(sqlite3.connect(data / "leaderboard.sqlite3")) as connection, connection:
        connection.execute("DELETE FROM entries")
        connection.execute("UPDATE ratings SET mu = 0")


def test_played_hands_reach_the_boards_and_a_stopped_folder_rebuilds_to_the_same(tmp_path):
    boards, statistics = played = visit(tmp_path, play=True)
    assert boards["rummy", ""] == boards["rummy", "rummy-novice"]
    for entry in boards["rummy", ""]:
        totals = statistics[entry.player.id]
        assert (totals.hands, totals.rating.hands, totals.net_chips) == (2, 2, entry.score)
    assert {entry.score for entry in boards["thirty", ""]} == {1}
    (run,) = boards["trail", "trail-arcade"]
    assert (run.player.nickname, run.player.bot) == ("Bot 6", True)
    assert run.score == statistics[run.player.id].highest_score > 0

    damage(tmp_path)
    log = (tmp_path / "table.sqlite3").read_bytes()
    # It is not told the time zone.
    done = cardhall("leaderboard", "rebuild", "--data", tmp_path, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == {"hands": 4, "parked": 0, "running": False}
    assert (tmp_path / "table.sqlite3").read_bytes() == log
    assert visit(tmp_path) == played


@pytest.mark.processes
async def test_a_running_stack_rebuilds_to_the_same(tmp_path):
    played = await asyncio.to_thread(visit, tmp_path, play=True)
    damage(tmp_path)
    async with (
        local_stack(tmp_path, embedded=True, settings=SETTINGS) as stack,
        connect(stack.gateway) as client,
    ):
        done = await asyncio.to_thread(
            cardhall, "leaderboard", "rebuild", "--data", tmp_path, "--json"
        )
        assert json.loads(done.stdout) == {"hands": 4, "parked": 0, "running": True}
        await client.sign_in("Asha")
        assert await readable(client) == played


def test_a_folder_without_logs_is_refused_and_left_alone(tmp_path):
    done = cardhall("leaderboard", "rebuild", "--data", tmp_path / "typo")
    assert done.returncode == 2
    assert done.stderr.endswith("is not a Cardhall data folder: it has no table.sqlite3\n")
    assert not (tmp_path / "typo").exists()
