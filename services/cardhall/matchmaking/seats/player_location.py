"""Where a player sits and waits."""

import asyncio
from contextlib import suppress

from cardhall.api.matchmaking.v1.lobby_pb2 import GetSeatsResponse, Seat
from cardhall.matchmaking.seats import seat_store
from cardhall.matchmaking.tickets import ticket_store
from cardhall.refusals import Refused
from cardhall.runtime.db.database import Database
from cardhall.runtime.events.fact_follower import FactFollower

_CATCH_UP_MAX_S = 1.0


class Whereabouts:
    def __init__(self, db: Database, follower: FactFollower) -> None:
        self._db = db
        self._follower = follower
        self._catching_up = asyncio.Lock()
        self._begun = self._finished = 0

    async def of(self, player_id: str) -> GetSeatsResponse:
        # Tickets first: one that is seated between the two reads shows twice, never not at all.
        waiting = await ticket_store.waiting_of(self._db, player_id)
        seats = await seat_store.seats_of(self._db, player_id)
        if seats and await self.catch_up():
            seats = await seat_store.seats_of(self._db, player_id)
        return GetSeatsResponse(
            seats=seats,
            tickets=[ticket.to_proto() for ticket in waiting if not seat_in(ticket.game, seats)],
        )

    async def catch_up(self) -> bool:
        """Takes the facts so far, since a player who has just left may be faster than the bus.

        Callers who come together share one call. False if the tables did not answer.
        """
        needed = self._begun + 1
        with suppress(Refused, TimeoutError):
            async with asyncio.timeout(_CATCH_UP_MAX_S), self._catching_up:
                if self._finished < needed:
                    self._begun += 1
                    await self._follower.catch_up()
                    self._finished = self._begun
        return self._finished >= needed


def seat_in(game: str, seats: list[Seat]) -> Seat | None:
    return next((seat for seat in seats if seat.game == game), None)
