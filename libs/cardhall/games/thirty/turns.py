"""What follows from the deal and from a legal move."""

from collections.abc import Iterable

from cardhall.api.thirty.v1 import thirty_pb2 as pb
from cardhall.games.cards import NUMBER, suit_of
from cardhall.games.interface import Context
from cardhall.games.thirty.moves import can_act
from cardhall.games.thirty.state import (
    CARDS,
    HAND_SIZE,
    SEATS,
    SUITS,
    State,
    after,
    evolve,
    lowest,
)

_OF_SUIT = {suit: [card for card in CARDS if suit_of(card) == suit] for suit in SUITS}


def scores_when_drawn(card: str, hand: Iterable[str]) -> bool:
    of_suit = [NUMBER[other] for other in hand if suit_of(other) == suit_of(card)]
    return not of_suit or max(of_suit) > NUMBER[card]


class ThirtyEventBuilder:
    """Builds the events of one decision, applying each to its own copy of the state."""

    def __init__(self, state: State, context: Context) -> None:
        self._state = state
        self._context = context
        self._events: list[pb.Event] = []

    def deal(self) -> list[pb.Event]:
        dice = self._context.chance.dice
        by_suit = [dice(f"hidden/{suit}").shuffled(_OF_SUIT[suit])[:SEATS] for suit in SUITS]
        set_aside = {card for cards in by_suit for card in cards}
        deck = dice("deck").shuffled(card for card in CARDS if card not in set_aside)
        seats = [
            pb.DealtSeat(
                hidden=[cards[after(seat)] for cards in by_suit],
                hand=deck[seat * HAND_SIZE : (seat + 1) * HAND_SIZE],
            )
            for seat in range(SEATS)
        ]
        dealt = pb.Dealt(
            first_seat=dice("first").below(SEATS), seats=seats, draw_pile=deck[SEATS * HAND_SIZE :]
        )
        self._emit(pb.Event(dealt=dealt))
        self._start_turn(dealt.first_seat)
        return self._events

    def move(self, seat: int, command: pb.Command) -> list[pb.Event]:
        if self._context.by_table and not self._state.seats[seat].left:
            self._emit(pb.Event(timed_out=pb.TimedOut(seat=seat)))
        match command.WhichOneof("kind"):
            case "draw":
                self._draw(seat)
            case "take":
                self._emit(pb.Event(took=pb.Took(seat=seat, card=self._state.discard_pile[-1])))
            case "play":
                self._play(seat, command.play.card)
            case "force":
                self._force(seat, command.force)
            case "answer":
                self._answer(seat, command.answer.card)
            case "decline":
                self._leave_unanswered()
        if not self._state.played:
            self._end_turn()
        return self._events

    def leave(self, seat: int) -> list[pb.Event]:
        self._emit(pb.Event(left=pb.Left(seat=seat)))
        return self.reset_clock() if seat == self._state.asked_seat else self._events

    def reset_clock(self) -> list[pb.Event]:
        deadline_ms = self._deadline_ms(self._state.asked_seat)
        self._emit(pb.Event(clock_reset=pb.ClockReset(deadline_ms=deadline_ms)))
        return self._events

    def _draw(self, seat: int) -> None:
        card = self._state.draw_pile[0]
        scored = scores_when_drawn(card, (held.card for held in self._state.seats[seat].hand))
        self._emit(pb.Event(drew=pb.Drew(seat=seat, card=card, scored=scored)))

    def _play(self, seat: int, card: str) -> None:
        held = self._state.seats[seat].held(card)
        assert held is not None
        self._emit(pb.Event(played=pb.Played(seat=seat, card=card, exposed=held.exposed)))
        asked = after(seat)
        if self._state.seats[asked].usable(self._state.turn):
            question = pb.AnswerAsked(seat=asked, deadline_ms=self._deadline_ms(asked))
            self._emit(pb.Event(answer_asked=question))
        else:
            self._leave_unanswered()

    def _leave_unanswered(self) -> None:
        assert self._state.played
        unanswered = pb.Unanswered(seat=self._state.turn_seat, card=self._state.played.card)
        self._emit(pb.Event(unanswered=unanswered))
        self._evolve_piles()

    def _answer(self, seat: int, card: str) -> None:
        assert self._state.played
        duel = pb.Duelled(
            attacker_seat=self._state.turn_seat,
            attacker_card=self._state.played.card,
            defender_seat=seat,
            defender_card=card,
            attacker_won=NUMBER[self._state.played.card] >= NUMBER[card],
        )
        self._emit(pb.Event(duelled=duel))
        if not duel.attacker_won:
            self._pay_for_lost_duel(duel.attacker_seat)
        self._evolve_piles()

    def _pay_for_lost_duel(self, seat: int) -> None:
        loser = self._state.seats[seat]
        if unrevealed := set(loser.hidden) - loser.revealed:
            self._emit(pb.Event(revealed=pb.Revealed(seat=seat, card=lowest(unrevealed))))
        elif self._state.draw_pile:
            drew = pb.Drew(seat=seat, card=self._state.draw_pile[0], penalty=True)
            self._emit(pb.Event(drew=drew))

    def _force(self, seat: int, force: pb.Force) -> None:
        defender = self._state.holder_of_exposed(force.target_card)
        assert defender is not None
        duel = pb.Duelled(
            attacker_seat=seat,
            attacker_card=force.card,
            defender_seat=defender,
            defender_card=force.target_card,
            attacker_won=True,
            forced=True,
        )
        self._emit(pb.Event(duelled=duel))
        self._evolve_piles()

    def _evolve_piles(self) -> None:
        state = self._state
        if state.draw_pile:
            card = self._context.chance.dice(f"evolve/{state.turn}").choice(state.draw_pile)
            self._emit(pb.Event(piles_evolved=pb.PilesEvolved(card=card)))
        elif state.discard_pile:
            evolved = pb.PilesEvolved(card=state.discard_pile[-1], removed=True)
            self._emit(pb.Event(piles_evolved=evolved))

    def _end_turn(self) -> None:
        """Ends the game, or starts the next turn in which its player can act."""
        # Every wait is over within a round, and a round of closing passes ends the game.
        while True:
            state = self._state
            if state.seats[state.turn_seat].best_points() >= state.settings.target_points:
                return self._end([state.turn_seat], cards_ran_out=False)
            if state.closing_passes == SEATS:
                points = [seat.best_points() for seat in state.seats]
                leaders = [seat for seat in range(SEATS) if points[seat] == max(points)]
                return self._end(leaders, cards_ran_out=True)
            seat, turn = after(state.turn_seat), state.turn + 1
            if can_act(state, seat, turn):
                return self._start_turn(seat)
            self._emit(pb.Event(passed=pb.Passed(seat=seat, turn=turn)))

    def _start_turn(self, seat: int) -> None:
        turn = self._state.turn + 1
        started = pb.TurnStarted(seat=seat, turn=turn, deadline_ms=self._deadline_ms(seat))
        self._emit(pb.Event(turn_started=started))

    def _end(self, winners: list[int], cards_ran_out: bool) -> None:
        missed_turns_max = self._state.settings.missed_turns_max
        seats = [
            pb.FinalSeat(
                hidden=seat.hidden,
                best_points=seat.best_points(),
                forfeited=seat.left or seat.missed_turns >= missed_turns_max,
            )
            for seat in self._state.seats
        ]
        ended = pb.Ended(winner_seats=winners, cards_ran_out=cards_ran_out, seats=seats)
        self._emit(pb.Event(ended=ended))

    def _deadline_ms(self, seat: int) -> int:
        state, now_ms = self._state, self._context.now_ms
        if state.seats[seat].left:
            return now_ms
        if state.played:
            return now_ms + state.settings.answer_timeout_ms
        return now_ms + state.settings.action_timeout_ms

    def _emit(self, event: pb.Event) -> None:
        self._events.append(event)
        self._state = evolve(self._state, event)
