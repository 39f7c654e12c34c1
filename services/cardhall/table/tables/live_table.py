"""A table in memory: its state, its lock, its watchers and its recent requests."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from cardhall.eventlog.chain import AppliedRecord
from cardhall.eventlog.state import Table
from cardhall.refusals import Reason, Refused
from cardhall.table.storage.stretches import Stretch
from cardhall.table.viewers.gateway_links import ClientRoute
from cardhall.table.viewers.presence import TablePresence

#: Known without a look at the log: the live hand's request ids, and at least this many in all.
REQUESTS_REMEMBERED = 256
NOT_RESUMED = -1


class Watcher(NamedTuple):
    """Who watches, and what they asked each update to hold."""

    player_id: str
    events_only: bool
    legal_moves: bool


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
    #: Whether an operator has closed the table despite its damage.
    salvaged: bool = False
    must_void: bool = False
    #: Hands in a row that a fault in the game has voided.
    failed_hands: int = 0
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
    #: The stretch that holds the newest record.
    stretch: Stretch | None = None
    watchers: dict[ClientRoute, Watcher] = field(default_factory=dict)
    presence: TablePresence = field(init=False)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    #: How many tasks hold the lock or wait for it.
    tasks: int = 0
    #: Idempotency keys, in two generations.
    requests: set[int] = field(default_factory=set)
    earlier_requests: set[int] = field(default_factory=set)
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

    def add_watcher(self, client: ClientRoute, watcher: Watcher) -> None:
        self.watchers[client] = watcher
        client.link.watching[client.number, self.id] = None
        self.presence.add_watch(watcher.player_id, client)

    def remove_watcher(self, client: ClientRoute, *, interrupted: bool = False) -> None:
        """`interrupted` says that the server ended the watch, and the client did not."""
        if watcher := self.watchers.pop(client, None):
            del client.link.watching[client.number, self.id]
            self.presence.remove_watch(watcher.player_id, client, interrupted=interrupted)

    def remembers(self, request: int) -> bool:
        return request in self.requests or request in self.earlier_requests

    def forget_old_requests(self) -> None:
        """Only between hands, since a move that needs no prompt is good for its whole hand."""
        if len(self.requests) >= REQUESTS_REMEMBERED:
            self.earlier_requests, self.requests = self.requests, set()


def no_such_table() -> Refused:
    return Refused(Reason.REASON_NOT_FOUND, "There is no such table. Check its id.")
