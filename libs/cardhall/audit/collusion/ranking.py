"""Finds the pairs, and the groups around one receiver, with the most evidence."""

from collections.abc import Collection, Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from cardhall.audit.collusion import evidence
from cardhall.audit.collusion.counts import Counts
from cardhall.audit.collusion.evidence import Signal

GROUP_GIVERS_MIN = 3
#: Every winner has a group of losers, so one is listed only from this score on.
GROUP_SCORE_MIN = 4.0
#: A signal with less says nothing about who belongs to a group.
_TELLING_SCORE_MIN = 2.0


class Pair(NamedTuple):
    """The evidence that one player helped another."""

    giver: str
    receiver: str
    hands: int
    private_hands: int
    #: From the giver to the receiver.
    net_chips: int
    #: The sum of the signals' scores.
    score: float
    #: The highest score first.
    signals: Sequence[Signal]


class Group(NamedTuple):
    """The evidence that several players helped one, though each may have done it only once."""

    receiver: str
    #: The largest net flow first.
    members: Sequence[Pair]
    score: float
    #: Of all who were compared, whether members or not, but for the strongest pair.
    signals: Sequence[Signal]

    @property
    def net_chips(self) -> int:
        return sum(member.net_chips for member in self.members)


def top_pairs(counts: Counts, limit: int, including: Collection[str] = ()) -> list[Pair]:
    """Each pair once, in the direction with more evidence."""
    both_ways = (
        (_pair(counts, one, other), _pair(counts, other, one))
        for one, player in counts.players.items()
        for other in player.givers
        if one < other and set(including) <= {one, other}
    )
    return nlargest(limit, (max(pairs, key=_order) for pairs in both_ways), key=_order)


def top_groups(counts: Counts, limit: int, including: Collection[str] = ()) -> list[Group]:
    opponents = sum(len(player.givers) for player in counts.players.values())
    attached = sum(len(evidence.attached_to(counts, each)) for each in counts.players)
    best = (
        max(_groups(counts, each, attached / (opponents or 1)), key=_order, default=None)
        for each in counts.players
    )
    groups = (
        group
        for group in best
        if group and set(including) <= {group.receiver, *(each.giver for each in group.members)}
    )
    return nlargest(limit, groups, key=_order)


def _order(found: Pair | Group) -> tuple[float, int]:
    return found.score, found.net_chips


def _ranked(signals: Sequence[Signal]) -> tuple[float, list[Signal]]:
    return sum(each.score for each in signals), sorted(signals, key=lambda each: -each.score)


def _pair(counts: Counts, giver: str, receiver: str) -> Pair:
    pair, flow = counts.pair(giver, receiver), evidence.net_flow(counts, [giver], receiver)
    tables = evidence.shared_tables(counts, giver, receiver)
    ranked = _ranked([flow, tables, *evidence.favours(counts, [giver], receiver)])
    return Pair(giver, receiver, pair.hands, pair.private_hands, flow.observed, *ranked)


def _groups(counts: Counts, receiver: str, attached_share: float) -> Iterator[Group]:
    """Pools opponents that are chosen without regard to who won, since losers always add up."""
    pairs = [_pair(counts, giver, receiver) for giver in counts.players[receiver].givers]
    # Accounts that play little else: what they lose is evidence by itself.
    attached = [_pair(counts, giver, receiver) for giver in evidence.attached_to(counts, receiver)]
    if len(attached) >= GROUP_GIVERS_MIN:
        givers = _but_the_strongest(attached)
        flow = evidence.net_flow(counts, givers, receiver)
        many = evidence.attached_accounts(counts, receiver, attached_share)
        favours = evidence.favours(counts, givers, receiver)
        yield from _group(receiver, attached, [flow, many, *favours])
    # All opponents: a good player wins from them too, so only their favours count.
    if len(pairs) >= GROUP_GIVERS_MIN:
        signals = evidence.favours(counts, _but_the_strongest(pairs), receiver)
        telling = {each.name for each in signals if each.score >= _TELLING_SCORE_MIN}
        helpers = [
            pair
            for pair in pairs
            if any(each.name in telling and each.observed > each.expected for each in pair.signals)
        ]
        yield from _group(receiver, helpers, signals)


def _but_the_strongest(pairs: Sequence[Pair]) -> list[str]:
    """So that one pair cannot make a group of its bystanders."""
    return [pair.giver for pair in sorted(pairs, key=_order)[:-1]]


def _group(receiver: str, pairs: Sequence[Pair], signals: Sequence[Signal]) -> Iterator[Group]:
    members = sorted((pair for pair in pairs if pair.net_chips > 0), key=lambda p: -p.net_chips)
    group = Group(receiver, members, *_ranked(signals))
    if len(members) >= GROUP_GIVERS_MIN and group.score >= GROUP_SCORE_MIN:
        yield group
