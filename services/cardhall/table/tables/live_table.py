"""A table in memory: its state, its lock, its watchers and its recent requests."""

import asyncio
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import NamedTuple

from cardhall.api.table.v1.play_pb2 import Update
from cardhall.eventlog.chain import AppliedRecord
from cardhall.eventlog.state import Table
from cardhall.refusals import Reason, Refused
from cardhall.table.storage.encryption import HandCipher
from cardhall.table.storage.stretches import Stretch
from cardhall.table.tables.attendance import Attendance
from cardhall.table.tables.request_index import RequestIndex
from cardhall.table.viewers.gateway_links import ClientRoute
from cardhall.table.viewers.presence import TablePresence

NOT_RESUMED = -1
_DEPARTED_REMEMBERED = 32


class Watcher(NamedTuple):
    """Who watches, and what they asked each update to hold."""

    player_id: str
    events_only: bool
    legal_moves: bool
    changes_only: bool


class Resumption(NamedTuple):
    """The record that ended an outage, and where the cursors stood before it."""

    applied: AppliedRecord
    step: int
    private_steps: dict[str, int]


@dataclass(slots=True, eq=False)
class LiveTable:
    """A table's state, and all that the process keeps beside it while it is loaded."""

    id: str
    shard: int
    touched_ms: int
    loaded: bool = False
    #: It has left memory, and this object is of no more use.
    dropped: bool = False
    #: None if there is no such table, or its log cannot be read.
    state: Table | None = None
    damage: str = ""
    #: Whether the table was closed despite its damage.
    salvaged: bool = False
    #: It comes from a backup, so its hand is to be voided and its players paid out.
    restored: bool = False
    #: Set if its room is gone, so that it closes in place of its next deal.
    retire_reason: str = ""
    #: Hands in a row that a fault in the game has voided.
    failed_hands: int = 0
    #: Time-outs in a row after which the next was due at once.
    instant_time_outs: int = 0
    #: The table's sequence when a fault was last logged, and when its time-out was last tried out.
    fault_logged_at: int = -1
    time_out_tried_at: int = -1
    #: The clock's count of outages when the table last resumed.
    outages: int = NOT_RESUMED
    #: The table's own time, less the clock's. It is set when the table loads or resumes.
    clock_offset_ms: int = 0
    #: Kept while it is the newest record, since it is all that most returning watchers missed.
    resumption: Resumption | None = None
    snapshot_sequence: int = 0
    #: The stretch that the next record may go into.
    stretch: Stretch | None = None
    #: Encrypts the records of the unsealed hand.
    cipher: HandCipher | None = None
    watchers: dict[ClientRoute, Watcher] = field(default_factory=dict)
    presence: TablePresence = field(init=False)
    attendance: Attendance = field(default_factory=Attendance)
    #: The players who had no watch at the latest look, and have begun none since.
    unwatched: set[str] = field(default_factory=set)
    #: Those whom viewers were last told have no connection.
    disconnected: set[str] = field(default_factory=set)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    #: How many tasks hold the lock or wait for it.
    tasks: int = 0
    #: Who left a private table lately. They may still catch up to their leaving.
    departed: deque[str] = field(default_factory=lambda: deque(maxlen=_DEPARTED_REMEMBERED))
    requests: RequestIndex = field(default_factory=RequestIndex)
    #: The latest hand's number, and each player's buy-ins and top-ups since it began.
    offers: tuple[int, Counter[str]] = field(default_factory=lambda: (0, Counter()))

    def require_current(self) -> None:
        if self.dropped:
            raise Refused(Reason.REASON_UNAVAILABLE, "The table is being loaded again. Try again.")

    def require(self) -> Table:
        if self.state and not (self.dropped or self.damage):
            return self.state
        self.require_current()
        if self.salvaged:
            raise Refused(Reason.REASON_TABLE_CLOSED, "This table is closed. Join another.")
        if self.damage:
            message = "This table is set aside. An operator can close it and return its stakes."
            raise Refused(Reason.REASON_TABLE_DAMAGED, message)
        raise no_such_table()

    def note_departures(self, table: Table, applied: AppliedRecord) -> None:
        if table.private:
            events = applied.table_events
            self.departed.extend(each.left.player_id for each in events if each.HasField("left"))

    def add_watcher(self, client: ClientRoute, watcher: Watcher, asked_s: float) -> None:
        self.watchers[client] = watcher
        self.unwatched.discard(watcher.player_id)
        client.link.watching[client.number, self.id] = asked_s
        self.presence.add_watch(watcher.player_id, client)

    def remove_watcher(self, client: ClientRoute, *, interrupted: bool = False) -> None:
        """`interrupted` says that the server ended the watch, and the client did not."""
        if watcher := self.watchers.pop(client, None):
            del client.link.watching[client.number, self.id]
            self.presence.remove_watch(watcher.player_id, client, interrupted=interrupted)

    def watching_players(self) -> set[str]:
        return {watcher.player_id for watcher in self.watchers.values()}

    def add_disconnected(self, update: Update) -> None:
        """Adds to an update's view, if it has one, what the log does not hold."""
        if self.disconnected and update.HasField("view"):
            seated = (seating.player.id for seating in update.view.seatings)
            still_away = self.disconnected & self.unwatched
            update.view.disconnected[:] = [each for each in seated if each in still_away]


def no_such_table() -> Refused:
    return Refused(Reason.REASON_NOT_FOUND, "There is no such table. Check its id.")
