"""Pairing: who joins which table of a room. Pure functions."""

import math
from collections.abc import Mapping, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from cardhall.games.interface import Seating

#: In OpenSkill's points, where a new player has 25.
_GAP_AT_FIRST, _GAP_AT_LAST = 2.0, 15.0


class BotPolicy(IntEnum):
    """Whether a player or a table is, allows or excludes bots.

    A table's policy is the highest of its players'. The numbers are stored.
    """

    #: People who allow bots, with none among them.
    ALLOWS_BOTS = 0
    BOTS = 1
    PEOPLE_ONLY = 2

    def mixes_with(self, other: "BotPolicy") -> bool:
        return self == other or BotPolicy.ALLOWS_BOTS in (self, other)


class Candidate(NamedTuple):
    """A queued ticket, as pairing sees it."""

    ticket_id: str
    bot_policy: BotPolicy = BotPolicy.ALLOWS_BOTS
    rating: float | None = None
    waited_ms: int = 0
    #: How long to wait for players of near rating. 0 takes the first free seat.
    rating_wait_ms: int = 0
    #: A table that has just turned this ticket down.
    avoided_table_id: str = ""
    #: The table at which the player has just dropped.
    dropped_table_id: str = ""

    @property
    def gap_max(self) -> float:
        """How far off the others' rating may be. It widens with waiting, at last to anyone."""
        if self.rating is None or self.waited_ms >= self.rating_wait_ms:
            return math.inf
        return _GAP_AT_FIRST + (_GAP_AT_LAST - _GAP_AT_FIRST) * self.waited_ms / self.rating_wait_ms

    def gap_to(self, rating: float | None) -> float:
        """An unknown rating suits everybody."""
        return 0 if rating is None or self.rating is None else abs(rating - self.rating)


class OpenTable(NamedTuple):
    """A public table with a free seat. Its rating is the mean of its players'."""

    id: str
    players: int
    bot_policy: BotPolicy = BotPolicy.ALLOWS_BOTS
    rating: float | None = None


class Assignment(NamedTuple):
    """The tickets that join one table."""

    #: Empty for a new table.
    table_id: str
    ticket_ids: list[str]


def urgency(players: int, seating: Seating) -> int:
    """A table's priority, lowest first: those nearest to their first deal, then the fullest."""
    if players < seating.players_min:
        return seating.players_min - players
    return seating.players_min + seating.players_max - players


@dataclass
class _PlannedTable:
    """An open or new table, with the tickets assigned to it so far."""

    id: str
    players: int = 0
    bot_policy: BotPolicy = BotPolicy.ALLOWS_BOTS
    rating: float | None = None
    joined: list[str] = field(default_factory=list)

    def seat(self, candidate: Candidate) -> None:
        self.joined.append(candidate.ticket_id)
        self.players += 1
        self.bot_policy = max(self.bot_policy, candidate.bot_policy)
        if candidate.rating is not None:
            mean = candidate.rating if self.rating is None else self.rating
            self.rating = mean + (candidate.rating - mean) / self.players


def pair(
    candidates: Sequence[Candidate], tables: Sequence[OpenTable], seating: Seating
) -> list[Assignment]:
    """Seats those who can be seated now, which includes all whose rating wait is over."""
    planned = [_PlannedTable(*table) for table in tables]
    # Those who will sit anywhere go first: the tables that they open give the others a choice.
    in_turn = sorted(
        candidates, key=lambda candidate: (candidate.rating_wait_ms > 0, -candidate.waited_ms)
    )
    unseated = {candidate.ticket_id: candidate for candidate in in_turn}
    for candidate in in_turn:
        if candidate.ticket_id not in unseated:
            continue
        group = [candidate]
        table = _best_table(candidate, planned, seating)
        if table is None:
            if candidate.rating_wait_ms:
                group = _nearest_group(candidate, list(unseated.values()), seating.players_min)
            if len(group) < seating.players_min and candidate.gap_max < math.inf:
                continue
            table = _PlannedTable("")
            planned.append(table)
        for member in group:
            table.seat(unseated.pop(member.ticket_id))
    return [Assignment(table.id, table.joined) for table in planned if table.joined]


def tables_to_break(
    tables: Sequence[OpenTable], seating: Seating, avoided: Mapping[str, AbstractSet[str]] = {}
) -> list[OpenTable]:
    """The short tables to break up, so that their players let another deal.

    The largest stays that nobody has to avoid. `avoided` has, by table, where its players dropped.
    """
    broken: list[OpenTable] = []
    short = [table for table in tables if table.players < seating.players_min]
    short.sort(key=lambda table: -table.players)
    for bot_policy in (BotPolicy.PEOPLE_ONLY, BotPolicy.BOTS):
        mixing = [table for table in short if bot_policy.mixes_with(table.bot_policy)]
        while sum(table.players for table in mixing) >= seating.players_min:
            group = [mixing.pop(0)]
            while sum(table.players for table in group) < seating.players_min:
                group.append(mixing.pop())
            shunned = {each for table in group for each in avoided.get(table.id, ())}
            kept = next((table for table in group if table.id not in shunned), None)
            broken += [table for table in group if table != kept]
            short = [table for table in short if table not in group]
    return broken


def _best_table(
    candidate: Candidate, tables: Sequence[_PlannedTable], seating: Seating
) -> _PlannedTable | None:
    gap_max = candidate.gap_max
    avoided = candidate.avoided_table_id, candidate.dropped_table_id
    return min(
        (
            table
            for table in tables
            if table.players < seating.players_max
            and table.bot_policy.mixes_with(candidate.bot_policy)
            and not (table.id and table.id in avoided)
            and candidate.gap_to(table.rating) <= gap_max
        ),
        key=lambda table: (
            candidate.gap_to(table.rating) if candidate.rating_wait_ms else 0,
            urgency(table.players, seating),
        ),
        default=None,
    )


def _nearest_group(candidate: Candidate, others: Sequence[Candidate], size: int) -> list[Candidate]:
    group, bot_policy, gap_max = [candidate], candidate.bot_policy, candidate.gap_max
    for other in sorted(others, key=lambda other: candidate.gap_to(other.rating)):
        if len(group) == size or candidate.gap_to(other.rating) > gap_max:
            break
        if other.ticket_id != candidate.ticket_id and bot_policy.mixes_with(other.bot_policy):
            group.append(other)
            bot_policy = max(bot_policy, other.bot_policy)
    return group
