"""Chance is what docs/verifying.md says it is, and it is fair."""

from collections import Counter
from hashlib import shake_256
from itertools import permutations

import pytest

from cardhall.games.chance import Chance, Dice, framed

WORDS = 2**32


def words(material, count):
    stream = shake_256(material).digest(4 * count)
    return [int.from_bytes(stream[at : at + 4], "big") for at in range(0, len(stream), 4)]


def rolls(dice, count=8, below=WORDS):
    return [dice.below(below) for _ in range(count)]


def test_fields_are_framed_by_their_lengths():
    assert framed(b"ab", b"", b"c") == b"\0\0\0\2ab\0\0\0\0\0\0\0\1c"


def test_dice_read_one_unbroken_shake_stream_of_the_hands_key_and_the_label():
    material = b"\0\0\0\x11cardhall/chance/1\0\0\0\2h1\0\0\0\4seed\0\0\0\1e\0\0\0\0\0\0\0\4deck"
    dice = Chance.of_hand("h1", b"seed", [b"e", b""]).dice("deck")
    assert rolls(dice, 1000) == words(material, 1000)


def test_words_that_would_favour_low_numbers_are_skipped():
    count = 3 * 2**30  # a quarter of all words lie past its last whole multiple
    kept = [word for word in words(b"x", 100) if word < count]
    assert len(kept) < 90
    assert rolls(Dice(b"x"), len(kept), below=count) == kept


def test_a_shuffle_swaps_from_the_last_position_down():
    order = list("abcdefgh")
    for last, word in zip(range(7, 0, -1), words(b"x", 7), strict=True):
        other = word % (last + 1)
        order[last], order[other] = order[other], order[last]
    assert Dice(b"x").shuffled("abcdefgh") == order


def test_a_shuffle_skips_the_same_words_as_single_choices_do():
    size = 200_000  # so many that some word is skipped
    order, singly, shuffling = list(range(size)), Dice(b"x"), Dice(b"x")
    for last in range(size - 1, 0, -1):
        other = singly.below(last + 1)
        order[last], order[other] = order[other], order[last]
    assert shuffling.shuffled(range(size)) == order
    assert rolls(shuffling) == rolls(singly) != words(b"x", size + 7)[-8:]


def test_every_order_is_equally_likely():
    dice = Dice(b"fair")
    counts = Counter(tuple(dice.shuffled(range(4))) for _ in range(12_000))
    chi_squared = sum((counts[order] - 500) ** 2 / 500 for order in permutations(range(4)))
    assert chi_squared < 49.7  # exceeded once in 1,000 at 23 degrees of freedom


def test_every_input_matters_and_so_does_where_it_stands():
    inputs = [
        ("h", b"s", [b"a", b"b"], "x"),
        ("i", b"s", [b"a", b"b"], "x"),
        ("h", b"t", [b"a", b"b"], "x"),
        ("h", b"s", [b"b", b"a"], "x"),
        ("h", b"s", [b"ab", b""], "x"),
        ("h", b"s", [b"", b"ab"], "x"),
        ("hs", b"", [b"a", b"b"], "x"),
        ("h", b"s", [b"a", b"b"], "y"),
    ]
    streams = {tuple(rolls(Chance.of_hand(*hand).dice(label))) for *hand, label in inputs}
    assert len(streams) == len(inputs)


def test_a_label_gives_the_same_stream_whatever_was_rolled_before():
    chance = Chance(b"key")
    first = rolls(chance.dice("a"))
    rolls(chance.dice("b"))
    assert rolls(chance.dice("a")) == first


@pytest.mark.parametrize("count", [0, -1, WORDS + 1])
def test_an_impossible_choice_is_an_error(count):
    with pytest.raises(ValueError, match="cannot choose"):
        Dice(b"x").below(count)
