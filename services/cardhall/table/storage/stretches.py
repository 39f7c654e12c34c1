"""The stretch index, by which a table's records are found in the database.

An index by table and sequence would give each live table a last page of its own, and a commit would
write one such page for nearly every move. So a log is cut into short stretches, which are numbered
as they begin, and records are indexed by stretch. Those of all live tables then share a few pages.
"""

from typing import NamedTuple

from cardhall.eventlog.state import Table
from cardhall.runtime.db.database import Reader, Row
from cardhall.runtime.shards import SHARDS

#: Stored data depends on it.
STRETCH_RECORDS_MAX = 32
#: Beyond every sequence and step.
NEWEST = 2**62


class Stretch(NamedTuple):
    """A run of one table's records that share an entry in the index."""

    id: int
    first_sequence: int

    def has_room_for(self, sequence: int) -> bool:
        return sequence - self.first_sequence < STRETCH_RECORDS_MAX


class StretchIds:
    """Rising ids that end in their shard, so that no two processes choose the same."""

    def __init__(self) -> None:
        self._count = 0

    def next(self, shard: int) -> int:
        self._count += 1
        return self._count * SHARDS + shard

    async def skip_past_stored(self, db: Reader) -> None:
        """After taking shards, and before writing to them."""
        # Damage may have left either without the other.
        for query in ("SELECT max(id) FROM stretches", "SELECT max(stretch) FROM records"):
            highest = await db.fetch_value(query)
            self._count = max(self._count, (highest or 0) // SHARDS)


def open_stretch(table: Table, newest: Stretch | None) -> Stretch | None:
    """A stretch ends when its table is left empty, so that the archiver may delete it."""
    return newest if table.seatings else None


async def newest_stretch(db: Reader, table_id: str) -> Stretch | None:
    row = await db.fetch_one(
        "SELECT id, first_sequence FROM stretches WHERE table_id = $1"
        " ORDER BY first_sequence DESC LIMIT 1",
        table_id,
    )
    return Stretch(row[0], row[1]) if row else None


def select_records(
    columns: str, table_id: str = "$1", first: str = "$2", last: str = "$3", *, where: str = "TRUE"
) -> str:
    """A query for a table's records from one sequence to another, in order. All parts are SQL."""
    return (
        f"SELECT {columns} FROM stretches s CROSS JOIN records r"
        f" WHERE r.stretch = s.id AND r.sequence BETWEEN {first} AND {last} AND {where}"
        f" AND s.table_id = {table_id}"
        f" AND s.first_sequence > {first} - {STRETCH_RECORDS_MAX} AND s.first_sequence <= {last}"
        " ORDER BY s.first_sequence, r.sequence"
    )


async def read_page(
    db: Reader, columns: str, table_id: str, first: int, last: int, size: int
) -> list[Row]:
    """The first `size` records of a range: each one's sequence, and then the columns."""
    query = f"{select_records(f'sequence, {columns}')} LIMIT {size}"
    # PostgreSQL sorts the whole range before it applies the limit.
    end = min(last, first + size - 1)
    rows = list(await db.fetch(query, table_id, first, end))
    if len(rows) < size and end < last:  # the log's end, or a gap in it
        rows.extend(await db.fetch(query, table_id, rows[-1][0] + 1 if rows else first, last))
    return rows[:size]
