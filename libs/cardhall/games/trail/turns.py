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
    """Builds the events of one decision, applying each to its own copy of the state."""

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
                self._emit(pb.Event(paused=pb.Paused()))
            case "resume":
                self._emit(pb.Event(resumed=pb.Resumed()))
            case "restart":
                self._end(pb.ENDING_RESTARTED)
            case "quit":
                self._end(self._why_quit())
            case "redraw":
                others = [suit for suit in SUITS if suit != self._state.next_suit]
                suit = self._dice(f"redraw/{self._state.items_used}").choice(others)
                self._emit(pb.Event(redrew=pb.Redrew(suit=suit)))
            case "hammer":
                self._emit(pb.Event(hammered=pb.Hammered(cell=command.hammer.cell)))
        return self._events

    def pause_after_outage(self, marked_ms: int) -> list[pb.Event]:
        played_ms = max(marked_ms - self._state.touched_ms, 0)
        self._emit(pb.Event(paused=pb.Paused(by_outage=True, played_ms=played_ms)))
        return self._events

    def _lay(self, cell: int) -> None:
        state = self._state
        self._emit(pb.Event(laid=pb.Laid(cell=cell, suit=state.next_suit)))
        if cells := cleared_by(state.board, cell, state.next_suit):
            joker = state.joker_cell in cells
            points = points_for(len(cells)) + (JOKER_BONUS if joker else 0)
            self._emit(pb.Event(cleared=pb.Cleared(cells=cells, points=points, joker=joker)))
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
        next_suit = self._dice(f"card/{state.moves + 1}").choice(SUITS)
        self._emit(pb.Event(drew=pb.Drew(suit=next_suit)))

    def _why_quit(self) -> pb.Ending.ValueType:
        if self._state.time_is_up(self._now_ms):
            return pb.ENDING_TIME_UP
        return pb.ENDING_IDLE if self._by_table else pb.ENDING_QUIT

    def _end(self, ending: pb.Ending.ValueType) -> None:
        self._emit(pb.Event(ended=pb.Ended(ending=ending, score=self._state.score)))

    def _emit(self, event: pb.Event) -> None:
        event.at_ms = self._now_ms
        self._events.append(event)
        self._state = evolve(self._state, event)
