import random

import pytest
from openskill.models import PlackettLuce

from cardhall.api.leaderboard.v1.statistics_pb2 import GameStatistics
from cardhall.leaderboard.projection import projector
from cardhall.leaderboard.ratings.plackett_luce import Rating, after_hand
from tests.leaderboard.harness import NOON_MS, seat
from tests.support.refusals import refused


def by_the_library(hands):
    """Each hand maps players to places."""
    model, ratings = PlackettLuce(), {}
    for places in hands:
        teams = [[ratings.get(player, model.rating())] for player in places]
        for player, (rating,) in zip(places, model.rate(teams, list(places.values())), strict=True):
            ratings[player] = rating
    return {player: (rating.mu, rating.sigma) for player, rating in ratings.items()}


def finish(harness, places, **details):
    harness.finish("thirty", [seat(name, place=place) for name, place in places.items()], **details)


async def rated(harness, *players):
    await harness.counted()
    ratings = await harness.ratings("thirty", *players)
    return {player: (r.mu, r.sigma) for player, r in zip(players, ratings, strict=True)}


async def test_ratings_are_openskills_from_the_places_taken(harness):
    hands = [{"ann": 2, "bo": 1, "cy": 3}, {"cy": 1, "ann": 1, "di": 3, "bo": 4}]
    for places in hands:
        finish(harness, places)
    assert await rated(harness, "ann", "bo", "cy", "di") == by_the_library(hands)


def test_every_hand_is_rated_as_openskill_rates_it_to_the_last_bit():
    chance, model = random.Random(1), PlackettLuce()
    for _ in range(3_000):
        seats = range(chance.randint(2, 8))
        before = [Rating(chance.uniform(-30, 90), chance.uniform(0.1, 9), 7) for _ in seats]
        places = [chance.randint(1, len(seats)) for _ in seats]
        theirs = model.rate([[model.rating(mu, sigma)] for mu, sigma, _ in before], places)
        assert after_hand(before, places) == [(new.mu, new.sigma, 8) for (new,) in theirs]


async def test_each_game_has_its_own_ratings_and_answers_come_in_the_order_asked(harness):
    harness.rummy("ann", "bo", 5)
    await harness.counted()
    bo, new, ann, bo_again = await harness.ratings("rummy", "bo", "new", "ann", "bo")
    assert ann.mu > new.mu == 25 > bo.mu == bo_again.mu
    assert (ann.hands, new.hands, new.ordinal) == (1, 0, 0)
    assert ann.ordinal == pytest.approx(ann.mu - 3 * ann.sigma)
    assert await harness.ratings("thirty", "ann") == [new]


async def test_private_tables_and_solo_runs_are_unrated(harness):
    harness.rummy("ann", "bo", 5, private=True)
    harness.run("ann", 40)
    await harness.counted()
    games = await harness.statistics("ann")
    assert {name: game.HasField("rating") for name, game in games.items()} == {
        "rummy": False,
        "trail": False,
    }


@pytest.mark.parametrize("batch", [2, 250])
async def test_a_late_hand_is_folded_in_where_it_belongs(harness, monkeypatch, batch):
    monkeypatch.setattr(projector, "BATCH_HANDS_MAX", batch)
    hands = [{f"p{n % 4}": 1, f"p{(n + 1) % 4}": 2} for n in range(9)]
    for number, places in enumerate(hands):
        if number != 2:
            finish(harness, places, time_ms=NOON_MS + number)
    await harness.counted()
    finish(harness, hands[2], time_ms=NOON_MS + 2)
    assert await rated(harness, "p0", "p1", "p2", "p3") == by_the_library(hands)
    assert harness.env.metrics.get_sample_value("cardhall_leaderboard_rerated_hands_total") == 6


async def test_hands_that_end_together_are_rated_by_id(harness):
    first = harness.hand("thirty", [seat("ann", place=1), seat("bo", place=2)], time_ms=NOON_MS)
    finish(harness, {"bo": 1, "ann": 2}, time_ms=NOON_MS)
    await harness.counted()
    harness.store(first)
    expected = by_the_library([{"ann": 1, "bo": 2}, {"bo": 1, "ann": 2}])
    assert await rated(harness, "ann", "bo") == expected


async def test_a_thousand_ratings_come_in_one_call_and_no_more(harness):
    harness.rummy("p999", "p64", 5)
    await harness.counted()
    players = [f"p{number}" for number in range(1000)]
    ratings = await harness.ratings("rummy", *players)
    assert [number for number, rating in enumerate(ratings) if rating.hands] == [64, 999]
    with refused("LIMIT_REACHED", "at most 1,000"):
        await harness.ratings("rummy", *players, "one more")
    with refused("NOT_FOUND", "no game"):
        await harness.ratings("poker", "ann")


async def test_statistics_sum_up_a_players_hands(harness):
    harness.rummy("ann", "bo", 30, time_ms=NOON_MS + 5)
    harness.rummy("bo", "ann", 80, time_ms=NOON_MS + 9)
    await harness.counted()
    harness.rummy("ann", "bo", 10, time_ms=NOON_MS + 1)
    harness.run("ann", 12, assisted=True)
    await harness.counted()
    games = await harness.statistics("ann")
    assert games["rummy"] == GameStatistics(
        game="rummy",
        hands=3,
        wins=2,
        net_chips=-40,
        biggest_win=30,
        total_score=80,
        highest_score=80,
        first_hand_ms=NOON_MS + 1,
        last_hand_ms=NOON_MS + 9,
        rating=(await harness.ratings("rummy", "ann"))[0],
    )
    assert (games["trail"].highest_score, games["trail"].assisted_hands) == (12, 1)
