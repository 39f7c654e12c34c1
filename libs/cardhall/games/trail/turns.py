"""What follows from the deal and from a legal move.

Every label of chance holds only a count of cards laid or of items used, and is used once. So
neither pausing nor an item changes the cards to come, and nothing can be seen and then replayed.
"""

from cardhall.api.trail.v1 import trail_pb2 as pb
from cardhall.games.cards import SUITS
from cardhall.games.interface import Context
from cardhall.games.trail.board import (
    FIRST_CELL,
    JOKER_BONUS,
    cleared_by,
    joker_cells,
    points_for,
)
from cardhall.games.trail.state import State, evolve


class TrailEventBuilder:
    """Works out one decision, step by step, keeping its state in step with its events."""

    def __init__(self, state: State, context: Context) -> None:
        self._state = state
        self._dice = context.chance.dice
        self._by_table = context.by_table
        # A server's clock that is set back must not add to the player's.
        self._now_ms = max(context.now_ms, state.touched_ms)
        self._events: list[pb.Event] = []

    def deal(self) -> list[pb.Event]:
        suit = self._dice("card/0").choice(SUITS)
        self._emit(pb.Event(started=pb.Started(cell=FIRST_CELL, suit=suit)))
        self._prepare_move()
        return self._events

    def move(self, command: pb.Command) -> list[pb.Event]:
        match command.WhichOneof("kind"):
            case "lay":
                self._lay(command.lay.cell)
            case "pause":
                self._emit_last(pb.Event(paused=pb.Paused()))
            case "resume":
                self._emit_last(pb.Event(resumed=pb.Resumed()))
            case "restart":
                self._end(pb.ENDING_RESTARTED)
            case "quit":
                self._end(self._why_quit())
            case "redraw":
                others = [suit for suit in SUITS if suit != self._state.next_suit]
                suit = self._dice(f"redraw/{self._state.items_used}").choice(others)
                self._emit_last(pb.Event(redrew=pb.Redrew(suit=suit)))
            case "hammer":
                self._emit_last(pb.Event(hammered=pb.Hammered(cell=command.hammer.cell)))
        return self._events

    def pause_after_outage(self) -> list[pb.Event]:
        self._emit_last(pb.Event(paused=pb.Paused(by_outage=True)))
        return self._events

    def _lay(self, cell: int) -> None:
        state = self._state
        # Filled in place: a message that is handed to another's constructor gets copied.
        event = pb.Event()
        laid = event.laid
        laid.cell, laid.suit = cell, state.next_suit
        self._emit(event)
        if cells := cleared_by(state.board, cell, state.next_suit):
            joker = state.joker_cell in cells
            points = points_for(len(cells)) + (JOKER_BONUS if joker else 0)
            event = pb.Event()
            cleared = event.cleared
            cleared.cells.extend(cells)
            cleared.points, cleared.joker = points, joker
            self._emit(event)
        if self._state.legal_cells():
            self._prepare_move()
        else:
            self._end(pb.ENDING_BLOCKED)

    def _prepare_move(self) -> None:
        state = self._state
        if state.settings.mode == pb.MODE_JOKER and not state.joker_cell:
            dice = self._dice(f"joker/{state.moves}")
            suit = dice.choice(SUITS)
            if cells := joker_cells(state.board, state.head, suit):
                joker = pb.JokerPlaced(cell=dice.choice(cells), suit=suit)
                self._emit(pb.Event(joker_placed=joker))
        event = pb.Event()
        event.drew.suit = self._dice(f"card/{state.moves + 1}").choice(SUITS)
        self._emit_last(event)

    def _why_quit(self) -> pb.Ending.ValueType:
        if self._state.time_is_up(self._now_ms):
            return pb.ENDING_TIME_UP
        return pb.ENDING_IDLE if self._by_table else pb.ENDING_QUIT

    def _end(self, ending: pb.Ending.ValueType) -> None:
        self._emit_last(pb.Event(ended=pb.Ended(ending=ending, score=self._state.score)))

    def _emit(self, event: pb.Event) -> None:
        self._emit_last(event)
        self._state = evolve(self._state, event)

    def _emit_last(self, event: pb.Event) -> None:
        """Nothing follows it in this decision, so the state after it is not worked out."""
        event.at_ms = self._now_ms
        self._events.append(event)
