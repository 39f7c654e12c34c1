"""A record in the making."""

from collections.abc import Callable, Iterable
from typing import Any

from google.protobuf.message import Message

from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.eventlog.state import Event, Hand, Table, evolve

#: Finds a game's advice, given the table, a seat, its command and whether the table plays it.
Adviser = Callable[[Table, int, Message, bool], Message | None]


class Draft:
    """Each event changes the table as it is added, so every refusal comes before the first."""

    __slots__ = ("adviser", "events", "now_ms", "record", "table")

    def __init__(self, table: Table, record: Record, adviser: Adviser | None) -> None:
        self.table = table
        self.record = record
        self.now_ms = record.time_ms
        #: Without one, the advice is read from the record.
        self.adviser = adviser
        self.events: list[Event] = []

    def add(self, seed: bytes = b"", **kind: Any) -> None:
        """`draft.add(left=Left(...))`"""
        event = TableEvent(**kind)
        self.table.time_ms = self.now_ms
        evolve(self.table, event, seed)
        self.events.append(event)

    def add_play(self, hand: Hand, events: Iterable[Event]) -> None:
        """A game's own events."""
        table = self.table
        for event in events:
            table.time_ms = self.now_ms
            hand.play = table.game.evolve(hand.play, event)
            self.events.append(event)
