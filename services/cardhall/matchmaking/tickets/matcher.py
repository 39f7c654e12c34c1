"""The job that finds a chair for each ticket in the queue."""

from collections.abc import Sequence

from cardhall.api.table.v1.events_pb2 import TableInfo
from cardhall.matchmaking.commits import Commits
from cardhall.matchmaking.offers import offer_store
from cardhall.matchmaking.rooms.rooms import Room, Rooms
from cardhall.matchmaking.seats import seat_store
from cardhall.matchmaking.tickets import ticket_store
from cardhall.matchmaking.tickets.invitations import new_code
from cardhall.matchmaking.tickets.pairing import Company, Seeker, pair
from cardhall.matchmaking.tickets.ticket_store import Ticket
from cardhall.matchmaking.transitions import Transitions
from cardhall.refusals import Reason, Refused
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Transaction

#: A round looks at this many tickets and open tables, however many there are.
_ROUND_MAX = 200
#: Leaves the rest of the offers in flight to players who already sit.
_BUY_INS_IN_FLIGHT_MAX = offer_store.IN_FLIGHT_MAX // 4
_BUSY_S, _WAITING_S, _IDLE_S = 0.05, 0.25, 1.0


class Matcher:
    def __init__(
        self, env: Env, rooms: Rooms, commits: Commits, steps: Transitions, patience_ms: int
    ) -> None:
        self._db = env.db
        self._world = env.world
        self._rooms = rooms
        self._commits = commits
        self._steps = steps
        self._patience_ms = patience_ms

    async def run(self) -> None:
        while True:
            rest_s = _IDLE_S
            if await ticket_store.overdue(self._db, self._world.now_ms(), 1):
                await self._commits.make(self._expire)
            if await ticket_store.queued(self._db, 1):
                rest_s = await self._commits.make(self._round)
            await self._steps.queued.wait(rest_s)

    async def _expire(self, tx: Transaction) -> None:
        for ticket in await ticket_store.overdue(tx, self._world.now_ms(), _ROUND_MAX):
            await self._steps.withdraw(tx, ticket, "expired")

    async def _round(self, tx: Transaction) -> float:
        """Returns how long to rest."""
        now_ms = self._world.now_ms()
        if await offer_store.paused(tx, now_ms):
            return _WAITING_S
        limit = min(
            _ROUND_MAX, max(_BUY_INS_IN_FLIGHT_MAX - await offer_store.count_in_flight(tx), 0)
        )
        queue = await ticket_store.queued(tx, limit)
        by_room: dict[str, list[Ticket]] = {}
        for ticket in queue:
            if ticket.expires_ms <= now_ms:
                await self._steps.withdraw(tx, ticket, "expired")
                continue
            try:
                room = self._rooms.find(ticket.room_id)
                table = await self._own_choice(tx, ticket, room)
            except Refused as refused:
                if refused.uncertain:
                    raise
                await self._steps.fail(tx, ticket, refused)
                continue
            if table:
                await self._steps.place(tx, [ticket], table)
            else:
                by_room.setdefault(room.id, []).append(ticket)
        for room_id, seekers in by_room.items():
            await self._fill(tx, self._rooms.find(room_id), seekers, now_ms)
        return _BUSY_S if len(queue) == limit else _WAITING_S

    async def _own_choice(self, tx: Transaction, ticket: Ticket, room: Room) -> TableInfo | None:
        """The table of a ticket that leaves no choice."""
        if ticket.wish == "private":
            return await self._new_table(tx, room, private=True)
        if ticket.wish != "table":
            return None
        table = await seat_store.find_table(tx, ticket.table_id)
        if table is None:
            raise Refused(Reason.REASON_NOT_FOUND, "Everyone has left that table. Choose another.")
        table.check_admits(Company(ticket.company), room)
        return TableInfo.FromString(table.info)

    async def _fill(
        self, tx: Transaction, room: Room, queue: Sequence[Ticket], now_ms: int
    ) -> None:
        # A quick match wants tables to choose from. Others need one each, and one to avoid.
        choosy = self._patience_ms and any(ticket.wish == "quick" for ticket in queue)
        tables = await seat_store.open_tables(tx, room, _ROUND_MAX if choosy else len(queue) + 1)
        by_id = {ticket.id: ticket for ticket in queue}
        seekers = [self._seeker(ticket, now_ms) for ticket in queue]
        for table_id, ticket_ids in pair(seekers, tables, room.seating):
            table = (
                room.table_info(table_id, private=False)
                if table_id
                else await self._new_table(tx, room, private=False)
            )
            await self._steps.place(tx, [by_id[ticket_id] for ticket_id in ticket_ids], table)

    def _seeker(self, ticket: Ticket, now_ms: int) -> Seeker:
        return Seeker(
            ticket.id,
            Company(ticket.company),
            ticket.rating,
            # A clock that has jumped back must not start the wait again.
            waited_ms=abs(now_ms - ticket.created_ms),
            patience_ms=self._patience_ms if ticket.wish == "quick" else 0,
            avoids=ticket.table_id,
        )

    async def _new_table(self, tx: Transaction, room: Room, *, private: bool) -> TableInfo:
        info = room.table_info(self._world.new_id("t"), private=private)
        # In the rare case of a code in use, the index refuses it and the round is run again.
        code = new_code(self._world) if private else ""
        await seat_store.add_table(tx, info, room.seating, room.edition, code)
        return info
