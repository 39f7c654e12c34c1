"""The stored tables and seats, and each room's counts. A table is forgotten once it is empty."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from cardhall.api.common.v1.common_pb2 import Player
from cardhall.api.matchmaking.v1.lobby_pb2 import LobbyTable, Seat, Vacancy
from cardhall.api.table.v1.events_pb2 import TableInfo
from cardhall.games.interface import Seating
from cardhall.matchmaking.rooms.rooms import Room
from cardhall.matchmaking.tickets.pairing import Company, OpenTable, urgency
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Reader, Transaction


class Table(NamedTuple):
    id: str
    room_id: str
    edition: str
    info: bytes
    invitation_code: str
    private: int
    closed: int
    players_min: int
    players_max: int
    #: With those who are promised a chair.
    players: int
    seated: int
    company: int

    def check_admits(self, company: Company, room: Room) -> None:
        if self.closed or self.edition != room.edition:
            message = "That table takes no more players. Ask for a seat in its room."
            raise Refused(Reason.REASON_TABLE_CLOSED, message)
        if self.players >= self.players_max:
            raise Refused(Reason.REASON_TABLE_FULL, "That table is full. Choose another.")
        if not self.private and not company.mixes_with(Company(self.company)):
            message = (
                "A player at that table does not allow bots. Choose another."
                if company == Company.BOTS
                else "Bots play at that table. Allow bots, or choose another."
            )
            raise Refused(Reason.REASON_FORBIDDEN, message)


class Sitter(NamedTuple):
    seat_id: str
    player_id: str
    company: int
    rating: float | None = None


class Counts(NamedTuple):
    players: int = 0
    tables: int = 0
    waiting: int = 0


_TABLES = f"SELECT {', '.join(Table._fields)} FROM tables"


async def find_table(reader: Reader, table_id: str) -> Table | None:
    row = await reader.fetch_one(f"{_TABLES} WHERE id = $1", table_id)
    return Table(*row) if row else None


async def find_invitation(reader: Reader, code: str) -> Table | None:
    sql = f"{_TABLES} WHERE invitation_code = $1 AND invitation_code <> ''"
    row = await reader.fetch_one(sql, code)
    return Table(*row) if row else None


async def open_tables(reader: Reader, room: Room, limit: int) -> list[OpenTable]:
    """The public tables most in need of players, up to `limit` for each kind of company."""
    return [
        OpenTable(table_id, players, company, rating)
        for company in Company
        for table_id, players, rating in await reader.fetch(
            "SELECT id, players, rating FROM tables"
            " WHERE edition = $1 AND company = $2 AND urgency IS NOT NULL"
            " ORDER BY urgency, changed_ms, id LIMIT $3",
            room.edition,
            company,
            limit,
        )
    ]


async def seat_ids(reader: Reader, table_id: str) -> list[str]:
    """With the seats that are only promised."""
    rows = await reader.fetch("SELECT id FROM seats WHERE table_id = $1 ORDER BY id", table_id)
    return [seat_id for (seat_id,) in rows]


async def add_table(
    tx: Transaction, info: TableInfo, seating: Seating, edition: str, invitation_code: str = ""
) -> None:
    await tx.execute(
        "INSERT INTO tables (id, game, room_id, edition, info, invitation_code, private,"
        " players_min, players_max) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
        " ON CONFLICT (id) DO NOTHING",
        info.id,
        info.game,
        info.room_id,
        edition,
        info.SerializeToString(),
        invitation_code,
        int(info.private),
        seating.players_min,
        seating.players_max,
    )


async def close_table(tx: Transaction, table_id: str, now_ms: int) -> None:
    await tx.execute("UPDATE tables SET closed = 1 WHERE id = $1", table_id)
    await _sum_up(tx, table_id, now_ms)


async def promise_seats(
    tx: Transaction, table_id: str, sitters: Sequence[Sitter], now_ms: int
) -> None:
    await tx.execute_many(
        "INSERT INTO seats (id, player_id, company, rating, table_id, since_ms, taken)"
        " VALUES ($1, $2, $3, $4, $5, $6, 0)",
        [(*sitter, table_id, now_ms) for sitter in sitters],
    )
    await _sum_up(tx, table_id, now_ms)


async def take_seat(tx: Transaction, table_id: str, seat_id: str, now_ms: int) -> None:
    await tx.execute("UPDATE seats SET taken = 1, since_ms = $2 WHERE id = $1", seat_id, now_ms)
    await _sum_up(tx, table_id, now_ms)


async def free_seat(tx: Transaction, table_id: str, seat_id: str, now_ms: int) -> None:
    if await tx.execute("DELETE FROM seats WHERE id = $1", seat_id):
        await _sum_up(tx, table_id, now_ms)


async def _sum_up(tx: Transaction, table_id: str, now_ms: int) -> None:
    table = await find_table(tx, table_id)
    if table is None:
        return
    seats = await tx.fetch(
        "SELECT company, rating, taken FROM seats WHERE table_id = $1 ORDER BY id", table_id
    )
    seated = [seat for seat in seats if seat["taken"]]
    if len(seated) != table.seated:
        change = Counts(len(seated) - table.seated, bool(seated) - bool(table.seated))
        await count(tx, table.room_id, change)
    if not seats:
        await tx.execute("DELETE FROM tables WHERE id = $1", table_id)
        return
    company = max(seat["company"] for seat in seats)
    ratings = [seat["rating"] for seat in seats if seat["rating"] is not None]
    is_open = not table.private and not table.closed and len(seats) < table.players_max
    wants_bots = (
        is_open
        and len(seats) < table.players_min
        and company != Company.PEOPLE_ONLY
        and any(seat["company"] == Company.EITHER for seat in seated)
    )
    await tx.execute(
        "UPDATE tables SET changed_ms = $2, players = $3, seated = $4, company = $5, rating = $6,"
        " urgency = $7, wants_bots = $8 WHERE id = $1",
        table_id,
        now_ms,
        len(seats),
        len(seated),
        company,
        fmean(ratings) if ratings else None,
        urgency(len(seats), Seating(table.players_min, table.players_max)) if is_open else None,
        int(wants_bots),
    )


async def count(tx: Transaction, room_id: str, change: Counts) -> None:
    await tx.execute(
        "INSERT INTO room_counts AS c VALUES ($1, $2, $3, $4) ON CONFLICT (room_id) DO UPDATE"
        " SET players = c.players + $2, tables = c.tables + $3, waiting = c.waiting + $4",
        room_id,
        *change,
    )


async def room_counts(reader: Reader) -> defaultdict[str, Counts]:
    rows = await reader.fetch("SELECT room_id, players, tables, waiting FROM room_counts")
    return defaultdict(Counts, {room_id: Counts(*counts) for room_id, *counts in rows})


async def seats_of(reader: Reader, player_id: str) -> list[Seat]:
    rows = await reader.fetch(
        "SELECT table_id, game, room_id, invitation_code, since_ms"
        " FROM seats JOIN tables ON tables.id = table_id"
        " WHERE player_id = $1 AND taken = 1 ORDER BY game, table_id",
        player_id,
    )
    return [Seat(**dict(row)) for row in rows]


async def public_tables(reader: Reader, room_id: str, after: str, limit: int) -> list[LobbyTable]:
    rows = await reader.fetch(
        "SELECT t.id, game, free_chairs, player_id, company FROM ("
        " SELECT id, game, (players_max - players) * (1 - closed) AS free_chairs FROM tables"
        " WHERE private = 0 AND seated > 0 AND room_id = $1 AND id > $2 ORDER BY id LIMIT $3"
        ") AS t JOIN seats ON table_id = t.id WHERE taken = 1 ORDER BY t.id, since_ms, seats.id",
        room_id,
        after,
        limit,
    )
    tables: list[LobbyTable] = []
    for table_id, game, free_chairs, player_id, company in rows:
        if not tables or tables[-1].id != table_id:
            free = max(free_chairs, 0)
            tables.append(LobbyTable(id=table_id, game=game, room_id=room_id, free_chairs=free))
        tables[-1].players.append(Player(id=player_id, bot=company == Company.BOTS))
    return tables


async def vacancies(
    reader: Reader, editions: Sequence[str], now_ms: int, limit: int
) -> list[Vacancy]:
    rows = await reader.fetch(
        "SELECT id, game, room_id, players_min - players, changed_ms, edition FROM tables"
        " WHERE wants_bots = 1 ORDER BY changed_ms, id LIMIT $1",
        limit,
    )
    return [
        Vacancy(
            table_id=table_id,
            game=game,
            room_id=room_id,
            missing=missing,
            waited_ms=max(now_ms - changed_ms, 0),
        )
        for table_id, game, room_id, missing, changed_ms, edition in rows
        if edition in editions
    ]
