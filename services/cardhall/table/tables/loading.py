"""Loads a table by folding its log from the last snapshot."""

import asyncio
from collections.abc import AsyncIterator, Sequence

from cardhall.api.table.v1.log_pb2 import Snapshot
from cardhall.api.table.v1.play_pb2 import HAND_PHASE_SEALED
from cardhall.eventlog.chain import AppliedRecord, BrokenLog, fold, parse, table_before
from cardhall.eventlog.state import Table
from cardhall.runtime.db.bulk_reads import rows_among
from cardhall.runtime.db.database import Reader
from cardhall.table.storage.record_reader import RecordReader, is_intact
from cardhall.table.storage.stretches import NEWEST, newest_stretch, open_stretch
from cardhall.table.tables.live_table import LiveTable
from cardhall.table.tables.request_index import REQUESTS_REMEMBERED

_PAGE_RECORDS = 200
_SUMMARY = "SELECT sequence, restored_sequence, closed, damage FROM tables WHERE id = $1"
_TRACES = (
    "SELECT id FROM tables WHERE id",
    "SELECT table_id FROM stretches WHERE table_id",
    "SELECT log FROM archive_runs WHERE log",
)


async def known_tables(db: Reader, table_ids: Sequence[str]) -> dict[str, bool]:
    """Leaves out those of which there is no trace. Damage may leave only one."""
    known: dict[str, bool] = {}
    for select in _TRACES:  # the later ones have many rows for a table, so they get only the rest
        rest = [table_id for table_id in table_ids if table_id not in known]
        known |= {row[0]: True for row in await rows_among(db, select, rest)}
    return known


async def snapshot_before(db: Reader, table_id: str, step: int = NEWEST) -> Table | None:
    """The newest sound snapshot up to a step."""
    row = await db.fetch_one(
        "SELECT checksum, body FROM snapshots WHERE table_id = $1 AND step <= $2"
        " ORDER BY step DESC LIMIT 1",
        table_id,
        step,
    )
    if row is None or not is_intact(row["checksum"], row["body"]):
        return None
    try:
        return Table.from_snapshot(Snapshot.FromString(row["body"]))
    except (LookupError, ValueError):
        return None


async def replay(
    records: RecordReader, table_id: str, table: Table | None
) -> AsyncIterator[tuple[Table, AppliedRecord]]:
    """Folds the records after a snapshot, or all of them. Raises BrokenLog."""
    while True:
        first = table.sequence + 1 if table else 1
        rows = await records.stored(table_id, first, NEWEST, _PAGE_RECORDS)
        for row in rows:
            if not row.is_intact:
                raise BrokenLog(f"record {row.sequence} does not match its checksum")
            body = await records.body_of(table_id, row)
            table = table or _first_table(row.sequence, body)
            yield table, fold(table, body)
        if len(rows) < _PAGE_RECORDS:
            return
        await asyncio.sleep(0)  # other tables go on


async def load(records: RecordReader, live: LiveTable) -> str:
    """Fills in a known table or its damage, and returns the damage that was on record before."""
    db = records.db
    row = await db.fetch_one(_SUMMARY, live.id)
    known_sequence, restored_sequence, closed, known_damage = row or (0, 0, 0, "")
    live.restored = 0 < restored_sequence == known_sequence
    if closed and known_damage:
        live.damage, live.salvaged = known_damage, True
        return live.damage
    live.stretch = await newest_stretch(db, live.id)
    table = await snapshot_before(db, live.id)
    live.snapshot_sequence = table.sequence if table else 0
    known_sequence = max(known_sequence, live.stretch.first_sequence if live.stretch else 0)
    try:
        async for folded, applied in replay(records, live.id, table):
            table = folded
            live.note_departures(table, applied)
        if (table.sequence if table else 0) < max(
            known_sequence, live.snapshot_sequence + bool(table)
        ):
            raise BrokenLog("the end of the log is missing")
    except BrokenLog as broken:
        live.damage = str(broken)
        return str(known_damage)
    if table:
        live.stretch = open_stretch(table, live.stretch)
        if table.hand and table.hand.phase != HAND_PHASE_SEALED:
            live.cipher = await records.cipher(live.id, table.hand.first_sequence)
        await _load_requests_and_void_mark(records, live, table)
    live.state = table
    return str(known_damage)


async def _load_requests_and_void_mark(
    records: RecordReader, live: LiveTable, table: Table
) -> None:
    hand, first = table.live_hand, table.sequence - REQUESTS_REMEMBERED + 1
    first = min(first, hand.first_sequence) if hand else first
    await live.requests.load_recent(records, live.id, first, table.sequence)
    if hand:
        must_void = await records.db.fetch_value(
            "SELECT must_void FROM hands WHERE id = $1", hand.id
        )
        live.restored |= bool(must_void)


def _first_table(sequence: int, body: bytes) -> Table:
    if sequence != 1:
        raise BrokenLog("record 1 is missing")
    return table_before(parse(body))
