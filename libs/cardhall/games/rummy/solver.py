"""Exact searches: the arrangement with the fewest points, and the discards that win.

Both try each pure run as the 1st Life. The lowest card left then either joins a meld with
higher cards or stays out, and so on until none is left, so no arrangement is visited twice.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from cardhall.games.rummy.arranging import in_suit_order, without
from cardhall.games.rummy.bits import (
    CARD,
    PARTNERS,
    SIZES,
    Holding,
    Meld,
    cards_of,
    each_bit,
    holding,
    melds_led_by_lowest,
    pure_runs,
)
from cardhall.games.rummy.melds import (
    FACE_VALUE,
    HAND_SIZE,
    JOKERS,
    MELD_SIZE_MIN,
    VALUES,
    Groups,
    places_in_run,
)

_VALUE = {bit: FACE_VALUE[card] for bit, card in CARD.items()}
_IMPOSSIBLE = 1_000
_JOKERS_ALONE = Meld(cards=0, jokers=MELD_SIZE_MIN, is_run=True)

#: The points left over, and the melds that take the other cards.
_Melding = tuple[int, tuple[Meld, ...]]


class _Solution(NamedTuple):
    points: int
    #: 0 if there is none.
    first_life: int
    #: Empty unless one of them is a 2nd Life.
    melds: tuple[Meld, ...]


def lowest_points(cards: Sequence[str], wild: str) -> int:
    """The points of the best arrangement, before the cap."""
    return _solve(cards, wild).points


def best_arrangement(cards: Sequence[str], wild: str) -> Groups:
    """The Lives, then the other valid groups, then the cards that fit nowhere."""
    _, first_life, melds = _solve(cards, wild)
    rest = list(in_suit_order(cards))
    groups = [_lay_out(Meld(first_life, 0, is_run=True), rest, wild)] if first_life else []
    if not melds:
        # These save no points yet, but show the player what is waiting for a Life.
        once, twice, _, jokers = holding(rest, wild)
        melds = _meld_most(once, twice, jokers, False, {})[1]
    groups += [_lay_out(meld, rest, wild) for meld in sorted(melds, key=lambda m: not m.is_run)]
    if melds:
        groups[-1] += tuple(card for card in rest if card in JOKERS[wild])
        rest = [card for card in rest if card not in JOKERS[wild]]
    return (*groups, tuple(rest)) if rest else tuple(groups)


@lru_cache(maxsize=1_024)
def winning_discards(cards: tuple[str, ...], wild: str) -> tuple[str, ...]:
    """Those of 14 cards that leave a winning hand, jokers last.

    It runs after every draw. Most hands have no pure run, or fail within their first few cards.
    """
    hand = holding(cards, wild)
    spare = 0
    for _, once, twice, jokers in _first_lives(hand):
        spare |= _spare_cards(once, twice, jokers, True)
    # A joker to spare could instead free any natural card that lies outside the 1st Life.
    if not spare and hand.jokers <= HAND_SIZE - max(SIZES):
        return ()
    held_jokers = in_suit_order(JOKERS[wild].intersection(cards))
    return (*cards_of(spare), *(card for card in held_jokers if _wins(without(cards, card), wild)))


def _first_lives(hand: Holding) -> Iterator[tuple[int, int, int, int]]:
    """Each pure run, with the cards and jokers that it leaves."""
    once, twice, wilds, jokers = hand
    for run in pure_runs(once | wilds):
        yield run, once & ~run | twice & run, twice & ~run, jokers - bool(run & wilds)


def _solve(cards: Sequence[str], wild: str) -> _Solution:
    total = sum(map(VALUES[wild].__getitem__, cards))
    hand = holding(cards, wild)
    best = _Solution(total, 0, ())
    known: dict[tuple[int, int, int, bool], _Melding] = {}
    for run, once, twice, jokers in _first_lives(hand):
        points, melds = _meld_most(once, twice, jokers, True, known)
        if points >= _IMPOSSIBLE:
            points, melds = total - sum(_VALUE[bit] for bit in each_bit(run & hand.once)), ()
        if (points, not melds) < (best.points, not best.melds):
            best = _Solution(points, run, melds)
    return best


def _meld_most(
    once: int,
    twice: int,
    jokers: int,
    needs_run: bool,
    known: dict[tuple[int, int, int, bool], _Melding],
) -> _Melding:
    if not once:
        if not needs_run:
            return 0, ()
        return (0, (_JOKERS_ALONE,)) if jokers >= MELD_SIZE_MIN else (_IMPOSSIBLE, ())
    position = once, twice, jokers, needs_run
    if position in known:
        return known[position]
    lowest = once & -once
    points, melds = _meld_most(
        once ^ lowest | twice & lowest, twice & ~lowest, jokers, needs_run, known
    )
    points += _VALUE[lowest]
    for meld in melds_led_by_lowest(once & PARTNERS[lowest]):
        taken, cost, is_run = meld
        if cost > jokers or not points:
            break
        left, others = _meld_most(
            once ^ taken | twice & taken,
            twice & ~taken,
            jokers - cost,
            needs_run and not is_run,
            known,
        )
        if left < points:
            points, melds = left, (meld, *others)
    known[position] = points, melds
    return points, melds


def _wins(cards: Sequence[str], wild: str) -> bool:
    lives = _first_lives(holding(cards, wild))
    return any(_all_meld(once, twice, jokers, True) for _, once, twice, jokers in lives)


def _all_meld(once: int, twice: int, jokers: int, needs_run: bool) -> bool:
    if not once:
        return not needs_run or jokers >= MELD_SIZE_MIN
    for taken, cost, is_run in melds_led_by_lowest(once & PARTNERS[once & -once]):
        if cost > jokers:
            break
        rest = once ^ taken | twice & taken
        if _all_meld(rest, twice & ~taken, jokers - cost, needs_run and not is_run):
            return True
    return False


def _spare_cards(once: int, twice: int, jokers: int, needs_run: bool) -> int:
    """Each card without which all the others meld."""
    if not once:
        return 0
    lowest = once & -once
    rest = once ^ lowest | twice & lowest
    spare = lowest if _all_meld(rest, twice & ~lowest, jokers, needs_run) else 0
    for taken, cost, is_run in melds_led_by_lowest(once & PARTNERS[lowest]):
        if cost > jokers:
            break
        rest = once ^ taken | twice & taken
        spare |= _spare_cards(rest, twice & ~taken, jokers - cost, needs_run and not is_run)
    return spare


def _lay_out(meld: Meld, rest: list[str], wild: str) -> tuple[str, ...]:
    """Takes a meld's cards out of the rest, and puts its jokers in the gaps of a run."""
    naturals = cards_of(meld.cards)
    slots: list[str | None] = list(naturals)
    if meld.is_run and naturals:
        at = dict(zip(places_in_run(naturals), naturals, strict=True))
        slots = [at.get(place) for place in range(min(at), max(at) + 1)]
    slots += [None] * (MELD_SIZE_MIN - len(slots))
    group = []
    for slot in slots:
        group.append(slot or next(card for card in rest if card in JOKERS[wild]))
        rest.remove(group[-1])
    return tuple(group)
