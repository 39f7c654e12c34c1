"""Exact searches: the arrangement with the fewest points, and the discards that win.

Both try each pure run as the 1st Life. The lowest card left then either joins a meld with
higher cards or stays out, and so on until none is left, so no arrangement is visited twice.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from operator import attrgetter
from typing import NamedTuple

from cardhall.games.rummy.arranging import in_suit_order, without
from cardhall.games.rummy.melds import (
    HAND_SIZE,
    JOKERS,
    MELD_SIZE_MIN,
    VALUES,
    Groups,
    places_in_run,
)
from cardhall.games.rummy.solver.bits import (
    PARTNERS,
    SIZES,
    Holding,
    Meld,
    cards_of,
    holding,
    in_natural_melds,
    jokers_needed,
    melds_led_by_lowest,
    pure_runs,
    value_of,
)

#: The points that some melds save, and those melds.
_Melding = tuple[int, tuple[Meld, ...]]

_NOTHING: _Melding = 0, ()
_IMPOSSIBLE: _Melding = -1_000, ()
_JOKERS_ALONE: _Melding = 0, (Meld(cards=0, jokers=MELD_SIZE_MIN, is_run=True, value=0),)


class _Solution(NamedTuple):
    points: int
    #: 0 if there is none.
    first_life: int
    #: Empty unless one of them is a 2nd Life.
    melds: tuple[Meld, ...]


def lowest_points(cards: Sequence[str], wild: str) -> int:
    """The points of the best arrangement, before the cap."""
    return _solve(tuple(cards), wild).points


def best_arrangement(cards: Sequence[str], wild: str) -> Groups:
    """The Lives, then the other valid groups, then the cards that fit nowhere."""
    _, first_life, melds = _solve(tuple(cards), wild)
    rest, stand_ins = list(in_suit_order(cards)), JOKERS[wild]
    groups = [_lay_out(first_life, True, rest, stand_ins)] if first_life else []
    if not melds:
        # These save no points yet, but show the player what is waiting for a Life.
        once, twice, _, jokers = holding(rest, wild)
        melds = _meld_most(once, twice, jokers, False, {})[1]
    for meld in sorted(melds, key=attrgetter("is_run"), reverse=True):
        groups.append(_lay_out(meld.cards, meld.is_run, rest, stand_ins))
    if melds and not stand_ins.isdisjoint(rest):
        groups[-1] += tuple(card for card in rest if card in stand_ins)
        rest = [card for card in rest if card not in stand_ins]
    return (*groups, tuple(rest)) if rest else tuple(groups)


@lru_cache(maxsize=1_024)
def winning_discards(cards: tuple[str, ...], wild: str) -> tuple[str, ...]:
    """Those of 14 cards that leave a winning hand, jokers last.

    It runs after every draw. Most hands have no pure run, or plainly too few jokers.
    """
    hand = once, twice, wilds, jokers = holding(cards, wild)
    runs = pure_runs(once | wilds)
    if not runs or jokers_needed(once, twice) > jokers:
        return ()
    spare = 0
    for run in runs:
        spare |= _spare_cards(*_besides(run, hand), True)
    # A joker to spare could instead free any natural card that lies outside the 1st Life.
    if not spare and jokers <= HAND_SIZE - max(SIZES):
        return ()
    held_jokers = in_suit_order(JOKERS[wild].intersection(cards))
    return (*cards_of(spare), *(card for card in held_jokers if _wins(without(cards, card), wild)))


def _besides(first_life: int, hand: Holding) -> tuple[int, int, int]:
    """The cards and jokers that a pure run leaves."""
    once, twice, wilds, jokers = hand
    left = once & ~first_life | twice & first_life
    return left, twice & ~first_life, jokers - bool(first_life & wilds)


@lru_cache(maxsize=64)
def _solve(cards: tuple[str, ...], wild: str) -> _Solution:
    """Cached because a decision checks what its advice has just found."""
    hand = once, _, wilds, _ = holding(cards, wild)
    most, first_life = _NOTHING, 0
    known: dict[tuple[int, int, int, bool], _Melding] = {}
    for run in pure_runs(once | wilds):
        saved, melds = _meld_most(*_besides(run, hand), True, known)
        if saved < 0:
            saved, melds = _NOTHING
        saved += value_of(run & once)
        if (saved, bool(melds)) > (most[0], bool(most[1])):
            most, first_life = (saved, melds), run
    return _Solution(sum(VALUES[wild][card] for card in cards) - most[0], first_life, most[1])


def _meld_most(
    once: int,
    twice: int,
    jokers: int,
    needs_run: bool,
    known: dict[tuple[int, int, int, bool], _Melding],
) -> _Melding:
    if not jokers:
        once = in_natural_melds(once)
        twice &= once
    if not once:
        if not needs_run:
            return _NOTHING
        return _JOKERS_ALONE if jokers >= MELD_SIZE_MIN else _IMPOSSIBLE
    position = once, twice, jokers, needs_run
    if best := known.get(position):
        return best
    lowest = once & -once
    best = _meld_most(once ^ lowest | twice & lowest, twice & ~lowest, jokers, needs_run, known)
    for meld in melds_led_by_lowest(once & PARTNERS[lowest]):
        taken, cost, is_run, value = meld
        if cost > jokers:
            break
        saved, others = _meld_most(
            once ^ taken | twice & taken,
            twice & ~taken,
            jokers - cost,
            needs_run and not is_run,
            known,
        )
        if saved + value > best[0]:
            best = saved + value, (meld, *others)
    known[position] = best
    return best


def _wins(cards: Sequence[str], wild: str) -> bool:
    hand = once, _, wilds, _ = holding(cards, wild)
    return any(_all_meld(*_besides(run, hand), True) for run in pure_runs(once | wilds))


def _all_meld(once: int, twice: int, jokers: int, needs_run: bool) -> bool:
    if not once:
        return not needs_run or jokers >= MELD_SIZE_MIN
    for taken, cost, is_run, _ in melds_led_by_lowest(once & PARTNERS[once & -once]):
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
    for taken, cost, is_run, _ in melds_led_by_lowest(once & PARTNERS[lowest]):
        if cost > jokers:
            break
        rest = once ^ taken | twice & taken
        spare |= _spare_cards(rest, twice & ~taken, jokers - cost, needs_run and not is_run)
    return spare


def _lay_out(meld: int, is_run: bool, rest: list[str], jokers: frozenset[str]) -> tuple[str, ...]:
    """Takes a meld's cards out of the rest, and fills its gaps with the first jokers there."""
    group = []
    for slot in _slots(meld, is_run):
        card = slot or next(held for held in rest if held in jokers)
        rest.remove(card)
        group.append(card)
    return tuple(group)


@cache
def _slots(meld: int, is_run: bool) -> tuple[str, ...]:
    """A meld's cards from left to right, with an empty string wherever a joker goes."""
    slots = cards_of(meld)
    if is_run and slots:
        at = dict(zip(places_in_run(slots), slots, strict=True))
        slots = [at.get(place, "") for place in range(min(at), max(at) + 1)]
    return (*slots, *[""] * (MELD_SIZE_MIN - len(slots)))
