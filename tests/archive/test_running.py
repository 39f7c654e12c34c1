"""Archiving under a stack that plays, and what it prunes."""

import asyncio
import shutil

import pytest

from cardhall.api.matchmaking.v1.match_pb2 import CreateTicketRequest
from cardhall.api.rummy.v1 import rummy_pb2 as rummy
from cardhall.api.table.v1 import history_pb2 as pb
from cardhall.api.table.v1 import play_pb2 as play
from cardhall.api.table.v1.table_pb2 import CloseTableRequest
from cardhall.audit.hands.verifying import verify_all
from cardhall.matchmaking.tickets import pruning
from cardhall.refusals import Reason, Refused
from cardhall.runtime.settings import SERVICES
from cardhall.runtime.world import World
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.in_process import InProcessStack
from cardhall.stack.offline_source import open_offline_source
from cardhall.table.archive.reader import Archive
from cardhall.table.storage import record_reader
from cardhall.table.storage.snapshots import CATCH_UP_UPDATES_MAX
from cardhall.table.tables import commands, loading
from tests.archive.stacks import archive_running, audit, count
from tests.support.commands import report
from tests.support.players import Players
from tests.support.waiting import simulated, until
from tests.table.harness import DRAW, DROP, STACK, TABLE, kinds, move, table_info, table_service

DAY_MS = 86_400_000


async def play_hands(harness, hands, *players):
    for _ in range(hands):
        await harness.play(await until(lambda: harness.on_turn(*players)), DROP)
        await asyncio.sleep(0.1)
    await until(lambda: harness.on_turn(*players))


@simulated
async def test_cursors_and_retries_reach_into_the_archive_after_a_restart(tmp_path):
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei", private=True)
        cursor, draw = harness.updates[second][-1].cursor, move(harness.prompt(first).id, DRAW)
        answer = await harness.send(first, "draw", move=draw)
        card = harness.game_view(first).seats[harness.view(first).hand.my_seat].hand.drawn_card
        await harness.play(first, rummy.Command(discard=rummy.Discard(card=card)))
        await play_hands(harness, 2, first, second)
        missed = await harness.watch(second, cursor, session="before")
        assert (await archive_running(harness.stack, tmp_path / "cold")).hands == 2
        await harness.restart()
        again = await harness.watch(second, cursor, session="after")
        assert len(missed) > 5
        assert [u.events for u in again[: len(missed) - 1]] == [u.events for u in missed[:-1]]
        assert await harness.send(first, "draw", move=draw) == answer


@simulated
async def test_a_live_hand_goes_on_and_absent_players_are_paid_out_while_the_archive_is_away(
    tmp_path,
):
    async with table_service(tmp_path) as harness:
        players = await harness.deal("asha", "wei", private=True)
        await play_hands(harness, 1, *players)
        await archive_running(harness.stack, tmp_path / "cold")
        shutil.rmtree(tmp_path / "cold")
        await harness.restart()
        for player in players:
            await harness.watch(player)
        await play_hands(harness, 1, *players)
        with pytest.raises(Refused, match="is missing"):
            await archive_running(harness.stack, tmp_path / "cold")
        await until(lambda: not harness.view("asha").seatings, timeout_s=3_600, every_s=10)
        assert harness.sql("SELECT seated FROM tables") == [(0,)]
        assert sum(event.left.paid_out > 0 for event in harness.seen("asha")) == len(players)


@pytest.mark.parametrize("remembered", [256, 1], ids=["recent", "old"])
@simulated
async def test_a_retry_is_unavailable_while_its_file_is_away(tmp_path, monkeypatch, remembered):
    for module in (commands, loading):
        monkeypatch.setattr(module, "REQUESTS_REMEMBERED", remembered)
    async with table_service(tmp_path) as harness:
        first, second = await harness.deal("asha", "wei", private=True)
        sent = {
            "draw": {"move": move(harness.prompt(first).id, DRAW)},
            "leave": {"leave": play.Leave()},
        }
        answers = {name: await harness.send(first, name, **sent[name]) for name in sent}
        await harness.sit(first, table_info(private=True))
        await harness.watch(first)
        await until(lambda: harness.on_turn(first, second))
        assert (await archive_running(harness.stack, tmp_path / "cold")).hands == 1
        (tmp_path / "cold").rename(tmp_path / "away")
        await harness.restart()
        for player in (first, second):
            await harness.watch(player)
        for name in ("leave", "draw"):
            with pytest.raises(Refused) as refused:
                await harness.send(first, name, **sent[name])
            assert refused.value.reason == Reason.REASON_UNAVAILABLE

        (tmp_path / "away").rename(tmp_path / "cold")
        await asyncio.sleep(refused.value.retry_after_ms / 1000)
        assert {name: await harness.send(first, name, **sent[name]) for name in sent} == answers
        assert kinds(await harness.facts()).count("left") == 1
        await harness.send(first, leave=play.Leave())


