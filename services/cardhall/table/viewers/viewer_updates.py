"""Builds each viewer's updates, live or from the log."""

import re
from typing import Any

from cardhall.api.common.v1.common_pb2 import Player
from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.eventlog import updates
from cardhall.eventlog.chain import Entry
from cardhall.eventlog.state import Event, Table
from cardhall.games.interface import SPECTATOR
from cardhall.refusals import Reason, Refused
from cardhall.table.tables.live_table import Watcher

_POSITION = re.compile(r"([0-9]{1,15})\.([0-9]{1,9})")


def _holds_player(kind: Any) -> bool:
    inner = (field.message_type for field in kind.fields if field.message_type)
    return kind is Player.DESCRIPTOR or any(map(_holds_player, inner))


_KINDS_WITH_PLAYERS = frozenset(
    field.name for field in TableEvent.DESCRIPTOR.fields if _holds_player(field.message_type)
)


class Cursors:
    """A cursor names its log, so that one from before a restore is not mistaken for a later one."""

    def __init__(self, log_id: str) -> None:
        self._prefix = f"{log_id[-4:]}."

    def of(self, table: Table, player_id: str) -> str:
        step, private_steps = updates.position_of(table, player_id)
        return f"{self._prefix}{step}.{private_steps}"

    def position(self, cursor: str) -> tuple[int, int] | None:
        match = cursor.startswith(self._prefix) and _POSITION.fullmatch(cursor, len(self._prefix))
        return (int(match[1]), int(match[2])) if match else None


def may_watch(table: Table, player_id: str) -> bool:
    if not table.private or player_id in table.seatings:
        return True
    return table.hand is not None and player_id in table.hand.seats


def seen_by(table: Table, entry: Entry, player_id: str) -> list[Event]:
    if table.hand and player_id in table.hand.seats:
        return updates.visible(table, entry.events, updates.viewer_for(table, player_id))
    if may_watch(table, player_id) or any(_leaves(event, player_id) for event in entry.public):
        return entry.public
    return []


class Bulletin:
    """One record as each viewer is told of it, from the table as it stands just after it.

    What several viewers get alike is encoded once.
    """

    __slots__ = (
        "_cursors",
        "_entry",
        "_heading",
        "_spectators_view",
        "_table",
        "cursor",
        "names_players",
        "public",
    )

    def __init__(self, table: Table, entry: Entry, cursors: Cursors) -> None:
        self._table = table
        self._entry = entry
        self._cursors = cursors
        self._spectators_view = self._heading = b""
        #: Everybody's cursor, and a spectator's Update without its view. Empty if they see nothing.
        self.cursor, self.public = "", b""
        if entry.public:
            self.cursor = cursors.of(table, "")
            self._heading = updates.heading(table, entry.record, self.cursor)
            self.public = self._heading + _telling(entry, entry.public)
        #: Whether the events may hold a Player.
        self.names_players = False
        for event in entry.own:
            self.names_players |= event.WhichOneof("kind") in _KINDS_WITH_PLAYERS

    def update_for(self, watcher: Watcher) -> bytes:
        """An encoded Update, or empty if they are told nothing."""
        table, entry, player_id = self._table, self._entry, watcher.player_id
        seat = table.hand.seats.get(player_id) if table.hand else None
        if seat is not None and entry.public is entry.events:
            update = self.public
        elif not (seen := seen_by(table, entry, player_id)):
            return b""
        elif _the_same(seen, entry.public):
            update = self.public
        else:
            update = self._heading or updates.heading(
                table, entry.record, self._cursors.of(table, player_id)
            )
            update += _telling(entry, seen)
        if watcher.events_only:
            return update + updates.prompting(table, seat, watcher.legal_moves)
        if seat is not None:
            return update + state_for(table, watcher)
        self._spectators_view = self._spectators_view or updates.showing(table, SPECTATOR)
        return update + self._spectators_view


def state_for(table: Table, watcher: Watcher) -> bytes:
    """An encoded Update with the prompt and the view."""
    viewer = updates.viewer_for(table, watcher.player_id)
    prompt = updates.prompting(table, viewer.seat, watcher.legal_moves)
    return prompt + updates.showing(table, viewer)


def not_invited() -> Refused:
    return Refused(Reason.REASON_FORBIDDEN, "This table is private, and you do not sit at it.")


def _telling(entry: Entry, seen: list[Event]) -> bytes:
    return updates.telling(seen, entry.encoded if seen is entry.events else None)


def _the_same(events: list[Event], others: list[Event]) -> bool:
    """The very same objects. Comparing what they hold would cost as much as encoding them."""
    if len(events) != len(others):
        return False
    return all(event is others[at] for at, event in enumerate(events))


def _leaves(event: Event, player_id: str) -> bool:
    return isinstance(event, TableEvent) and "" != player_id == event.left.player_id
