"""Cards as bits of an integer, which makes the searches fast enough for a live table.

Each suit has 16 bits, from the ace up. A hand can hold a card twice, so it takes two masks:
`once` has the cards held at all, and `twice` those held twice.
"""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from operator import or_
from typing import NamedTuple

from cardhall.games.cards import JOKER, NUMBER, PACK, RANKS, SUITS, rank_of, suit_of
from cardhall.games.rummy.melds import ACE_HIGH, FACE_VALUE, MELD_SIZE_MIN, places_in_run

#: Any longer meld can be cut into melds of these sizes, so no search needs it.
SIZES = (3, 4, 5)

BIT = {card: 1 << (16 * SUITS.index(suit_of(card)) + NUMBER[card] - 1) for card in PACK}
CARD = {bit: card for card, bit in BIT.items()}
EVERY_CARD = sum(CARD)
OF_RANK = {rank: sum(BIT[rank + suit] for suit in SUITS) for rank in RANKS}

_ACES = OF_RANK["A"]
_ACE_TO_HIGH = ACE_HIGH - 1
#: The runs that start at the lowest bit.
_RUNGS = [(1 << size) - 1 for size in SIZES]
#: Multiplying a mask by this sets a copy of it above the four suits.
_BOTH_COPIES = 1 | 1 << 64
_FIRST_SUIT = (1 << len(RANKS)) - 1


#: `once` and `twice` without the jokers; the wild cards, which may also take their own place in a
#: pure sequence; and how many jokers there are, wild and printed.
Holding = tuple[int, int, int, int]


class Meld(NamedTuple):
    """Some natural cards, and the fewest jokers that make a valid group of them."""

    cards: int
    jokers: int
    is_run: bool
    #: What the cards would count outside it.
    value: int


def holding(cards: Iterable[str], wild: str) -> Holding:
    once = twice = printed = 0
    for card in cards:
        if card == JOKER:
            printed += 1
        elif once & (bit := BIT[card]):
            twice |= bit
        else:
            once |= bit
    wilds, wilds_twice = once & OF_RANK[wild], twice & OF_RANK[wild]
    jokers = printed + wilds.bit_count() + wilds_twice.bit_count()
    return once ^ wilds, twice ^ wilds_twice, wilds, jokers


def each_bit(cards: int) -> Iterator[int]:
    while cards:
        lowest = cards & -cards
        yield lowest
        cards ^= lowest


def cards_of(cards: int) -> list[str]:
    return [CARD[bit] for bit in each_bit(cards)]


@cache
def value_of(cards: int) -> int:
    """For the few cards of a meld, which bounds the cache."""
    return sum(FACE_VALUE[card] for card in cards_of(cards))


def pure_runs(cards: int) -> list[int]:
    """Every run of three to five among the cards."""
    ladder = cards | (cards & _ACES) << _ACE_TO_HIGH
    starts = ladder & ladder >> 1 & ladder >> 2
    runs = []
    while starts:
        start = starts & -starts
        starts ^= start
        for rungs in _RUNGS:
            run = start * rungs
            if run & ladder != run:
                break
            runs.append(run & EVERY_CARD | run >> _ACE_TO_HIGH & _ACES)
    return runs


def in_natural_melds(cards: int) -> int:
    """Those of the cards that are part of some run or set with no joker."""
    ladder = cards | (cards & _ACES) << _ACE_TO_HIGH
    starts = ladder & ladder >> 1 & ladder >> 2
    runs = starts | starts << 1 | starts << 2
    both, either = cards & cards >> 16, cards | cards >> 16
    ranks_of_three = (both & either >> 32 | either & both >> 32) & _FIRST_SUIT
    return cards & (runs | runs >> _ACE_TO_HIGH & _ACES | ranks_of_three * _ACES)


def jokers_needed(once: int, twice: int) -> float:
    """No fewer jokers than this can meld all the cards but one. It takes no search.

    A card outside every natural meld needs half a joker, as in 4 _ 6. But it needs a whole one if
    it has no other of its rank, nor of its suit within two places, as in 4 _ _ 7. And it may do
    with a quarter if it has a neighbour and they lie one gap from a third, as in 4 5 _ 7 8.
    """
    loose = once & ~in_natural_melds(once)
    ladder = once | (once & _ACES) << _ACE_TO_HIGH
    near = ladder << 1 | ladder << 2 | ladder >> 1 | ladder >> 2
    doubled = once * _BOTH_COPIES
    same_rank = doubled >> 16 | doubled >> 32 | doubled >> 48
    whole = loose & ~(near | near >> _ACE_TO_HIGH & _ACES | same_rank)
    pairs = ladder & ladder >> 1 & (ladder >> 3 | ladder << 2)
    paired = pairs | pairs << 1
    quarter = loose & (paired | paired >> _ACE_TO_HIGH & _ACES)

    held = once | twice << 64
    needed = (held & loose * _BOTH_COPIES).bit_count() / 2
    needed += (held & whole * _BOTH_COPIES).bit_count() / 2
    needed -= (held & quarter * _BOTH_COPIES).bit_count() / 4
    return needed - (1 if whole else 0.5)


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
        return Meld(cards, size - len(names), True, value_of(cards)) if size in SIZES else None
    if len({rank_of(name) for name in names}) == 1:
        return Meld(cards, max(0, MELD_SIZE_MIN - len(names)), False, value_of(cards))
    return None
