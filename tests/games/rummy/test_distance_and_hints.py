from collections import Counter

import pytest

from cardhall.games.rummy.arranging import without
from cardhall.games.rummy.melds import COPIES, JOKERS
from cardhall.games.rummy.solver.distance import outlook, outlooks_after_discard
from cardhall.games.rummy.solver.hints import best_discard
from cardhall.games.rummy.solver.search import lowest_points, winning_discards
from tests.games.rummy import reference
from tests.games.rummy.tables import WINNING, cards


def outlooks(hand, wild):
    return {card: outlook(without(hand, card), wild) for card in set(hand) - JOKERS[wild]}


@pytest.mark.slow
def test_the_distance_matches_brute_force():
    seen = set()
    for hand, wild in reference.deals(45, 13, seed=11):
        distance = outlook(hand, wild).distance
        assert distance == reference.distance(hand, wild), (hand, wild)
        seen.add(distance)
    assert seen >= {1, 2, 3, 4}


def test_one_card_from_a_win_the_helpful_cards_are_those_that_win():
    near = 0
    for hand, wild in reference.deals(300, 13, seed=12):
        distance, helpful = outlook(hand, wild)
        winners = {
            c for c in COPIES if hand.count(c) < COPIES[c] and winning_discards((*hand, c), wild)
        }
        assert bool(winners) == (distance <= 1), (hand, wild)
        if distance == 1:
            assert winners == {c for c in helpful if hand.count(c) < COPIES[c]}, (hand, wild)
            near += 1
    assert near > 40


def test_the_helpful_cards_are_those_that_shorten_the_distance():
    for hand, wild in reference.deals(24, 13, seed=13):
        distance, helpful = outlook(hand, wild)
        for card in COPIES:
            if distance and hand.count(card) < COPIES[card]:
                after = outlooks_after_discard((*hand, card), wild).values()
                closer = any(one.distance < distance for one in after)
                assert closer == (card in helpful), (hand, wild, card)


def test_the_hint_goes_by_distance_then_unseen_helpful_cards_then_points():
    for dealt, wild in reference.deals(90, 20, seed=14):
        hand, pile = dealt[:14], dealt[14:]
        hint = best_discard(hand, wild, pile)
        assert hint not in JOKERS[wild]
        if winning := winning_discards(hand, wild):
            assert hint in winning
            continue
        unseen = Counter(reference.DECK) - Counter(dealt)
        merit = {
            card: (
                distance,
                -sum(unseen[wanted] for wanted in helpful),
                lowest_points(without(hand, card), wild),
            )
            for card, (distance, helpful) in outlooks(hand, wild).items()
        }
        assert merit[hint] == min(merit.values()), (hand, wild, pile)


def test_the_hint_gives_up_the_pair_whose_cards_are_gone():
    hand = cards("AS 2S 3S 4S 4H 5H 6H 9S 9H 9D QC KC QD KD")
    assert best_discard(hand, "7", cards("JC JC AC"))[-1] == "C"
    assert best_discard(hand, "7", cards("JD JD AD"))[-1] == "D"


def test_the_hint_keeps_a_joker_even_where_discarding_it_would_win():
    hand = cards(f"{WINNING} JK")
    assert "JK" in winning_discards(hand, "7")
    assert best_discard(hand, "7", ()) in set(winning_discards(hand, "7")) - {"JK"}


def test_the_hint_names_a_joker_where_that_is_the_only_way_to_win():
    hand = cards("AS 2S 3S JK JK JK JK 7H 7H 7D 7D 7C 7C 7S")
    assert set(winning_discards(hand, "7")) <= JOKERS["7"]
    assert best_discard(hand, "7", ()) in winning_discards(hand, "7")


def test_the_hint_names_no_joker_where_only_jokers_are_to_spare():
    hand = cards("2S 3S JK JK JK JK 7H 7H 7D 7D 7C 7C 7S 7S")
    assert best_discard(hand, "7", ()) in ("2S", "3S")
