"""Builds each viewer's update of a record, live or from the log."""

import re
from collections.abc import Callable

from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.api.table.v1.play_pb2 import HAND_PHASE_SEALED, Update
from cardhall.eventlog import updates
from cardhall.eventlog.chain import AppliedRecord
from cardhall.eventlog.packing import clone
from cardhall.eventlog.state import Event, Table
from cardhall.refusals import Reason, Refused
from cardhall.table.tables.live_table import Watcher

_POSITION = re.compile(r"([0-9]{1,15})\.([0-9]{1,9})")

#: Told of a fault in the game that only leaves the game's part out of a view.
OnFault = Callable[[Exception], None]


class Cursors:
    """Writes and reads cursors. Each names its log, so that one from before a restore is known."""

    def __init__(self, log_id: str) -> None:
        self._prefix = f"{log_id[-4:]}."

    def of(self, table: Table, player_id: str) -> str:
        step, private_steps = updates.position_of(table, player_id)
        return f"{self._prefix}{step}.{private_steps}"

    def position(self, cursor: str) -> tuple[int, int] | None:
        match = cursor.startswith(self._prefix) and _POSITION.fullmatch(cursor, len(self._prefix))
        return (int(match[1]), int(match[2])) if match else None


class RecordUpdates:
    """One record's updates for its viewers, from the table as it stands just after it."""

    def __init__(
        self,
        table: Table,
        applied: AppliedRecord,
        cursors: Cursors,
        on_fault: OnFault,
        only_game_changed: bool,
    ) -> None:
        self._only_game_changed = only_game_changed
        self._on_fault = on_fault
        self._table = table
        self.applied = applied
        self._cursors = cursors
        self._built: dict[Watcher, Update | None] = {}
        #: What spectators see, without the view. Most records show a player no more.
        self.public = self._with_events("", applied.public)

    def for_watcher(self, watcher: Watcher) -> Update | None:
        """None if they are told nothing. A public table's spectators share one, so copy it."""
        watcher = shared_watcher(self._table, watcher)
        if watcher not in self._built:
            self._built[watcher] = self._build(watcher)
        return self._built[watcher]

    def _build(self, watcher: Watcher) -> Update | None:
        if not (seen := seen_by(self._table, self.applied, watcher.player_id)):
            return None
        if seen == self.applied.public:
            update = clone(self.public)  # a public record gives everybody the same cursor
        else:
            update = self._with_events(watcher.player_id, seen)
        add_state(update, self._table, watcher, self._on_fault, self._only_game_changed)
        return update

    def _with_events(self, player_id: str, seen: list[Event]) -> Update:
        update = updates.update_of(self._table, self.applied.record, seen)
        update.cursor = self._cursors.of(self._table, player_id)
        return update


def shared_watcher(table: Table, watcher: Watcher) -> Watcher:
    """One value for all those who are sent the same."""
    in_match = table.match is not None and watcher.player_id in table.seatings
    is_own = table.private or in_match or _is_dealt_in(table, watcher.player_id)
    return watcher if is_own else watcher._replace(player_id="")


def add_state(
    update: Update,
    table: Table,
    watcher: Watcher,
    on_fault: OnFault,
    only_game_changed: bool = False,
) -> None:
    """Adds the prompt and the view, as far as the watch asked for them.

    Raises the game's fault only for a player of an unsealed hand, so no spectator can void one.
    """
    viewer = updates.viewer_for(table, watcher.player_id)
    updates.add_prompt(update, table, viewer, watcher.legal_moves)
    updates.add_match_prompt(update, table, watcher.player_id)
    if not (watcher.events_only and update.events):
        try:
            if only_game_changed and watcher.changes_only:
                updates.add_game_view(update, table, viewer)
            else:
                updates.add_view(update, table, viewer)
        except Exception as fault:
            if table.hand and table.hand.phase != HAND_PHASE_SEALED and viewer.seat is not None:
                raise
            on_fault(fault)
            update.ClearField("view")
            update.ClearField("game_view")
            updates.add_view(update, table, viewer, with_game=False)


def seen_by(table: Table, applied: AppliedRecord, player_id: str) -> list[Event]:
    """A record's events, redacted for one player or spectator."""
    if _is_dealt_in(table, player_id):
        return updates.visible(table, applied.events, updates.viewer_for(table, player_id))
    if may_watch(table, player_id) or any(_leaves(event, player_id) for event in applied.public):
        return applied.public
    return []


def may_watch(table: Table, player_id: str) -> bool:
    return not table.private or player_id in table.seatings or _is_dealt_in(table, player_id)


def not_invited() -> Refused:
    return Refused(Reason.REASON_FORBIDDEN, "This table is private, and you do not sit at it.")


def _is_dealt_in(table: Table, player_id: str) -> bool:
    return table.hand is not None and player_id in table.hand.seats


def _leaves(event: Event, player_id: str) -> bool:
    return isinstance(event, TableEvent) and "" != player_id == event.left.player_id
