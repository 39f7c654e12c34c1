"""Thirty Point behind the game interface."""

from collections.abc import Sequence

from cardhall.api.common.v1.common_pb2 import RANKING_WINS
from cardhall.api.thirty.v1 import thirty_pb2 as pb
from cardhall.games.cards import RANKS, rank_of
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
from cardhall.games.thirty import moves, narration, views
from cardhall.games.thirty.settings import check_settings, default_settings
from cardhall.games.thirty.state import CARDS, SEATS, SUITS, State, evolve
from cardhall.games.thirty.turns import ThirtyEventBuilder

_ANY_SEAT = {str(seat): 1 for seat in range(SEATS)}
_ANY_RANK = dict.fromkeys(RANKS, 1)
_ANY_CARD = dict.fromkeys(CARDS, 1)


class ThirtyPoint(Game[pb.Settings, State, pb.Command, pb.Event, pb.View]):
    """Thirty Point, for three players."""

    name = "thirty"
    title = "Thirty Point"
    rules_version = 1
    ranking = RANKING_WINS

    settings_type = pb.Settings
    command_type = pb.Command
    event_type = pb.Event
    view_type = pb.View

    default_settings = staticmethod(default_settings)
    check_settings = staticmethod(check_settings)
    evolve = staticmethod(evolve)
    view = staticmethod(views.view)
    redact = staticmethod(views.redact)
    legal_moves = staticmethod(moves.legal_moves)
    describe = staticmethod(narration.describe)
    picture = staticmethod(narration.picture)

    def seating(self, settings: pb.Settings) -> Seating:
        return Seating(SEATS, SEATS)

    def initial(self, settings: pb.Settings, seats: int) -> State:
        return State(settings)

    def deal(self, state: State, context: Context) -> Sequence[pb.Event]:
        return ThirtyEventBuilder(state, context).deal()

    def decide(
        self, state: State, seat: int, command: pb.Command, context: Context
    ) -> Sequence[pb.Event]:
        moves.check(state, seat, command, context.by_table)
        return ThirtyEventBuilder(state, context).move(seat, command)

    def prompt(self, state: State, seat: int) -> Prompt | None:
        if not moves.is_asked(state, seat):
            return None
        return Prompt(state.prompt_number, state.deadline_ms)

    def deadline(self, state: State) -> Deadline | None:
        if state.ended:
            return None
        return Deadline(state.deadline_ms, state.asked_seat, moves.table_move(state))

    def leave(self, state: State, seat: int, context: Context) -> Sequence[pb.Event]:
        if state.ended or state.seats[seat].left:
            return []
        return ThirtyEventBuilder(state, context).leave(seat)

    def resume(self, state: State, context: Context) -> Sequence[pb.Event]:
        return [] if state.ended else ThirtyEventBuilder(state, context).reset_clock()

    def result(self, state: State) -> Result | None:
        if (ended := state.ended) is None:
            return None
        # Those who forfeited come last, so that walking away never helps a rating.
        standings = [
            (seat.forfeited, not seat.forfeited and number not in ended.winner_seats)
            for number, seat in enumerate(ended.seats)
        ]
        return Result(
            tuple(
                Outcome(
                    place=1 + sum(other < standings[number] for other in standings),
                    won=number in ended.winner_seats and not seat.forfeited,
                    score=seat.best_points,
                    stays=not seat.forfeited,
                )
                for number, seat in enumerate(ended.seats)
            )
        )

    def samples(self, deal: Sequence[pb.Event]) -> Sequence[Sample]:
        dealt = deal[0].dealt
        deck = [card for seat in dealt.seats for card in seat.hand] + list(dealt.draw_pile)
        return [
            Sample("first seat", str(dealt.first_seat), _ANY_SEAT),
            *(
                Sample(f"hidden {suit} of seat {number}", rank_of(card), _ANY_RANK)
                for number, seat in enumerate(dealt.seats)
                for suit, card in zip(SUITS, seat.hidden, strict=True)
            ),
            *(Sample(f"card at position {at}", card, _ANY_CARD) for at, card in enumerate(deck)),
        ]
