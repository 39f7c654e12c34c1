"""Sorting a hand, and keeping its arrangement as cards come and go."""

from collections.abc import Iterable, Sequence
from functools import partial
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
        adjacent = tuple(neighbours)
        groups += adjacent if alone else [cards_in(adjacent)]
    return tuple(groups)


def with_card(groups: Groups, card: str, wild: str) -> Groups:
    """A drawn card goes last, and never into a valid group, which it could spoil."""
    last = groups[-1]
    if kind_of(last, wild) == GROUP_KIND_INVALID:
        return (*groups[:-1], (*last, card))
    return (*groups, (card,))


def without_card(groups: Groups, card: str, wild: str) -> Groups:
    """Of several copies, the one goes whose loss costs least, and of equals the last."""
    options = []
    for at, group in enumerate(groups):
        if card in group:
            option = list(groups)
            if len(group) > 1:
                option[at] = without(group, card)
            else:
                del option[at]
            options.append(tuple(option))
    if len(options) == 1:
        return options[0]
    return min(reversed(options), key=partial(_disorder, wild))


def _disorder(wild: str, groups: Groups) -> tuple[int, int]:
    """Less is better: fewer points, and then more valid groups."""
    kinds, _, counts = score(groups, wild)
    return sum(counts), kinds.count(GROUP_KIND_INVALID) - len(groups)


def without(cards: Sequence[str], card: str) -> tuple[str, ...]:
    """The cards less the last copy of one."""
    rest = list(cards)
    rest.reverse()
    rest.remove(card)
    rest.reverse()
    return tuple(rest)


def same_cards(groups: Groups, cards: Iterable[str]) -> bool:
    return sorted(cards_in(groups)) == sorted(cards)


def groups_from(messages: Iterable[Cards]) -> Groups:
    return tuple(tuple(message.cards) for message in messages if message.cards)


def as_messages(groups: Groups) -> list[Cards]:
    return [Cards(cards=group) for group in groups]
