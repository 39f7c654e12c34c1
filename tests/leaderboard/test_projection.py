"""Whatever happens on the way, the same hands give the same boards, ratings and statistics."""

import asyncio
from contextlib import aclosing, asynccontextmanager
from random import Random

import pytest

from cardhall.api.leaderboard.v1 import events_pb2 as events
from cardhall.api.leaderboard.v1.admin_pb2 import RebuildRequest, RetryParkedFactsRequest
from cardhall.games import registry
from cardhall.leaderboard.projection import projector
from tests.leaderboard.harness import DAY, NOON_MS, LeaderboardHarness, at, seat
from tests.support.refusals import refused
from tests.support.waiting import until

PLAYERS = ["ann", "bo", "cy", "di", "ed", "bot1", "bot2"]
HOUR_MS = 3_600_000


def some_hands(harness, how_many=60):
    """Over nine days, with many equal scores and times. The same each time."""
    random = Random(7)
    hands = []
    for _ in range(how_many):
        game, size = random.choice([("rummy", 2), ("rummy", 4), ("thirty", 3), ("trail", 1)])
        seats = []
        for name in random.sample(PLAYERS, size):
            place, chips = random.randint(1, size), random.randint(-2, 2)
            assisted = random.random() < 0.3
            result = {"chips": chips, "score": abs(chips), "assisted": assisted}
            seats.append(seat(name, place=place, won=place == 1, **result))
        details = {
            "room": random.choice("ab"),
            "time_ms": NOON_MS - 9 * HOUR_MS * random.randrange(24),
            "private": random.random() < 0.1,
        }
        hands.append(harness.hand(game, seats, **details))
    return hands


@pytest.fixture
async def in_order(tmp_path):
    async with LeaderboardHarness(tmp_path / "in order") as harness:
        for fact in sorted(some_hands(harness), key=lambda fact: fact.time_ms):
            harness.store(fact)
        await harness.counted()
        assert (await harness.progress()).hands == 60
        return await harness.everything(PLAYERS)


@asynccontextmanager
async def listening(harness):
    heard = []

    async def listen():
        async with aclosing(harness.bus.subscribe("cardhall.leaderboard")) as envelopes:
            async for envelope in envelopes:
                heard.append(envelope)

    async with asyncio.TaskGroup() as group:
        task = group.create_task(listen())
        await asyncio.sleep(0)
        yield heard
        task.cancel()


@pytest.mark.parametrize("seed", range(3))
async def test_any_order_of_delivery_gives_the_same_result(harness, in_order, monkeypatch, seed):
    random = Random(seed)
    monkeypatch.setattr(projector, "BATCH_HANDS_MAX", [3, 10, 250][seed])
    hands = some_hands(harness)
    random.shuffle(hands)
    for start in range(0, len(hands), 12):
        facts = [harness.store(fact) for fact in hands[start : start + 12]]
        for fact in random.choices(facts, k=15):  # some twice, some never
            harness.publish(fact)
        await asyncio.sleep(random.random() / 100)
        await (harness.restart("leaderboard") if random.random() < 0.4 else harness.counted())
    await harness.counted()
    assert await harness.everything(PLAYERS) == in_order


async def test_two_processes_on_one_database_count_each_hand_once(tmp_path, postgres, in_order):
    url = postgres.new_database()
    async with LeaderboardHarness(tmp_path, url) as one, LeaderboardHarness(tmp_path, url) as other:
        other.log.shards = one.log.shards
        for fact in some_hands(one):
            one.publish(one.store(fact))
            other.publish(fact)
            await asyncio.sleep(0.001)
        await one.counted()
        assert await other.everything(PLAYERS) == in_order


