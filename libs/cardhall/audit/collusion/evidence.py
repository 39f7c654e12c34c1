"""Compares what some players did for one receiver with what they and others do elsewhere."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cardhall.audit.collusion import tails
from cardhall.audit.collusion.counts import EXAMPLES_MAX, Counts, Example, Kind, Rate

NET_FLOW = "net_flow"
SHARED_TABLES = "shared_tables"
ATTACHED_ACCOUNTS = "attached_accounts"

#: Friends share tables too, and so do those who keep the same hours or stakes.
SHARED_TABLES_SCORE_MAX = 2.0
#: A player's own rate counts as much as everybody's once they have had this many chances.
_EVERYBODY_WEIGHT = 30
#: However much is known of a player, opponents differ, so no rate is surer than this.
_WEIGHT_MAX = 300
#: The largest share of the chips that pass between players which skill is taken to explain.
_SKILL_SHARE_MAX = 0.5
#: Over this many hands, half of a result is taken for skill.
_SKILL_HANDS = 50


class Signal(NamedTuple):
    """One sign of collusion: what was seen, beside what honest play would give."""

    name: str
    #: Empty for a signal that all games have.
    game: str
    #: Chips for the net flow, and otherwise a count.
    observed: int
    expected: float
    #: The chips that passed either way, the meetings or opponents in all, or a favour's chances.
    out_of: int
    #: About -log10 of the chance of this much or more.
    score: float
    #: The most telling first.
    hand_ids: tuple[str, ...]


def net_flow(counts: Counts, givers: Sequence[str], receiver: str) -> Signal:
    """Expects the better player to win, going by how both sides do against others."""
    given = [counts.pair(giver, receiver) for giver in givers]
    returned = [counts.pair(receiver, giver) for giver in givers]
    out, back = sum(pair.chips for pair in given), sum(pair.chips for pair in returned)
    taker, losers = counts.players[receiver], [counts.players[giver] for giver in givers]
    won, lost = sum(each.chips_won for each in losers), sum(each.chips_lost for each in losers)
    shared = sum(pair.hands for pair in given)
    elsewhere = sum(each.hands for each in losers) - shared
    skill = _edge(taker.chips_won - out, taker.chips_lost - back, taker.hands - shared)
    skill -= _edge(won - back, lost - out, elsewhere)
    expected = (out + back) * min(max(skill, 0), _SKILL_SHARE_MAX)
    squares = sum(pair.chips_squared if len(givers) == 1 else pair.chips_by_pot for pair in given)
    squares += sum(pair.chips_squared for pair in returned)
    score = tails.sum_score(out - back - expected, squares)
    hand_ids = _most_telling(pair.examples for pair in given)
    return Signal(NET_FLOW, "", out - back, expected, out + back, score, hand_ids)


def _edge(won: int, lost: int, hands: int) -> float:
    """From -1 to 1, and nearer 0 over few hands, which are mostly luck."""
    if hands <= 0 or won + lost == 0:
        return 0.0
    return (won - lost) / (won + lost) * hands / (hands + _SKILL_HANDS)


def shared_tables(counts: Counts, giver: str, receiver: str) -> Signal:
    """Expects each to meet the other as often as anybody does."""
    pair = counts.pair(giver, receiver)
    own, other = counts.players[giver].tables, counts.players[receiver].tables
    expected = own * other / (counts.tables - (own + other) / 2) if own and other else 0.0
    # Only pairs that met are compared, so the first meeting is no surprise.
    score = min(tails.count_score(pair.tables - 1, expected), SHARED_TABLES_SCORE_MAX)
    return Signal(SHARED_TABLES, "", pair.tables, expected, own, score, pair.first_hand_ids)


def attached_to(counts: Counts, receiver: str) -> list[str]:
    """The opponents who played half or more of their hands with the receiver."""
    givers = counts.players[receiver].givers
    return [each for each, pair in givers.items() if 2 * pair.hands >= counts.players[each].hands]


def attached_accounts(counts: Counts, receiver: str, usual_share: float) -> Signal:
    """Expects as large a share of the receiver's opponents to be attached as of anybody's."""
    attached, opponents = attached_to(counts, receiver), len(counts.players[receiver].givers)
    expected = opponents * usual_share
    score = min(tails.count_score(len(attached), expected), SHARED_TABLES_SCORE_MAX)
    hand_ids = _most_telling(counts.pair(giver, receiver).examples for giver in attached)
    return Signal(ATTACHED_ACCOUNTS, "", len(attached), expected, opponents, score, hand_ids)


def favours(counts: Counts, givers: Sequence[str], receiver: str) -> list[Signal]:
    """Expects each giver to treat the receiver as they treat others, weak players included."""
    kinds = sorted({kind for giver in givers for kind in counts.pair(giver, receiver).favours})
    signals = (_favour(counts, givers, receiver, kind) for kind in kinds)
    return [signal for signal in signals if signal.out_of]


def _favour(counts: Counts, givers: Sequence[str], receiver: str, kind: Kind) -> Signal:
    rates: dict[str, Rate] = {
        giver: rate for giver in givers if (rate := counts.pair(giver, receiver).favours.get(kind))
    }
    chances = sum(rate.chances for rate in rates.values())
    times = sum(rate.times for rate in rates.values())
    everybody = counts.favours[kind]
    known = everybody.chances - chances + 2
    usual = (everybody.times - times + 1) / known
    prior = min(known, _EVERYBODY_WEIGHT)
    expected = weight = 0.0
    for giver, rate in rates.items():
        own = counts.players[giver].favours[kind]
        elsewhere = own.chances - rate.chances + prior
        expected += rate.chances * (own.times - rate.times + usual * prior) / elsewhere
        weight += elsewhere
    weight = min(weight, known + weight - prior * len(rates), _WEIGHT_MAX)
    score = tails.rate_score(times, chances, expected / chances, weight) if times else 0.0
    hand_ids = _most_telling(rate.examples for rate in rates.values())
    game, name = kind
    return Signal(name, game, times, expected, chances, score, hand_ids)


def _most_telling(examples: Iterable[Sequence[Example]]) -> tuple[str, ...]:
    ranked = sorted((each for some in examples for each in some), reverse=True)
    return tuple(dict.fromkeys(each.hand_id for each in ranked))[:EXAMPLES_MAX]
