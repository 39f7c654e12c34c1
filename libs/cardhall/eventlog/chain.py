"""Writes records and reads them back. Each holds the SHA-256 of the bytes of the one before."""

from hashlib import sha256

from google.protobuf.message import DecodeError

from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.api.table.v1.log_pb2 import Record, Snapshot
from cardhall.eventlog.decisions import decide
from cardhall.eventlog.draft import Adviser
from cardhall.eventlog.encoding import Sized, encode_events
from cardhall.eventlog.packing import unpack
from cardhall.eventlog.state import Event, Table, end_record, evolve
from cardhall.eventlog.updates import count_step

_EVENTS = Sized(Record, "events")


class BrokenLog(Exception):
    """Says which record cannot be read, and why."""


class Entry:
    __slots__ = ("body", "encoded", "events", "own", "public", "record")

    def __init__(
        self,
        record: Record,
        body: bytes,
        events: list[Event],
        encoded: list[bytes],
        public: list[Event],
    ) -> None:
        #: Its events may be left out.
        self.record = record
        #: The stored bytes. Protobuf has no canonical form, so these are what is hashed.
        self.body = body
        self.events = events
        #: The events as TableEvents, if the record has just been written. Otherwise empty.
        self.encoded = encoded
        #: Those of them that are the table's, not the game's.
        self.own = [event for event in events if type(event) is TableEvent]
        #: What spectators see of the events. It is `events` itself if nothing is hidden.
        self.public = public


def append(table: Table, record: Record, adviser: Adviser) -> Entry | None:
    """Completes a record that has a time and a cause. None if nothing came of it."""
    assert record.time_ms >= table.time_ms
    events = decide(table, record, adviser)
    if not events:
        return None
    record.table_id = table.id
    record.sequence = table.sequence + 1
    record.previous_hash = table.head_hash
    encoded = encode_events(events)
    body = record.SerializeToString() + _EVENTS.holding_each(encoded)
    return _advance(table, record, body, events, encoded)


def fold(table: Table, body: bytes) -> Entry:
    """Applies a stored record's events, without deciding them again."""
    record, sequence = parse(body), table.sequence + 1
    if (record.table_id, record.sequence) != (table.id, sequence):
        raise BrokenLog(f"record {sequence} is missing")
    if record.previous_hash != table.head_hash:
        raise BrokenLog(f"record {sequence} does not hold the hash of the record before it")
    table.time_ms = record.time_ms
    try:
        events = events_of(table, record)
        seed = record.act.open_hand.seed if record.HasField("act") else b""
        for event in events:
            evolve(table, event, seed)
        return _advance(table, record, body, events, [])
    except Exception as fault:
        # Only the kind is named, since a fault's own text could hold a hidden card.
        raise BrokenLog(f"record {sequence} cannot be applied ({type(fault).__name__})") from fault


def _advance(
    table: Table, record: Record, body: bytes, events: list[Event], encoded: list[bytes]
) -> Entry:
    move_head(table, body)
    return Entry(record, body, events, encoded, count_step(table, events))


def move_head(table: Table, body: bytes) -> None:
    """Moves the table's head to a record whose events it has taken. Cursors stay behind."""
    table.sequence += 1
    table.head_hash = sha256(body).digest()
    end_record(table)


def parse(body: bytes) -> Record:
    try:
        return Record.FromString(body)
    except DecodeError:
        raise BrokenLog("a record's bytes are not a record") from None


def events_of(table: Table, record: Record) -> list[Event]:
    kind = table.game.event_type
    return [
        unpack(event.game, kind) if event.HasField("game") else event for event in record.events[:]
    ]


def table_before(record: Record) -> Table:
    """The table as it stood before its first record, or before a hand's first."""
    first = record.events[0] if record.events else TableEvent()
    if first.HasField("opened"):
        snapshot = Snapshot(info=first.opened)
    elif first.HasField("hand_opened"):
        opened = first.hand_opened
        snapshot = Snapshot(
            info=opened.table,
            seatings=[*opened.seats, *opened.waiting],
            hands=opened.number - 1,
            sequence=record.sequence - 1,
            head_hash=record.previous_hash,
        )
    else:
        raise BrokenLog(f"record {record.sequence} begins neither a table nor a hand")
    try:
        return Table.from_snapshot(snapshot)
    except Exception as fault:
        raise BrokenLog(f"record {record.sequence} names no playable table: {fault}") from fault
