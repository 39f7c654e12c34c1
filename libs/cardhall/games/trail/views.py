"""What each viewer may see. All see the same, and nobody sees the board of a paused run."""

from cardhall.api.trail.v1 import trail_pb2 as pb
from cardhall.games.interface import Viewer
from cardhall.games.trail.board import COLUMNS, ROWS
from cardhall.games.trail.state import State


def view(state: State, viewer: Viewer) -> pb.View:
    shown = pb.View(
        mode=state.settings.mode,
        columns=COLUMNS,
        rows=ROWS,
        legal_cells=state.legal_cells(),
        score=state.score,
        moves=state.moves,
        paused=state.paused,
        pauses_left=state.pauses_left,
        clock_left_ms=state.clock_left_ms,
        deadline_ms=state.clock_ends_ms,
        items_left=state.items_left,
        items_used=state.items_used,
        hammer_cells=state.hammer_cells(),
        ending=state.ending,
    )
    if not state.paused:
        shown.head_cell = state.head
        shown.next_suit = state.next_suit
        for cell, suit in sorted(state.board.items()):
            shown.cards.add(cell=cell, suit=suit, joker=cell == state.joker_cell)
    return shown


def redact(event: pb.Event, viewer: Viewer) -> pb.Event:
    # A card is drawn only when it is shown, so no event holds a secret.
    return event
