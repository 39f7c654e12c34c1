"""How many cards a hand must exchange to win, and which cards would make that one fewer.

The measure is MinDist, of Saha et al. (arXiv 2601.00024). Every win can be cut into groups of
3+3+3+4, 3+5+5 or 4+4+5 cards, of which one is pure and another a sequence. A *piece* is the part
of such a group that the hand already holds, and a *plan* is four pieces that share no card. The
distance is 13 less the most cards that any plan keeps.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import permutations
from operator import attrgetter, ge, or_
from typing import NamedTuple

from cardhall.games.cards import rank_of
from cardhall.games.rummy.melds import HAND_SIZE, JOKERS
from cardhall.games.rummy.solver.bits import (
    CARD,
    EVERY_CARD,
    OF_RANK,
    PARTNERS,
    RUNS,
    Holding,
    Meld,
    cards_of,
    each_bit,
    holding,
    melds_led_by_lowest,
)

_PIECES_PER_PLAN = 4
_GROUP_SIZES = sorted(
    {order for cut in ((3, 3, 3, 4), (3, 5, 5, 0), (4, 4, 5, 0)) for order in permutations(cut)}
)

#: Among the cards that help, this bit stands for every joker.
_ANY_JOKER = 1 << EVERY_CARD.bit_length()


class Outlook(NamedTuple):
    """A hand's distance to a win, and the cards that would shorten it."""

    distance: int
    #: Drawing one of these shortens the distance.
    helpful: frozenset[str]


class _Shape(NamedTuple):
    """All about a piece that decides which groups it can grow into."""

    naturals: int
    size_min: int
    fits_run: bool
    fits_set: bool
    #: It holds a wild card in that card's own place, so it is the pure run.
    has_wild: bool


@dataclass(frozen=True, slots=True)
class _Piece:
    shape: _Shape
    #: Sorts the largest pieces first, and those of one shape together.
    order: tuple[int, ...]
    cards: int
    bits: tuple[int, ...]
    #: By size, the cards missing from the runs that it could become.
    run_gaps: dict[int, int]
    set_gaps: int


class _Fit(NamedTuple):
    """The best that four shapes can do, and for each which of its gaps are worth filling."""

    kept: int
    run_sizes: tuple[int, ...]
    as_sets: tuple[bool, ...]
    wants_joker: bool


_NO_PIECE = _Piece(
    _Shape(naturals=0, size_min=0, fits_run=True, fits_set=False, has_wild=False),
    order=(0,),
    cards=0,
    bits=(),
    run_gaps={0: 0} | dict.fromkeys(RUNS, EVERY_CARD),
    set_gaps=0,
)


def outlook(cards: Sequence[str], wild: str) -> Outlook:
    """For 13 cards."""
    distance, plans = _best_plans(holding(cards, wild))
    return Outlook(distance, _named(plans.values(), wild))


def outlooks_after_discard(cards: Sequence[str], wild: str) -> dict[str, Outlook]:
    """For 14 cards: every discard, jokers aside, that leaves the shortest distance there is."""
    distance, plans = _best_plans(holding(cards, wild))
    return {
        CARD[bit]: Outlook(distance, _named((plans[out] for out in plans if out & bit), wild))
        for bit in each_bit(reduce(or_, plans))
    }


def _named(gaps: Iterable[int], wild: str) -> frozenset[str]:
    cards = reduce(or_, gaps)
    jokers = JOKERS[wild] if cards & _ANY_JOKER else frozenset[str]()
    return jokers.union(cards_of(cards & EVERY_CARD))


def _best_plans(hand: Holding) -> tuple[int, dict[int, int]]:
    """The distance, and the gaps of the plans that reach it, by the cards that they leave out."""
    naturals, doubles, wilds, jokers = hand
    pieces = _pieces(naturals | wilds, wilds)
    companions = _companions(pieces, doubles)
    of_shape: dict[_Shape, int] = defaultdict(int)
    for index, piece in enumerate(pieces):
        of_shape[piece.shape] |= 1 << index
    most_kept = 0
    best: list[tuple[tuple[_Piece, ...], _Fit, int]] = []

    def extend(plan: tuple[_Piece, ...], choices: int, once: int, twice: int, kept: int) -> None:
        """`choices` has a bit for each piece that may come next."""
        nonlocal most_kept
        room = _PIECES_PER_PLAN - len(plan)
        while choices:
            choice = choices & -choices
            index = choice.bit_length() - 1
            piece = pieces[index]
            size, taken = piece.shape.naturals, piece.cards
            # Pieces come largest first, so no later one can do better either.
            if kept + size * room < most_kept:
                return
            later = choices & companions[index]
            choices ^= choice
            if taken & ~once:
                continue
            rest = once ^ taken | twice & taken
            if room > 1:
                largest = pieces[(later & -later).bit_length() - 1].shape.naturals
                if kept + size + largest * (room - 1) >= most_kept:
                    extend((*plan, piece), later, rest, twice & ~taken, kept + size)
                continue
            first, second, third = plan
            fit = _fit((first.shape, second.shape, third.shape, piece.shape), jokers)
            if fit.kept > most_kept:
                most_kept = fit.kept
                best.clear()
            if fit.kept == most_kept:
                best.append(((*plan, piece), fit, rest))
            else:
                choices &= ~of_shape[piece.shape]

    extend((), (1 << len(pieces)) - 1, naturals | wilds, doubles, jokers)
    plans: dict[int, int] = defaultdict(int)
    for plan, fit, rest in best:
        plans[rest & naturals] |= _gaps(plan, fit)
    return HAND_SIZE - most_kept, plans


