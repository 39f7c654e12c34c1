"""Who joins which table in one room."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from cardhall.games.interface import Seating

#: In OpenSkill's points, where a new player has 25.
_GAP_AT_FIRST, _GAP_AT_LAST = 2.0, 15.0


class Company(IntEnum):
    """What a player is, or a table has become, as to bots. The numbers are stored."""

    #: People who allow bots, with none among them.
    EITHER = 0
    BOTS = 1
    PEOPLE_ONLY = 2

    def mixes_with(self, other: "Company") -> bool:
        return self == other or Company.EITHER in (self, other)


class Seeker(NamedTuple):
    ticket_id: str
    company: Company = Company.EITHER
    rating: float | None = None
    waited_ms: int = 0
    #: How long to hold out for near ratings. 0 takes the first chair there is.
    patience_ms: int = 0
    #: A table that has just turned this ticket down.
    avoids: str = ""

    @property
    def gap_max(self) -> float:
        """How far off the others' rating may be. It widens with waiting, at last to anyone."""
        if self.rating is None or self.waited_ms >= self.patience_ms:
            return math.inf
        return _GAP_AT_FIRST + (_GAP_AT_LAST - _GAP_AT_FIRST) * self.waited_ms / self.patience_ms

    def gap_to(self, rating: float | None) -> float:
        """An unknown rating suits everybody."""
        return 0 if rating is None or self.rating is None else abs(rating - self.rating)


class OpenTable(NamedTuple):
    id: str
    players: int
    company: Company = Company.EITHER
    rating: float | None = None


class Party(NamedTuple):
    #: Empty for a new table.
    table_id: str
    ticket_ids: list[str]


def urgency(players: int, seating: Seating) -> int:
    """Lowest first: the tables nearest to a deal that cannot deal yet, then the fullest."""
    if players < seating.players_min:
        return seating.players_min - players
    return seating.players_min + seating.players_max - players


@dataclass(eq=False)
class _Forming:
    id: str
    players: int = 0
    company: Company = Company.EITHER
    rating: float | None = None
    joined: list[str] = field(default_factory=list)

    def seat(self, seeker: Seeker) -> None:
        self.joined.append(seeker.ticket_id)
        self.players += 1
        self.company = max(self.company, seeker.company)
        if seeker.rating is not None:
            mean = seeker.rating if self.rating is None else self.rating
            self.rating = mean + (seeker.rating - mean) / self.players


def pair(seekers: Sequence[Seeker], tables: Sequence[OpenTable], seating: Seating) -> list[Party]:
    """Seats those who can be seated now. Whoever is out of patience always is."""
    forming = [_Forming(*table) for table in tables]
    with_room = [table for table in forming if table.players < seating.players_max]
    # Those who will sit anywhere go first: the tables that they open give the others a choice.
    in_turn = sorted(seekers, key=lambda seeker: (seeker.patience_ms > 0, -seeker.waited_ms))
    unseated = {seeker.ticket_id: seeker for seeker in in_turn}
    for seeker in in_turn:
        if seeker.ticket_id not in unseated:
            continue
        party = [seeker]
        table = _best_table(seeker, with_room, seating)
        if table is None:
            if seeker.patience_ms:
                party = _nearest_party(seeker, list(unseated.values()), seating.players_min)
            if len(party) < seating.players_min and seeker.gap_max < math.inf:
                continue
            table = _Forming("")
            forming.append(table)
            with_room.append(table)
        for member in party:
            table.seat(unseated.pop(member.ticket_id))
        if table.players == seating.players_max:
            with_room.remove(table)
    return [Party(table.id, table.joined) for table in forming if table.joined]


def tables_to_break(tables: Sequence[OpenTable], seating: Seating) -> list[OpenTable]:
    """The short tables whose players would give a deal to another, which is at least as large."""
    broken: list[OpenTable] = []
    short = [table for table in tables if table.players < seating.players_min]
    short.sort(key=lambda table: -table.players)
    for company in (Company.PEOPLE_ONLY, Company.BOTS):
        mixing = [table for table in short if company.mixes_with(table.company)]
        while sum(table.players for table in mixing) >= seating.players_min:
            group = [mixing.pop(0)]
            while sum(table.players for table in group) < seating.players_min:
                group.append(mixing.pop())
            broken += group[1:]
            short = [table for table in short if table not in group]
    return broken


def _best_table(seeker: Seeker, tables: Sequence[_Forming], seating: Seating) -> _Forming | None:
    gap_max = seeker.gap_max
    return min(
        (
            table
            for table in tables
            if table.company.mixes_with(seeker.company)
            and not (table.id and table.id == seeker.avoids)
            and seeker.gap_to(table.rating) <= gap_max
        ),
        key=lambda table: (
            seeker.gap_to(table.rating) if seeker.patience_ms else 0,
            urgency(table.players, seating),
        ),
        default=None,
    )


def _nearest_party(seeker: Seeker, others: Sequence[Seeker], size: int) -> list[Seeker]:
    party, company, gap_max = [seeker], seeker.company, seeker.gap_max
    for other in sorted(others, key=lambda other: seeker.gap_to(other.rating)):
        if len(party) == size or seeker.gap_to(other.rating) > gap_max:
            break
        if other is not seeker and company.mixes_with(other.company):
            party.append(other)
            company = max(company, other.company)
    return party
