import json
from pathlib import Path
from random import Random

import pytest

from cardhall.games.rummy.arranging import same_cards, without
from cardhall.games.rummy.scoring import score, wins
from cardhall.games.rummy.solver.search import best_arrangement, lowest_points, winning_discards
from tests.games.rummy import reference
from tests.games.rummy.tables import cards, groups

#: Generated hands, each with the lowest points that an exhaustive search found.
CASES = Path(__file__).with_name("hands.jsonl")


def solved(hand, wild):
    arrangement = best_arrangement(hand, wild)
    assert same_cards(arrangement, hand)
    assert score(arrangement, wild).points == lowest_points(hand, wild)
    return lowest_points(hand, wild), wins(arrangement, wild)


def rich_in_jokers(count, size):
    random = Random(size)
    for hand, wild in reference.deals(count, size, seed=5):
        jokers = [card for card in reference.DECK if not reference.naturals([card], wild)]
        plain = reference.naturals(hand, wild)[: random.randint(2, 8)]
        if len(plain) >= 2:
            yield (*plain, *random.sample(jokers, size - len(plain))), wild


def test_the_solver_matches_every_recorded_hand():
    cases = [json.loads(line) for line in CASES.read_text().splitlines()]
    assert len(cases) == 500
    for case in cases:
        points, won = solved(case["hand"], case["wild"])
        assert (min(points, 80), won) == (case["points"], case["wins"]), case


@pytest.mark.slow
def test_the_solver_matches_brute_force():
    hands = [*reference.deals(450, 13, seed=1), *reference.deals(60, 14, seed=2)]
    found = [solved(*hand) for hand in hands]
    for hand, (points, won) in zip(hands, found, strict=True):
        best_points, melds_fully = reference.best(*hand)
        assert (points, won) == (best_points, melds_fully and len(hand[0]) == 13), hand
    assert sum(won for _, won in found) > 5


@pytest.mark.slow
def test_the_solver_matches_brute_force_on_hands_full_of_jokers():
    for hand in rich_in_jokers(15, 13):
        assert solved(*hand) == reference.best(*hand), hand


def test_the_winning_discards_are_exactly_those_that_leave_a_win():
    winners = 0
    for hand, wild in [*reference.deals(400, 14, seed=3), *rich_in_jokers(100, 14)]:
        expected = {card for card in hand if solved(without(hand, card), wild)[1]}
        assert sorted(winning_discards(hand, wild)) == sorted(expected), (hand, wild)
        winners += bool(expected)
    assert winners > 30


@pytest.mark.parametrize(
    ("hand", "points"),
    [
        pytest.param("QS KS AS 2S 3S", 5, id="the ace goes where it saves most"),
        pytest.param("2S 3S 4S 5S 6S 9S 9H 9D", 27, id="a run of five is one Life"),
        pytest.param("AS 2S 3S 4S 5S 6S 9S 9H 9D", 0, id="a run of six is both"),
        pytest.param("2S 3S 4S 4S 5S 6S 9S 9H 9D", 0, id="a second copy makes a second run"),
        pytest.param("6C 7C 8C KD", 10, id="a wild card in its own place is pure"),
        pytest.param("6C 7C 8C KD QD", 20, id="and is then no joker for another group"),
        pytest.param("6C 7H 8C KD", 24, id="a wild card of another suit is not"),
    ],
)
def test_the_lowest_points_of_some_cards(hand, points):
    assert solved(cards(hand), "7")[0] == points


def test_the_best_arrangement_splits_a_run_of_six_into_both_lives():
    assert best_arrangement(cards("6S 5S 4S 3S 2S AS"), "7") == groups("AS 2S 3S / 4S 5S 6S")


@pytest.mark.parametrize(
    "hand",
    [
        "AH 2H 3H 2S JK 4S 5S 7D 7H 8S 9S JK JS",
        "AS 2S 3S 4S 5S 6S 7S 8S 9S 10S JS QS KS",
        "4H 5H 6H 5D JK 7C 8D JK 10D 7S QD JK AD",
    ],
)
def test_long_runs_with_jokers_are_found(hand):
    assert solved(cards(hand), "7") == (0, True)


@pytest.mark.parametrize(
    "hand",
    [
        pytest.param("AS 2S 3S 10H JH JK KH AH 2D 3D JK 5D 6D", id="four cards to a joker"),
        pytest.param("2S 3S 4S 5S 8H JK 10H QD JK AD 6D JK 6H", id="two cards to a joker"),
        pytest.param("AS 2S 3S 4S 5S 8H JK JK JH 10D JK 7S KD", id="a joker to each card"),
        pytest.param("5H 6H 7H 8H 9H AS 2S JK 4S 5S QD QH QS", id="a wild card in its own place"),
    ],
)
def test_a_win_with_no_joker_to_spare_is_found(hand):
    assert "9C" in winning_discards((*cards(hand), "9C"), "7")
