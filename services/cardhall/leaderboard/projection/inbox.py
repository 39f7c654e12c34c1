"""Finished hands that have yet to be counted.

Taking a fact costs one insert, and the costly part is then done for many hands at once. Whatever
could be wrong with a hand must be found in `add`, where it parks only that hand's table.
"""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from cardhall.api.common.v1.common_pb2 import Ranking
from cardhall.api.table.v1.events_pb2 import SeatResult, Settled
from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.games.registry import find_game
from cardhall.leaderboard.boards.periods import Calendar
from cardhall.runtime.db.database import Transaction

#: No real hand comes near it, and sums of such figures stay far within 64 bits.
FIGURE_MAX = 10**15


class FinishedHand(NamedTuple):
    """A settled hand, with all that is needed to count it."""

    ended_ms: int
    id: str
    game: str
    ranking: Ranking.ValueType
    room_id: str
    private: bool
    day: date
    seats: Sequence[SeatResult]


async def add(tx: Transaction, facts: Sequence[Fact], calendar: Calendar) -> None:
    rows = [
        _row(fact, event.settled, calendar)
        for fact in facts
        for event in fact.events
        if event.HasField("settled") and not event.settled.voided
    ]
    await tx.execute_many("INSERT INTO inbox VALUES ($1, $2, $3, $4, $5, $6, $7, $8)", rows)


def _row(fact: Fact, settled: Settled, calendar: Calendar) -> tuple[object, ...]:
    table = fact.table
    game = find_game(table.game, table.rules_version)
    if fact.time_ms < 0:
        raise ValueError(f"hand {settled.hand_id} ended before 1970")
    if any(max(abs(seat.chips), abs(seat.score)) > FIGURE_MAX for seat in settled.seats):
        raise ValueError(f"hand {settled.hand_id} has a result beyond {FIGURE_MAX}")
    return (
        fact.time_ms,
        settled.hand_id,
        game.name,
        game.ranking,
        table.room_id,
        int(table.private),
        calendar.day_of(fact.time_ms).isoformat(),
        settled.SerializeToString(),
    )


async def take(tx: Transaction, count: int) -> list[FinishedHand]:
    """Removes and returns the earliest hands."""
    rows = await tx.fetch("SELECT * FROM inbox ORDER BY ended_ms, hand_id LIMIT $1", count)
    hands = [
        FinishedHand(
            ended_ms,
            hand_id,
            game,
            ranking,
            room_id,
            bool(private),
            date.fromisoformat(day),
            Settled.FromString(settled).seats,
        )
        for ended_ms, hand_id, game, ranking, room_id, private, day, settled in rows
    ]
    if hands:
        last = hands[-1]
        await tx.execute(
            "DELETE FROM inbox WHERE (ended_ms, hand_id) <= ($1, $2)", last.ended_ms, last.id
        )
    return hands