@simulated
async def test_a_wholly_archived_table_loads_and_deals_again(tmp_path):
    async with table_service(tmp_path) as harness:
        await harness.deal("asha", "wei")
        for player in ("asha", "wei"):
            await harness.send(player, leave=play.Leave())
        await asyncio.sleep(30)
        await archive_running(harness.stack, tmp_path / "cold")
        assert harness.sql("SELECT count(*) FROM records") == [(0,)]
        await harness.restart()
        await harness.deal("ravi", "mei")
        assert harness.view("ravi").hand.number == 2


@simulated
async def test_a_damaged_table_is_paid_out_from_archived_facts(tmp_path):
    async with table_service(tmp_path) as harness:
        players = await harness.deal("asha", "wei", private=True)
        await play_hands(harness, 2, *players)
        assert (await archive_running(harness.stack, tmp_path / "cold")).facts
        harness.sql("DROP TRIGGER records_no_update", "UPDATE records SET checksum = 0")
        stacks = sum(seating.stack for seating in harness.view("asha").seatings)
        await harness.restart()
        await harness.admin.close_table(CloseTableRequest(table_id=TABLE, reason="Damaged"))
        events = await harness.facts()
        assert kinds(events)[:2] == ["seated", "seated"]
        assert sum(event.left.paid_out for event in events) == stacks > STACK


@simulated
async def test_a_read_that_a_move_overtakes_still_gets_the_hand(tmp_path, monkeypatch):
    async with table_service(tmp_path) as harness:
        await play_hands(harness, 1, *await harness.deal("asha", "wei", private=True))
        db, world = harness.stack.running["table"].env.db, harness.stack.world
        ((last,),) = harness.sql("SELECT max(last_sequence) FROM hands")
        before = await record_reader.RecordReader(db, Archive(world)).page(TABLE, 1, last, last)
        read_page = record_reader.read_page

        async def overtaken(*arguments):
            monkeypatch.undo()
            rows = await read_page(*arguments)
            assert (await archive_running(harness.stack, tmp_path / "cold")).hands == 1
            return rows

        monkeypatch.setattr(record_reader, "read_page", overtaken)
        reader = record_reader.RecordReader(db, Archive(world))
        assert await reader.page(TABLE, 1, last, last) == before


@pytest.mark.slow
@simulated
async def test_the_schedule_moves_hands_of_the_right_age_while_bots_play(tmp_path):
    cold, world = tmp_path / "cold", VirtualWorld(1)
    table = {"archive_to": str(cold), "archive_older_than": "1m", "archive_every": "10s"}
    async with (
        VirtualStack(tmp_path, world, settings={"table": table}) as stack,
        Players(stack) as players,
    ):
        db, metrics = stack.running["table"].env.db, stack.running["table"].env.metrics
        cold.write_text("a file is in the way")
        bot, _ = await players.play("rummy-novice", bots=2, hands=2)
        await until(
            lambda: metrics.get_sample_value("cardhall_archive_failures_total"), timeout_s=90
        )
        cold.unlink()
        await players.play("rummy-novice", bots=2, hands=2)
        young = "SELECT archived FROM hands WHERE ended_ms > $1"
        assert {row[0] for row in await db.fetch(young, world.now_ms() - 60_000)} == {0}
        await asyncio.sleep(80)
        assert metrics.get_sample_value("cardhall_archived_hands_total") == 4
        assert await audit(tmp_path, world=world) == 4

        history = bot.client.history
        hand = (await history.list_hands(pb.ListHandsRequest())).hands[0]
        replayed = await history.replay_hand(pb.ReplayHandRequest(hand_id=hand.id))
        assert replayed.replay.verification.verified
        shutil.rmtree(cold)
        await stack.restart("table")
        with pytest.raises(Refused, match=r"\.zst is missing") as refused:
            await history.get_hand(pb.GetHandRequest(hand_id=hand.id))
        assert str(cold) not in refused.value.message


@pytest.mark.processes
async def test_the_command_runs_beside_a_stack_that_plays(tmp_path, database_url):
    settings = {service: {"database_url": database_url} for service in SERVICES}
    settings["matchmaking"]["pace"] = "instant"
    source = ["--data", tmp_path, "--database-url", database_url]
    async with (
        InProcessStack(tmp_path, World(), settings=settings) as stack,
        Players(stack) as players,
    ):
        await players.play("rummy-novice", bots=2)
        is_moving, bots = True, [await players.bot(pause_s=(0.01, 0.02)) for _ in range(2)]
        playing = asyncio.gather(
            *(bot.play_in_room("rummy-novice", lambda view: is_moving) for bot in bots)
        )
        for _ in range(2):
            await report("archive", *source, "--to", tmp_path / "cold", "--older-than", "0s")
        is_moving = False
        await playing
        await until(lambda: is_idle(tmp_path, database_url), every_s=0.1)
    assert await count(tmp_path, database_url, "hands WHERE archived = 1") > 1
    assert await audit(tmp_path, database_url) == await count(tmp_path, database_url, "hands")


