"""A table in memory."""

from collections import Counter, deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from cardhall.eventlog.chain import Entry
from cardhall.eventlog.state import Table
from cardhall.refusals import Reason, Refused
from cardhall.table.storage.batch import Session
from cardhall.table.storage.stretches import Stretch

#: Known without a look at the log: the live hand's request ids, and at least this many in all.
REQUESTS_REMEMBERED = 256
NOT_RESUMED = -1


@dataclass(frozen=True, slots=True)
class Watcher:
    player_id: str
    events_only: bool
    legal_moves: bool


Work = Callable[["LiveTable"], Awaitable[None] | None]
OnRefusal = Callable[[Refused], None]


class Errand(NamedTuple):
    """Work that has to wait for something. Nothing else happens at its table meanwhile."""

    run: Work
    fail: OnRefusal


class Resumption(NamedTuple):
    """The record that ended an outage, and where the cursors stood before it."""

    entry: Entry
    step: int
    private_steps: dict[str, int]


@dataclass(slots=True, eq=False)
class LiveTable:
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
    #: The clock's count of outages when the table last resumed.
    outages: int = NOT_RESUMED
    #: Kept while it is the newest record, since it is all that most returning watchers missed.
    resumption: Resumption | None = None
    snapshot_sequence: int = 0
    #: The one that holds the newest record.
    stretch: Stretch | None = None
    watchers: dict[Session, Watcher] = field(default_factory=dict)
    errands: deque[Errand] = field(default_factory=deque)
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

    def forget_old_requests(self) -> None:
        """Only between hands, since a move that needs no prompt is good for its whole hand."""
        if len(self.requests) >= REQUESTS_REMEMBERED:
            self.earlier_requests, self.requests = self.requests, set()


def no_such_table() -> Refused:
    return Refused(Reason.REASON_NOT_FOUND, "There is no such table. Check its id.")
