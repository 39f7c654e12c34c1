"""Suit Trail behind the game interface."""

from collections.abc import Sequence

from cardhall.api.common.v1.common_pb2 import RANKING_BEST_SCORE
from cardhall.api.trail.v1 import trail_pb2 as pb
from cardhall.games.cards import SUITS
from cardhall.games.interface import (
    Context,
    Deadline,
    Game,
    Outcome,
    Prompt,
    Result,
    Sample,
    Seating,
)
from cardhall.games.trail import moves, narration, views
from cardhall.games.trail.board import CELLS, FIRST_CELL
from cardhall.games.trail.settings import check_settings, default_settings
from cardhall.games.trail.state import State, evolve
from cardhall.games.trail.turns import TrailEventBuilder

_ANY_SUIT = dict.fromkeys(SUITS, 1)
_ANY_FREE_CELL = {str(cell): 1 for cell in CELLS if cell != FIRST_CELL}


class SuitTrail(Game[pb.Settings, State, pb.Command, pb.Event, pb.View]):
    """Suit Trail, for one player."""

    name = "trail"
    title = "Suit Trail"
    rules_version = 1
    ranking = RANKING_BEST_SCORE

    settings_type = pb.Settings
    command_type = pb.Command
    event_type = pb.Event
    view_type = pb.View

    default_settings = staticmethod(default_settings)
    check_settings = staticmethod(check_settings)
    evolve = staticmethod(evolve)
    view = staticmethod(views.view)
    redact = staticmethod(views.redact)

    def seating(self, settings: pb.Settings) -> Seating:
        return Seating(1, 1)

    def initial(self, settings: pb.Settings, seats: int) -> State:
        return State(settings, board={})

    def deal(self, state: State, context: Context) -> Sequence[pb.Event]:
        return TrailEventBuilder(state, context).deal()

    def decide(
        self, state: State, seat: int, command: pb.Command, context: Context
    ) -> Sequence[pb.Event]:
        moves.check(state, command, context.now_ms)
        return TrailEventBuilder(state, context).move(command)

    def prompt(self, state: State, seat: int) -> Prompt | None:
        return None if state.over else Prompt(state.prompt_number, state.clock_ends_ms)

    def legal_moves(self, state: State, seat: int) -> Sequence[pb.Command]:
        return moves.legal_moves(state)

    def deadline(self, state: State) -> Deadline | None:
        if state.over:
            return None
        at_ms = state.touched_ms + state.settings.idle_timeout_ms
        if state.clock_runs:
            at_ms = min(at_ms, state.clock_ends_ms)
        return Deadline(at_ms, 0, moves.quit_run())

    def leave(self, state: State, seat: int, context: Context) -> Sequence[pb.Event]:
        return [] if state.over else TrailEventBuilder(state, context).move(moves.quit_run())

    def resume(self, state: State, context: Context) -> Sequence[pb.Event]:
        # The idle limit is left alone: with a restart each day, no run would ever reach it.
        if not state.clock_runs:
            return []
        return TrailEventBuilder(state, context).pause_after_outage(context.marked_ms)

    def clock_runs(self, state: State) -> bool:
        return state.clock_runs

    def result(self, state: State) -> Result | None:
        if not state.over:
            return None
        outcome = Outcome(
            place=1,
            won=False,
            score=state.score,
            stays=state.ending == pb.ENDING_RESTARTED,
            assisted=state.items_used > 0,
        )
        return Result((outcome,))

    def samples(self, deal: Sequence[pb.Event]) -> Sequence[Sample]:
        samples = []
        for event in deal:
            match event.WhichOneof("kind"):
                case "started":
                    samples.append(Sample("first card", event.started.suit, _ANY_SUIT))
                case "drew":
                    samples.append(Sample("second card", event.drew.suit, _ANY_SUIT))
                case "joker_placed":
                    joker = event.joker_placed
                    samples.append(Sample("joker's suit", joker.suit, _ANY_SUIT))
                    samples.append(Sample("joker's cell", str(joker.cell), _ANY_FREE_CELL))
        return samples

    def describe(self, event: pb.Event, names: Sequence[str]) -> str:
        return narration.describe(event, names[0])

    def picture(self, view: pb.View, names: Sequence[str]) -> str:
        return narration.picture(view, names[0])

    def answers_prompt(self, command: pb.Command) -> bool:
        return command.WhichOneof("kind") in ("lay", "resume")

    def item_for(self, command: pb.Command) -> str | None:
        kind = command.WhichOneof("kind")
        return kind if kind in moves.ITEMS else None