async def test_a_rebuild_mends_damage_and_survives_a_restart(harness, in_order, monkeypatch):
    monkeypatch.setattr(projector, "BATCH_HANDS_MAX", 7)
    for fact in some_hands(harness):
        harness.store(fact)
    await harness.counted()
    async with harness.env.db.transaction() as tx:
        await tx.execute("DELETE FROM entries WHERE player_id = 'ann'")
        await tx.execute("UPDATE ratings SET mu = 99")
    assert await harness.everything(PLAYERS) != in_order
    await harness.admin.rebuild(RebuildRequest())
    await harness.restart("leaderboard")
    await harness.counted()
    assert await harness.everything(PLAYERS) == in_order
    assert (await harness.progress()).hands == 60
    assert harness.env.metrics.get_sample_value("cardhall_leaderboard_rerated_hands_total") == 0


async def test_nothing_is_emptied_while_the_logs_cannot_be_read(harness):
    harness.rummy("ann", "bo", 5)
    await harness.counted()
    harness.tables.server = None
    with refused("UNAVAILABLE"):
        await harness.admin.rebuild(RebuildRequest())
    assert await harness.scores("rummy") == [("ann", 5), ("bo", -5)]


async def test_a_new_time_zone_reaches_past_days_by_a_rebuild(tmp_path):
    async with LeaderboardHarness(tmp_path) as harness:
        harness.run("ann", 5, time_ms=at("2026-03-01T20:00Z"))
        await harness.counted()
        harness.own_settings["time_zone"] = "Asia/Taipei"
        await harness.restart("leaderboard")
        assert await harness.scores("trail", "arcade", period=DAY, day="2026-03-01") == [("ann", 5)]
        await harness.admin.rebuild(RebuildRequest())
        await harness.counted()
        assert await harness.scores("trail", "arcade", period=DAY, day="2026-03-01") == []
        assert await harness.scores("trail", "arcade", period=DAY, day="2026-03-02") == [("ann", 5)]


async def test_a_hand_of_an_unknown_game_is_parked_until_the_game_is_there(harness, monkeypatch):
    unknown = harness.hand("trail", [seat("ann", score=5, place=1)], room="arcade")
    with monkeypatch.context() as patch:
        patch.delitem(registry._VERSIONS, "trail")
        harness.store(unknown)
        harness.rummy("ann", "bo", 5)
        await harness.counted()
        assert (await harness.progress()).facts_parked == 1
        assert await harness.scores("rummy") == [("ann", 5), ("bo", -5)]
    retried = await harness.admin.retry_parked_facts(RetryParkedFactsRequest())
    assert (retried.applied, retried.remaining) == (1, 0)
    await harness.counted()
    assert await harness.scores("trail", "arcade") == [("ann", 5)]


async def test_a_hand_with_impossible_figures_holds_up_no_other(harness):
    harness.rummy("ann", "bo", 2**63 - 1)
    harness.rummy("ann", "bo", 1, time_ms=-1)
    harness.rummy("ann", "bo", 1, time_ms=2**62)
    harness.rummy("ann", "bo", 5)
    await harness.counted()
    assert (await harness.progress()).facts_parked == 3
    assert await harness.scores("rummy") == [("ann", 5), ("bo", -5)]


async def test_changes_are_published_and_a_rebuild_says_only_that_it_ended(harness):
    async with listening(harness) as heard:
        harness.rummy("ann", "bot", 5, room="low")
        await until(lambda: len(heard) >= 2)
        await harness.admin.rebuild(RebuildRequest())
        await until(lambda: len(heard) >= 3)
    scores, ratings, rebuilt = heard
    assert [envelope.subject.removeprefix("cardhall.leaderboard.") for envelope in heard] == [
        "scores_changed",
        "ratings_changed",
        "rebuilt",
    ]
    assert sorted(
        (change.room_id, change.player.id, change.player.bot, change.score)
        for change in events.ScoresChanged.FromString(scores.body).changes
    ) == [
        ("", "ann", False, 5),
        ("", "bot", True, -5),
        ("low", "ann", False, 5),
        ("low", "bot", True, -5),
    ]
    changes = events.RatingsChanged.FromString(ratings.body).changes
    assert [change.rating for change in changes] == await harness.ratings("rummy", "ann", "bot")
    assert events.Rebuilt.FromString(rebuilt.body).hands == 1
