"""Matchmaking's part of a player's data download and erasure."""

from cardhall.api.matchmaking.v1.lobby_pb2 import Departure
from cardhall.api.matchmaking.v1.tournament_pb2 import Entrant
from cardhall.matchmaking.seats.player_locator import PlayerLocator
from cardhall.runtime.db.database import Row
from cardhall.runtime.player_data import ExportedRecord, Section, paged_rows, record_of

_TICKETS = (
    "SELECT id, game, room_id, table_id, buy_in, rating, state, created_ms FROM tickets"
    " WHERE player_id = $1"
)


def _entry(row: Row) -> ExportedRecord:
    return {
        "tournament_id": row["tournament_id"],
        "step": row["step"],
        "time_ms": row["step_ms"],
        **record_of(Entrant.FromString(row["body"])),
    }


SECTIONS = [
    Section(
        "seats",
        ["seats"],
        paged_rows("SELECT id, table_id, since_ms FROM seats WHERE player_id = $1", {"id": str}),
    ),
    # Two sections, since each has a partial index of its own.
    Section(
        "waiting_tickets",
        ["tickets"],
        paged_rows(f"{_TICKETS} AND state = 'waiting'", {"game": str}),
    ),
    # `requests` has only idempotency keys: of these, and of offers, which the ledger shows.
    Section(
        "tickets",
        ["tickets", "requests"],
        paged_rows(f"{_TICKETS} AND state <> 'waiting'", {"created_ms": int, "id": str}),
    ),
    Section(
        "tournament_entries",
        ["entries"],
        paged_rows(
            "SELECT * FROM entries WHERE player_id = $1", {"tournament_id": str, "id": str}, _entry
        ),
    ),
    Section(
        "drops",
        ["drops"],
        paged_rows(
            "SELECT game, table_id, until_ms FROM drops WHERE player_id = $1", {"game": str}
        ),
    ),
    Section(
        "departures",
        ["departures"],
        paged_rows(
            "SELECT game, body FROM departures WHERE player_id = $1",
            {"game": str},
            lambda row: record_of(Departure.FromString(row["body"])),
        ),
    ),
]


async def has_left(locator: PlayerLocator, player_id: str) -> bool:
    """Holds an erasure up until exclusions have cancelled the tickets, and the seats timed out."""
    found = await locator.locate(player_id)
    return not (found.seats or found.tickets)