def _companions(pieces: list[_Piece], doubles: int) -> list[int]:
    """For each piece, a bit for every piece that shares no card with it but those held twice."""
    users: dict[int, int] = defaultdict(int)
    for index, piece in enumerate(pieces):
        for bit in piece.bits:
            users[bit] |= 1 << index
    for bit in each_bit(doubles):
        users[bit] = 0
    companions = []
    for piece in pieces:
        rivals = 0
        for bit in piece.bits:
            rivals |= users[bit]
        companions.append(~rivals)
    return companions


def _pieces(held: int, wilds: int) -> list[_Piece]:
    pieces = [
        _piece(meld, bool(meld.cards & wilds))
        for bit in each_bit(held)
        for meld in melds_led_by_lowest(held & PARTNERS[bit])
        if meld.is_run or not meld.cards & wilds
    ]
    pieces.sort(key=attrgetter("order"))
    return [*pieces, _NO_PIECE]


@cache
def _piece(meld: Meld, has_wild: bool) -> _Piece:
    count = meld.cards.bit_count()
    fits_set = not has_wild and (count == 1 or not meld.is_run)
    naturals, traits = count - has_wild, (count + meld.jokers, meld.is_run, fits_set, has_wild)
    run_gaps = {
        size: reduce(or_, (run ^ meld.cards for run in runs if not meld.cards & ~run), 0)
        for size, runs in RUNS.items()
    }
    set_gaps = OF_RANK[rank_of(cards_of(meld.cards)[0])] & ~meld.cards
    shape, bits = _Shape(naturals, *traits), tuple(each_bit(meld.cards))
    return _Piece(shape, (-naturals, *traits), meld.cards, bits, {0: 0} | run_gaps, set_gaps)


def _gaps(plan: tuple[_Piece, ...], fit: _Fit) -> int:
    gaps = _ANY_JOKER if fit.wants_joker else 0
    for piece, run_size, as_set in zip(plan, fit.run_sizes, fit.as_sets, strict=True):
        gaps |= piece.run_gaps[run_size] | (piece.set_gaps if as_set else 0)
    return gaps


@cache
def _fit(shapes: tuple[_Shape, ...], jokers: int) -> _Fit:
    """Cached because hands differ far more than the shapes of their plans do."""
    fits = list(_fits(shapes, jokers))
    kept = max((fit.kept for fit in fits), default=-1)
    best = [fit for fit in fits if fit.kept == kept]
    return _Fit(
        kept,
        # A longer run has every gap that a shorter one has.
        tuple(map(max, zip(*(fit.run_sizes for fit in best), strict=True))),
        tuple(map(any, zip(*(fit.as_sets for fit in best), strict=True))),
        any(fit.wants_joker for fit in best),
    )


def _fits(shapes: tuple[_Shape, ...], jokers: int) -> Iterator[_Fit]:
    """Every way to give the pieces their group sizes and to choose the pure one."""
    held = sum(shape.naturals + shape.has_wild for shape in shapes)
    wild_at = [at for at, shape in enumerate(shapes) if shape.has_wild]
    free_jokers = jokers - len(wild_at)
    if len(wild_at) > 1:
        return
    for sizes in _group_sizes_from(tuple(shape.size_min for shape in shapes)):
        groups = list(zip(shapes, sizes, strict=True))
        runs = [at for at, (shape, size) in enumerate(groups) if size and shape.fits_run]
        gaps = [size - shape.naturals - shape.has_wild for shape, size in groups]
        for pure in (wild_at or runs) if len(runs) > 1 else ():
            open_to_jokers = sum(gaps) - gaps[pure]
            # Once jokers fill every gap that they can, only the pure run gains from a card.
            short = open_to_jokers > free_jokers
            wanted = [gaps[at] > 0 and (short or at == pure) for at in range(len(groups))]
            may_be_set = [at != pure and len({*runs} - {at}) > 1 for at in range(len(groups))]
            yield _Fit(
                held + min(free_jokers, open_to_jokers),
                tuple(size if wanted[at] and at in runs else 0 for at, size in enumerate(sizes)),
                tuple(s.fits_set and wanted[at] and may_be_set[at] for at, s in enumerate(shapes)),
                short,
            )


@cache
def _group_sizes_from(least: tuple[int, ...]) -> tuple[tuple[int, ...], ...]:
    return tuple(sizes for sizes in _GROUP_SIZES if all(map(ge, sizes, least)))
