"""Whole logs and facts, for auditors. No record of an unsealed hand is ever read here."""

import asyncio

from google.protobuf.message import DecodeError

from cardhall.api.table.v1 import history_pb2 as pb
from cardhall.api.table.v1.events_pb2 import TableInfo
from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.audit.formats.hand_json import record_or_blank
from cardhall.refusals import Reason, Refused, quoted
from cardhall.runtime.db.database import Reader
from cardhall.runtime.rpc.paging import PAGE_SIZE_MAX, page_key, page_token
from cardhall.runtime.shards import SHARDS
from cardhall.table.archive.catalogue import has_archive
from cardhall.table.archive.reader import Archive
from cardhall.table.indexes.check import add_index_faults
from cardhall.table.storage.fact_reader import FactReader
from cardhall.table.storage.record_reader import KEY_LOST, UNREADABLE, RecordReader
from cardhall.table.storage.stretches import NEWEST

PAGE_BYTES = 1 << 20
_PAGE_TABLES = 200
_READ_RECORDS = 500

# A table shows up as long as its log or any index still knows of it.
_NEXT_TABLE = (
    "SELECT min(id) FROM (SELECT min(table_id) AS id FROM stretches WHERE table_id {0} $1"
    " UNION ALL SELECT min(id) FROM tables WHERE id {0} $1"
    " UNION ALL SELECT min(table_id) FROM hands WHERE table_id {0} $1{1}) AS firsts"
)
_OR_ARCHIVED = (
    " UNION ALL SELECT min(log) FROM archive_runs WHERE log {0} $1 AND log NOT LIKE '%/%'"
)


async def page_of(
    snapshot: Reader, archive: Archive, request: pb.ReadLogsRequest
) -> pb.ReadLogsResponse:
    """All reads must see the same moment, or a hand could open between two of them."""
    start, after = page_key(request.page_token, str, int) or (request.table_id, 0)
    archived = _OR_ARCHIVED if await has_archive(snapshot) else ""
    first_table, next_table = (_NEXT_TABLE.format(op, archived.format(op)) for op in (">=", ">"))
    table_id = await snapshot.fetch_value(first_table, request.table_id or start)
    if request.table_id not in ("", table_id):
        message = f"There is no table {quoted(request.table_id)}. Check the id."
        raise Refused(Reason.REASON_NOT_FOUND, message)
    response, room = pb.ReadLogsResponse(), PAGE_BYTES
    if request.check_indexes and not (request.table_id or request.page_token):
        response.seats_indexed = await snapshot.fetch_value("SELECT count(*) FROM hand_players")
    while table_id is not None:
        if room <= 0 or len(response.parts) == _PAGE_TABLES:
            response.next_page_token = page_token(table_id, after)
            break
        part = response.parts.add(table_id=table_id)
        after, room = await _fill(RecordReader(snapshot, archive), part, after, room)
        if request.check_indexes:
            await add_index_faults(snapshot, part)
        if part.HasField("end"):
            if request.table_id:
                break
            table_id, after = await snapshot.fetch_value(next_table, table_id), 0
    return response


async def _fill(records: RecordReader, part: pb.LogPart, after: int, room: int) -> tuple[int, int]:
    """Returns the last record read, and the bytes that the page still has room for."""
    snapshot = records.db
    unsealed = await snapshot.fetch_one(
        "SELECT id, first_sequence FROM (SELECT * FROM hands WHERE table_id = $1"
        " ORDER BY number DESC LIMIT 1) AS newest WHERE last_sequence = 0",
        part.table_id,
    )
    limit = unsealed["first_sequence"] - 1 if unsealed else NEWEST
    if unsealed and (sealed_to := await _sealed_after(records, part.table_id, limit)):
        unsealed, limit = None, sealed_to
    while room > 0:
        await asyncio.sleep(0)  # live tables go on
        first = min(max(after, 0), NEWEST) + 1
        rows = await records.page(part.table_id, first, limit, _READ_RECORDS)
        bodies = [body for _, body in rows]
        part.records.extend(bodies)
        room -= sum(map(len, bodies)) + len(bodies)
        if len(rows) < _READ_RECORDS:
            await _describe_end(snapshot, part)
            if unsealed:
                part.end.unsealed_hand_id, part.end.sequence = unsealed["id"], limit
                if part.end.closed and part.end.damage == KEY_LOST:
                    part.end.damage, part.end.key_lost = "", True
            break
        after = rows[-1][0]
    return after, room


async def _sealed_after(records: RecordReader, table_id: str, sequence: int) -> int:
    """The last record that may be shown if a seal follows, whatever the index says. Otherwise 0."""
    shown_to, between_hands = 0, False
    while rows := await records.page(table_id, sequence + 1, NEWEST, _READ_RECORDS):
        for sequence, body in rows:
            act = record_or_blank(body).act
            if body == UNREADABLE or act.HasField("open_hand"):
                between_hands = False
            elif between_hands or act.HasField("seal_hand"):
                shown_to, between_hands = sequence, True
    return shown_to


async def _describe_end(snapshot: Reader, part: pb.LogPart) -> None:
    sealed, last_seal = (
        await snapshot.fetch(
            "SELECT count(*), max(last_sequence) FROM hands"
            " WHERE table_id = $1 AND last_sequence > 0",
            part.table_id,
        )
    )[0]
    last_fact, damage, closed = await snapshot.fetch_one(
        "SELECT sequence, damage, closed FROM tables WHERE id = $1", part.table_id
    ) or (0, "", 0)
    sequence = max(last_fact, last_seal or 0)
    part.end.CopyFrom(
        pb.LogEnd(sequence=sequence, hands_sealed=sealed, damage=damage, closed=bool(closed))
    )


async def facts_of(stored: FactReader, request: pb.ListFactsRequest) -> list[Fact]:
    if not 0 <= request.shard < SHARDS:
        raise Refused(Reason.REASON_INVALID_REQUEST, f"A shard is from 0 to {SHARDS - 1}.")
    rows = await stored.page(request.shard, request.after, PAGE_SIZE_MAX)
    facts = []
    for number, table_id, body in rows:
        try:
            fact = Fact.FromString(body)
        except DecodeError:
            fact = Fact(
                table=TableInfo(id=table_id)
            )  # the audit then misses its events, and says so
        fact.number = number
        facts.append(fact)
    return facts
