"""Cards as bits of an integer, which makes the searches fast enough for a live table.

Each suit has 16 bits, from the ace up. A hand can hold a card twice, so it takes two masks:
`once` has the cards held at all, and `twice` those held twice.
"""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from cardhall.games.cards import JOKER, NUMBER, PACK, RANKS, SUITS, rank_of, suit_of
from cardhall.games.rummy.melds import ACE_HIGH, MELD_SIZE_MIN, places_in_run

#: Any longer meld can be cut into melds of these sizes, so no search needs it.
SIZES = (3, 4, 5)

BIT = {card: 1 << (16 * SUITS.index(suit_of(card)) + NUMBER[card] - 1) for card in PACK}
CARD = {bit: card for card, bit in BIT.items()}
EVERY_CARD = sum(CARD)
OF_RANK = {rank: sum(BIT[rank + suit] for suit in SUITS) for rank in RANKS}

_ACES = OF_RANK["A"]
_ACE_TO_HIGH = ACE_HIGH - 1


class Holding(NamedTuple):
    #: Without the jokers.
    once: int
    twice: int
    #: The wild cards, which may also take their own place in a pure sequence.
    wilds: int
    #: Wild and printed.
    jokers: int


class Meld(NamedTuple):
    """Some natural cards, and the fewest jokers that make a valid group of them."""

    cards: int
    jokers: int
    is_run: bool


def holding(cards: Iterable[str], wild: str) -> Holding:
    once = twice = printed = 0
    for card in cards:
        if card == JOKER:
            printed += 1
        else:
            bit = BIT[card]
            twice |= once & bit
            once |= bit
    wilds, wilds_twice = once & OF_RANK[wild], twice & OF_RANK[wild]
    jokers = printed + wilds.bit_count() + wilds_twice.bit_count()
    return Holding(once ^ wilds, twice ^ wilds_twice, wilds, jokers)


def each_bit(cards: int) -> Iterator[int]:
    while cards:
        lowest = cards & -cards
        yield lowest
        cards ^= lowest


def cards_of(cards: int) -> list[str]:
    return [CARD[bit] for bit in each_bit(cards)]


def pure_runs(cards: int) -> Iterator[int]:
    """Every run of three to five among the cards."""
    ladder = cards | (cards & _ACES) << _ACE_TO_HIGH
    for start in each_bit(ladder & ladder >> 1 & ladder >> 2):
        for size in SIZES:
            run = start * ((1 << size) - 1)
            if run & ladder == run:
                yield run & EVERY_CARD | run >> _ACE_TO_HIGH & _ACES


#: By size, every run in the pack.
RUNS = {size: [run for run in pure_runs(EVERY_CARD) if run.bit_count() == size] for size in SIZES}


def _later_partners(bit: int) -> int:
    runs = (run for run in RUNS[max(SIZES)] if run & bit)
    return reduce(or_, runs, OF_RANK[rank_of(CARD[bit])]) & -bit


#: For each card, itself and the higher bits that can share a meld with it.
PARTNERS = {bit: _later_partners(bit) for bit in CARD}


@cache
def melds_led_by_lowest(cards: int) -> tuple[Meld, ...]:
    """The melds that hold the lowest card, cheapest first.

    Mask the cards with that card's PARTNERS, which bounds the cache.
    """
    lowest, *others = each_bit(cards)
    choices = [lowest]
    for other in others:
        choices += [choice | other for choice in choices]
    melds = [meld for choice in choices if (meld := _as_meld(choice))]
    return tuple(sorted(melds, key=lambda meld: (meld.jokers, -meld.cards.bit_count())))


@cache
def _as_meld(cards: int) -> Meld | None:
    names = cards_of(cards)
    if len({suit_of(name) for name in names}) == 1:
        places = places_in_run(names)
        size = max(MELD_SIZE_MIN, max(places) - min(places) + 1)
        return Meld(cards, size - len(names), is_run=True) if size in SIZES else None
    if len({rank_of(name) for name in names}) == 1:
        return Meld(cards, max(0, MELD_SIZE_MIN - len(names)), is_run=False)
    return None
