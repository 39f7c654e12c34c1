"""The rules again, by brute force. It shares no code and no shortcut with the game."""

from functools import cache
from itertools import combinations
from random import Random

RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
DECK = [rank + suit for rank in RANKS for suit in "SHCD"] * 2 + ["JK"] * 4
LADDER = [*RANKS, "A"]
RUNS = {
    size: [
        {rank + suit for rank in LADDER[start : start + size]}
        for suit in "SHCD"
        for start in range(len(LADDER) - size + 1)
    ]
    for size in range(3, 14)
}


def naturals(cards, wild):
    return tuple(card for card in cards if card != "JK" and card[:-1] != wild)


def value(cards, wild):
    ranks = [card[:-1] for card in naturals(cards, wild)]
    return sum(int(rank) if rank.isdigit() else 10 for rank in ranks)


@cache
def in_a_run(cards, size):
    distinct = set(cards)
    return len(distinct) == len(cards) and any(distinct <= run for run in RUNS.get(size, []))


def in_a_set(cards):
    return len(set(cards)) == len(cards) and len({card[:-1] for card in cards}) <= 1


def kind(group, wild):
    if in_a_run(group, len(group)):
        return "pure"
    if in_a_run(naturals(group, wild), len(group)):
        return "sequence"
    return "set" if len(group) >= 3 and in_a_set(naturals(group, wild)) else "invalid"


@cache
def splits(cards, wild):
    """Every part that holds the first card and is of one suit or one rank, with what it leaves."""
    first, others = cards[0], cards[1:]
    found = set()
    for trait in (lambda card: card[-1], lambda card: card[:-1]):
        alike = [c for c in others if not naturals([c], wild) or trait(c) == trait(first)]
        for size in range(len(alike) + 1):
            for partners in set(combinations(alike, size)):
                rest = list(others)
                for card in partners:
                    rest.remove(card)
                found.add(((first, *partners), tuple(rest)))
    return found


def jokers_last(cards, wild):
    """So that the first card of a part tells its suit and rank, unless all are jokers."""
    return tuple(sorted(cards, key=lambda card: (not naturals([card], wild), card)))


def best(cards, wild):
    """The lowest points before the cap, and whether the hand wins."""

    @cache
    def outcomes(rest):
        """Of each partition: the best pure run's value or -1, the sequences, the loose points."""
        if not rest:
            return {(-1, 0, 0)}
        found = {
            (pure, runs, loose + value(rest[:1], wild)) for pure, runs, loose in outcomes(rest[1:])
        }
        for group, others in splits(rest, wild):
            if (made := kind(group, wild)) != "invalid":
                saved = value(group, wild) if made == "pure" else -1
                for pure, runs, loose in outcomes(others):
                    found.add((max(pure, saved), min(2, runs + (made != "set")), loose))
        return found

    total = value(cards, wild)
    ways = outcomes(jokers_last(cards, wild))
    points = min(
        total if pure < 0 else loose if runs == 2 else total - pure for pure, runs, loose in ways
    )
    splits.cache_clear()
    return points, any(pure >= 0 and runs == 2 and loose == 0 for pure, runs, loose in ways)


def distance(cards, wild):
    """The fewest cards to throw away so that the rest lie in a win, with groups of any size."""

    def shortest_run(part, size_min):
        return next((n for n in range(max(3, size_min), 14) if in_a_run(part, n)), 99)

    @cache
    def fits(rest, throws, room, needs_pure, needs_second):
        if room < 3 * (needs_pure + needs_second):
            return False
        if not rest or (throws and fits(rest[1:], throws - 1, room, needs_pure, needs_second)):
            return True
        for part, others in splits(rest, wild):
            plain, size = naturals(part, wild), len(part)
            as_group = max(3, size) if in_a_set(plain) else 99
            if (
                fits(others, throws, room - shortest_run(plain, size), needs_pure, False)
                or fits(others, throws, room - as_group, needs_pure, needs_second)
                or fits(others, throws, room - shortest_run(part, size), False, needs_second)
            ):
                return True
        return False

    hand = jokers_last(cards, wild)
    fewest = next(throws for throws in range(14) if fits(hand, throws, 13, True, True))
    splits.cache_clear()
    return fewest


def deals(count, size, seed):
    """Fair deals, and deals from part of the deck, which are rich in melds, twins and jokers."""
    random = Random(seed)
    for number in range(count):
        wild, deck = random.choice(RANKS), DECK
        if number % 3:
            start, suits = random.randrange(13), random.sample("SHCD", random.randint(2, 4))
            ranks = (RANKS * 2)[start : start + 16 // len(suits) + 2]
            deck = [card for card in DECK if card[:-1] in ranks and card[-1] in suits]
            deck += ["JK"] * random.randint(0, 3)
        yield tuple(random.sample(deck, size)), wild
