"""A run, and how each event changes it."""

from typing import NamedTuple

from cardhall.api.trail.v1 import trail_pb2 as pb
from cardhall.games.trail.board import Board, empty_neighbours, without

#: Without a clock, pauses are free. Only a client that pauses in a loop meets this bound.
PAUSES_PER_CARD_MAX = 20


class State(NamedTuple):
    """The whole state of a run."""

    settings: pb.Settings
    board: Board
    head: int = 0
    #: 0 while there is no joker.
    joker_cell: int = 0
    #: Empty between laying a card and drawing the next.
    next_suit: str = ""
    score: int = 0
    moves: int = 0
    items_used: int = 0
    paused: bool = False
    #: In the whole of a Timed run, otherwise since the last card was laid.
    pauses: int = 0
    #: The time of the latest event.
    touched_ms: int = 0
    #: As of `touched_ms`.
    clock_left_ms: int = 0
    prompt_number: int = 0
    ending: pb.Ending.ValueType = pb.ENDING_UNSPECIFIED

    @property
    def over(self) -> bool:
        return self.ending != pb.ENDING_UNSPECIFIED

    @property
    def playing(self) -> bool:
        return self.ending == pb.ENDING_UNSPECIFIED and not self.paused

    @property
    def timed(self) -> bool:
        return self.settings.mode == pb.MODE_TIMED

    @property
    def clock_runs(self) -> bool:
        return self.timed and self.playing

    @property
    def clock_ends_ms(self) -> int:
        """0 unless the clock runs."""
        return self.touched_ms + self.clock_left_ms if self.clock_runs else 0

    @property
    def pauses_left(self) -> int:
        return (self.settings.timed_pauses_max if self.timed else PAUSES_PER_CARD_MAX) - self.pauses

    @property
    def items_left(self) -> int:
        return 0 if self.over else self.settings.items_max - self.items_used

    def time_is_up(self, now_ms: int) -> bool:
        return self.clock_runs and now_ms >= self.clock_ends_ms

    def legal_cells(self) -> list[int]:
        return empty_neighbours(self.board, self.head) if self.playing else []

    def hammer_cells(self) -> list[int]:
        if not (self.playing and self.items_left):
            return []
        return sorted(self.board.keys() - {self.head, self.joker_cell})


def evolve(state: State, event: pb.Event) -> State:
    kind = event.WhichOneof("kind")
    if kind == "started":
        return state._replace(
            board={event.started.cell: event.started.suit},
            head=event.started.cell,
            touched_ms=event.at_ms,
            clock_left_ms=state.settings.clock_ms if state.timed else 0,
        )
    if event.at_ms != state.touched_ms:
        state = _time_passed(state, event)
    match kind:
        case "drew":
            return state._replace(next_suit=event.drew.suit, prompt_number=state.prompt_number + 1)
        case "laid":
            laid = event.laid
            return state._replace(
                board={**state.board, laid.cell: laid.suit},
                head=laid.cell,
                next_suit="",
                moves=state.moves + 1,
                pauses=state.pauses if state.timed else 0,
            )
        case "cleared":
            cleared = event.cleared
            return state._replace(
                board=without(state.board, cleared.cells),
                joker_cell=0 if cleared.joker else state.joker_cell,
                score=state.score + cleared.points,
            )
        case "joker_placed":
            joker = event.joker_placed
            board = {**state.board, joker.cell: joker.suit}
            return state._replace(board=board, joker_cell=joker.cell)
        case "redrew":
            return state._replace(next_suit=event.redrew.suit, items_used=state.items_used + 1)
        case "hammered":
            return state._replace(
                board=without(state.board, [event.hammered.cell]), items_used=state.items_used + 1
            )
        case "paused":
            pauses = state.pauses if event.paused.by_outage else state.pauses + 1
            return state._replace(paused=True, pauses=pauses, prompt_number=state.prompt_number + 1)
        case "resumed":
            return state._replace(paused=False, prompt_number=state.prompt_number + 1)
        case "ended":
            return state._replace(ending=event.ended.ending, paused=False, next_suit="")
    raise ValueError("not an event of Suit Trail")


def _time_passed(state: State, event: pb.Event) -> State:
    left_ms = state.clock_left_ms
    if event.paused.by_outage:
        left_ms = max(0, left_ms - event.paused.played_ms)
    elif state.clock_runs:
        left_ms = max(0, state.clock_ends_ms - event.at_ms)
    return state._replace(touched_ms=event.at_ms, clock_left_ms=left_ms)
