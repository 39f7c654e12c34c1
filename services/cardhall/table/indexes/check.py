"""Compares `hands` and `hand_players` with the records that they index."""

from cardhall.api.table.v1.history_pb2 import LogPart
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.audit.formats.hand_json import record_or_blank
from cardhall.runtime.db.database import Reader

_HAS_PLAYER = "SELECT 1 FROM hand_players WHERE player_id = $1 AND ended_ms = $2 AND hand_id = $3"


def indexed_columns(record: Record) -> tuple[str, dict[str, object]] | None:
    """For a hand's opening or its seal: the hand's id, and what the record puts in `hands`."""
    first = record.events[0] if record.events else None
    if first and first.HasField("hand_opened"):
        opened = first.hand_opened
        return opened.hand_id, {
            "table_id": record.table_id,
            "number": opened.number,
            "game": opened.table.game,
            "first_sequence": record.sequence,
            "opened_ms": record.time_ms,
        }
    if first and first.HasField("sealed"):
        return first.sealed.hand_id, {"last_sequence": record.sequence, "ended_ms": record.time_ms}
    return None


async def add_index_faults(db: Reader, part: LogPart) -> None:
    """Every hand that begins in the part must be sealed in what `db` sees."""
    for record in map(record_or_blank, part.records):
        if found := indexed_columns(record):
            hand_id, columns = found
            for problem in await _faults(db, record, hand_id, columns):
                part.index_faults.add(hand_id=hand_id, problem=problem)
    if part.HasField("end") and not await db.fetch(
        "SELECT 1 FROM tables WHERE id = $1", part.table_id
    ):
        part.index_faults.add(problem="tables lacks the table")


async def _faults(
    db: Reader, record: Record, hand_id: str, columns: dict[str, object]
) -> list[str]:
    seats = record.events[0].hand_opened.seats
    row = await db.fetch_one("SELECT * FROM hands WHERE id = $1", hand_id)
    if row is None:
        return ["hands lacks the hand"] if seats else []
    faults = [
        f"hands.{name} is {row[name]!r:.80}, not {value!r:.80}"
        for name, value in columns.items()
        if row[name] != value
    ]
    for seat in seats:
        if not await db.fetch(_HAS_PLAYER, seat.player.id, row["ended_ms"], hand_id):
            faults.append(f"hand_players lacks {seat.player.id} at the hand's ended_ms")
    return faults