async def is_idle(data, url):
    return not await count(data, url, "hands WHERE ended_ms = 0")


@pytest.mark.slow
@simulated
async def test_only_snapshots_within_a_watchers_reach_are_kept(tmp_path):
    async with table_service(tmp_path) as harness:
        players = await harness.deal("asha", "wei", turns_max=1_000, private=True)
        await play_hands(harness, 1, *players)
        for _ in range(CATCH_UP_UPDATES_MAX // 2):
            await harness.take_turn(await until(lambda: harness.on_turn(*players)))
        await play_hands(harness, 2, *players)
        steps = [step for (step,) in harness.sql("SELECT step FROM snapshots ORDER BY step")]
        assert len(steps) == 3
        assert steps[0] <= steps[-1] - CATCH_UP_UPDATES_MAX < steps[1]


@pytest.mark.slow
@simulated
async def test_ended_tickets_are_pruned_and_their_retries_seat_nobody(tmp_path, monkeypatch):
    monkeypatch.setattr(pruning, "_EVERY_S", 1)
    async with VirtualStack(tmp_path, VirtualWorld(1)) as stack, Players(stack) as players:
        asha, db = await players.person(), stack.running["matchmaking"].env.db
        request = CreateTicketRequest(request_id="old", room_id="rummy-novice")
        await asha.match.create_ticket(request)

        async def tickets_after(days):
            stack.world.clock_offset_ms += days * DAY_MS
            await asyncio.sleep(3)
            return await db.fetch_value("SELECT count(*) FROM tickets")

        assert [await tickets_after(days) for days in (0, 29, 2)] == [1, 1, 0]
        with pytest.raises(Refused) as refused:
            await asha.match.create_ticket(request)
        assert refused.value.reason == Reason.REASON_REQUEST_ID_REUSED
        assert await tickets_after(0) == 0


@pytest.mark.parametrize("restarts", [False, True])
@simulated
async def test_an_empty_table_leaves_no_rows_of_its_log_and_can_be_played_at_again(
    tmp_path, restarts
):
    def rows():
        tables = ("records", "stretches", "snapshots", "hand_keys")
        return [harness.sql(f"SELECT count(*) FROM {table}")[0][0] for table in tables]

    async with table_service(tmp_path) as harness:
        for hands in (1, 2):
            players = await harness.deal("asha", "wei")
            await harness.play(players[0], DROP)
            await archive_running(harness.stack, tmp_path / "cold")
            await harness.send(players[1], leave=play.Leave())
            # A shard's newest fact stays, so another must follow the leaving.
            await harness.sit("mei")
            await harness.send("mei", leave=play.Leave())
            await archive_running(harness.stack, tmp_path / "cold")
            assert rows() == [0, 0, 0, 0]
            assert harness.sql("SELECT count(*) FROM hands WHERE archived = 1") == [(hands,)]
            if restarts:
                await harness.restart()
        await harness.sit("mei")
        await harness.restart()
        await harness.watch("mei")
        assert [seating.player.id for seating in harness.view("mei").seatings] == ["mei"]


@simulated
async def test_a_table_that_only_the_archive_knows_is_neither_begun_anew_nor_passed_over(tmp_path):
    async with table_service(tmp_path) as harness:
        for player in ("asha", "wei"):
            await harness.sit(player)
            await harness.send(player, leave=play.Leave())
        await archive_running(harness.stack, tmp_path / "cold")
        assert harness.sql("DELETE FROM tables", "SELECT count(*) FROM stretches") == [(0,)]
        async with open_offline_source(tmp_path, world=harness.stack.world, ledger=False) as source:
            assert "tables lacks the table" in str((await verify_all(source)).failures)
        await harness.restart()
        await harness.sit("mei")
        assert harness.sql("SELECT sequence FROM records") == [(5,)]


@simulated
async def test_an_empty_table_with_a_damaged_hand_keeps_the_snapshot_that_it_loads_from(tmp_path):
    async with table_service(tmp_path) as harness:
        players = await harness.deal("asha", "wei", private=True)
        await play_hands(harness, 2, *players)
        for player in players:
            await harness.send(player, leave=play.Leave())
        harness.sql(
            "DROP TRIGGER records_no_update",
            "UPDATE records SET checksum = 0"
            " WHERE sequence = (SELECT first_sequence + 1 FROM hands WHERE number = 2)",
        )
        assert (await archive_running(harness.stack, tmp_path / "cold")).hands == 1
        assert harness.sql("SELECT count(*) FROM snapshots") == [(1,)]
        await harness.restart()
        await harness.sit("mei")
