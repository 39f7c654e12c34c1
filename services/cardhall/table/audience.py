"""Builds each viewer's updates, live or from the log."""

import re

from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.api.table.v1.play_pb2 import Update
from cardhall.eventlog import updates
from cardhall.eventlog.chain import Entry
from cardhall.eventlog.state import Event, Table
from cardhall.refusals import Reason, Refused
from cardhall.table.live import Watcher

_POSITION = re.compile(r"([0-9]{1,15})\.([0-9]{1,9})")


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
    if not table.info.private or player_id in table.seatings:
        return True
    return table.hand is not None and player_id in table.hand.seats


def seen_by(table: Table, entry: Entry, player_id: str) -> list[Event]:
    if table.hand and player_id in table.hand.seats:
        return updates.visible(table, entry.events, updates.viewer_for(table, player_id))
    if may_watch(table, player_id) or any(_leaves(event, player_id) for event in entry.public):
        return entry.public
    return []


def show_state(update: Update, table: Table, watcher: Watcher) -> None:
    viewer = updates.viewer_for(table, watcher.player_id)
    updates.show_prompt(update, table, viewer.seat)
    if not (watcher.events_only and update.events):
        updates.show_view(update, table, viewer)


def not_invited() -> Refused:
    return Refused(Reason.REASON_FORBIDDEN, "This table is private, and you do not sit at it.")


def _leaves(event: Event, player_id: str) -> bool:
    return isinstance(event, TableEvent) and "" != player_id == event.left.player_id
