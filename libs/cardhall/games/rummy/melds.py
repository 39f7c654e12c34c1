"""The deck, its jokers, and what a group of cards makes by itself."""

from collections.abc import Sequence
from functools import lru_cache

from cardhall.api.rummy.v1.rummy_pb2 import (
    GROUP_KIND_INVALID,
    GROUP_KIND_PURE,
    GROUP_KIND_SEQUENCE,
    GROUP_KIND_SET,
    GroupKind,
)
from cardhall.games.cards import JOKER, NUMBER, PACK, RANKS, SUITS, rank_of, suit_of

HAND_SIZE = 13
MELD_SIZE_MIN = 3
ACE_HIGH = 14

#: How many of each card there are.
COPIES = dict.fromkeys(PACK, 2) | {JOKER: 4}

#: The 108 cards in the order that the shuffle starts from.
DECK = PACK + PACK + (JOKER,) * COPIES[JOKER]

#: By wild rank, the cards that stand for any other.
JOKERS = {wild: frozenset([JOKER, *(wild + suit for suit in SUITS)]) for wild in RANKS}

FACE_VALUE = {card: 10 if number == 1 else min(number, 10) for card, number in NUMBER.items()}

#: By wild rank, what each card counts.
VALUES = {wild: FACE_VALUE | dict.fromkeys(JOKERS[wild], 0) for wild in RANKS}


#: A hand as it is arranged.
Groups = tuple[tuple[str, ...], ...]


def cards_in(groups: Groups) -> tuple[str, ...]:
    return sum(groups, ())


@lru_cache(maxsize=16_384)
def kind_of(group: tuple[str, ...], wild: str) -> GroupKind.ValueType:
    """The best kind that a group fits, in whatever order its cards lie.

    Cached because a move leaves most groups as they were.
    """
    naturals = [card for card in group if card not in JOKERS[wild]]
    if len(group) < MELD_SIZE_MIN or len(set(naturals)) < len(naturals):
        return GROUP_KIND_INVALID
    if not naturals or _fit_a_run(naturals, len(group)):
        pure = JOKER not in group and _fit_a_run(group, len(group))
        return GROUP_KIND_PURE if pure else GROUP_KIND_SEQUENCE
    return GROUP_KIND_SET if len(set(map(rank_of, naturals))) == 1 else GROUP_KIND_INVALID


def places_in_run(cards: Sequence[str]) -> list[int]:
    """The cards' numbers, with the ace at whichever end keeps them closer together."""
    low = [NUMBER[card] for card in cards]
    if 1 not in low:
        return low
    high = [ACE_HIGH if number == 1 else number for number in low]
    return high if ACE_HIGH - min(high) < max(low) - 1 else low


def _fit_a_run(cards: Sequence[str], length: int) -> bool:
    if length > len(RANKS) or len(set(map(suit_of, cards))) > 1:
        return False
    places = places_in_run(cards)
    return max(places) - min(places) < length and len(set(places)) == len(places)
