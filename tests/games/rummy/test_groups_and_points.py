from itertools import combinations_with_replacement, permutations

import pytest

from cardhall.api.rummy.v1.rummy_pb2 import GroupKind, Label
from cardhall.games.rummy.melds import kind_of
from cardhall.games.rummy.scoring import score, wins
from tests.games.rummy import reference
from tests.games.rummy.tables import cards, groups

EXAMPLES = {
    "pure": ["AS 2S 3S", "QH KH AH", "6C 7C 8C", "9D 10D JD QD KD AD"],
    "sequence": [
        "4D JK 6D",
        "6C 7H 8C",
        "9S JK JK",
        "JK JK JK",
        "7S 7H 7D",
        "QS JK AS",
        "6C 7C 7C",
    ],
    "set": ["9S 9H 9D", "KS KH JK", "2S 2H 2C 2D JK", "2S 2H 2C 2D JK 7S"],
    "invalid": [
        *["KS AS 2S", "QS KS AS 2S", "4S 5H 6S", "5S JK", "JK", "KS JK 2S", "2S JK 5S"],
        *["9S 9S 9H", "9S 9H 9D 9S", "9S 9S JK", "KS KH AS", "4S 4S 5S 6S"],
    ],
}


def kind(group, wild="7"):
    return GroupKind.Name(kind_of(group, wild)).removeprefix("GROUP_KIND_").lower()


@pytest.mark.parametrize(
    ("group", "expected"), [(group, name) for name in EXAMPLES for group in EXAMPLES[name]]
)
def test_a_group_has_its_kind_in_every_order(group, expected):
    assert {kind(order) for order in permutations(cards(group))} == {expected}


def test_a_run_never_has_the_ace_at_both_ends():
    suit = tuple(rank + "S" for rank in reference.RANKS)
    assert kind(suit) == "pure"
    assert kind((*suit, "AS")) == kind((*suit, "JK")) == "invalid"


@pytest.mark.parametrize("wild", ["A", "2", "7", "K"])
def test_every_small_group_around_the_ace_has_the_kind_that_brute_force_finds(wild):
    pack = cards("JS QS KS AS 2S 3S 4S KH AH 2H AD JK")
    for size in (3, 4, 5):
        for group in combinations_with_replacement(pack, size):
            assert kind(group, wild) == reference.kind(group, wild), group


@pytest.mark.parametrize(
    ("hand", "points", "labels"),
    [
        ("JS / QH / KD / AC / 10S / 2H / 9D", 61, "invalid " * 7),
        ("7S JK 7H 2D 9C", 11, "invalid"),
        ("4D JK 6D / 9S 9H 9D / KS", 47, "needs_first_life needs_first_life invalid"),
        ("9S 9H 9D / AS 2S 3S / KS", 37, "needs_second_life first_life invalid"),
        ("4D JK 6D / AS 2S 3S / 9S 9H 9D / KS", 10, "second_life first_life set invalid"),
        ("AS 2S 3S / 4S 5S 6S / 8H 9H JK", 0, "first_life second_life sequence"),
        ("AS 2S 3S 4S 5S 6S / 9S 9H 9D", 27, "first_life needs_second_life"),
        ("6C 7C 8C / JK JK 7D / 9S 9H 9D", 0, "first_life second_life set"),
    ],
)
def test_the_lives_decide_which_cards_count(hand, points, labels):
    scored = score(groups(hand), "7")
    assert scored.points == points
    assert [Label.Name(label)[len("LABEL_") :].lower() for label in scored.labels] == labels.split()


@pytest.mark.parametrize(
    ("hand", "expected"),
    [
        ("AS 2S 3S / 4H JK 6H / 9S 9H 9D / 10C JC QC KC", True),
        ("AS 2S 3S / 4H 5H 6H / 9S 9H 9D / JC QC KC / JK", True),
        ("AS 2S 3S / 4H 5H 6H / 9S 9H 9D / JC QC KC", False),
        ("AS 2S 3S / 4H 5H 6H / 9S 9H 9D / JC QC KC / 2D", False),
        ("AS 2S JK / 4H JK 6H / 9S 9H 9D / 10C JC QC JK", False),
        ("AS 2S 3S 4S 5S 6S 7S 8S 9S 10S JS QS KS", False),
    ],
)
def test_a_win_takes_both_lives_and_thirteen_cards_that_count_nothing(hand, expected):
    assert wins(groups(hand), "7") == expected
