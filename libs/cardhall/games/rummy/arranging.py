"""Sorting a hand, and keeping its arrangement as cards come and go."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from cardhall.api.rummy.v1.rummy_pb2 import GROUP_KIND_INVALID, Cards
from cardhall.games.cards import JOKER, PACK, RANKS, SUITS, rank_of, suit_of
from cardhall.games.rummy.melds import MELD_SIZE_MIN, Groups, cards_in, kind_of
from cardhall.games.rummy.scoring import score

_SUIT_ORDER = {card: place for place, card in enumerate([*PACK, JOKER])}
_RANK_ORDER = {
    card: place for place, card in enumerate([*(r + s for r in RANKS for s in SUITS), JOKER])
}


def in_suit_order(cards: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(cards, key=_SUIT_ORDER.__getitem__))


def by_suit(cards: Iterable[str]) -> Groups:
    """A group for each suit, and one for the printed jokers."""
    return tuple(tuple(suit) for _, suit in groupby(in_suit_order(cards), suit_of))


def by_rank(cards: Iterable[str]) -> Groups:
    """From aces to printed jokers. A rank with enough cards for a set gets a group to itself."""
    in_order = sorted(cards, key=_RANK_ORDER.__getitem__)
    ranks = [tuple(rank) for _, rank in groupby(in_order, lambda c: c == JOKER or rank_of(c))]
    groups: list[tuple[str, ...]] = []
    for alone, neighbours in groupby(ranks, lambda rank: len(rank) >= MELD_SIZE_MIN):
        stretch = tuple(neighbours)
        groups += stretch if alone else [cards_in(stretch)]
    return tuple(groups)


def with_card(groups: Groups, card: str, wild: str) -> Groups:
    """A drawn card goes last, and never into a valid group, which it could spoil."""
    if kind_of(groups[-1], wild) == GROUP_KIND_INVALID:
        return (*groups[:-1], (*groups[-1], card))
    return (*groups, (card,))


def without_card(groups: Groups, card: str, wild: str) -> Groups:
    """Of several copies, the one goes whose loss costs least, and of equals the last."""
    options = [_taken_from(groups, at, card) for at, group in enumerate(groups) if card in group]
    if len(options) == 1:
        return options[0]

    def harm(rest: Groups) -> tuple[int, int]:
        scored = score(rest, wild)
        return scored.points, scored.kinds.count(GROUP_KIND_INVALID) - len(rest)

    return min(reversed(options), key=harm)


def without(cards: Sequence[str], card: str) -> tuple[str, ...]:
    """The cards less the last copy of one."""
    at = len(cards) - 1 - cards[::-1].index(card)
    return (*cards[:at], *cards[at + 1 :])


def same_cards(groups: Groups, cards: Iterable[str]) -> bool:
    return sorted(cards_in(groups)) == sorted(cards)


def groups_from(messages: Iterable[Cards]) -> Groups:
    return tuple(tuple(message.cards) for message in messages if message.cards)


def as_messages(groups: Groups) -> list[Cards]:
    return [Cards(cards=group) for group in groups]


def _taken_from(groups: Groups, at: int, card: str) -> Groups:
    rest = without(groups[at], card)
    return groups[:at] + ((rest,) if rest else ()) + groups[at + 1 :]
