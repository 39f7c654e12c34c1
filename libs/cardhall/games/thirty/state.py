"""Where the cards are, and how each event moves them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from cardhall.api.thirty.v1 import thirty_pb2 as pb
from cardhall.games.cards import NUMBER, PACK, suit_of

SEATS = 3
SUITS = ("S", "H", "C")
CARDS = tuple(card for card in PACK if suit_of(card) in SUITS)
HAND_SIZE = 4

_PLACE_IN_PACK = {card: place for place, card in enumerate(CARDS)}


def after(seat: int) -> int:
    return (seat + 1) % SEATS


def lowest(cards: Iterable[str]) -> str:
    """Of equally low cards, the spade comes first and the club last."""
    return min(cards, key=lambda card: (NUMBER[card], _PLACE_IN_PACK[card]))


class HeldCard(NamedTuple):
    """A card in a hand."""

    card: str
    #: 0 unless the card is exposed.
    usable_from_turn: int = 0

    @property
    def exposed(self) -> bool:
        return self.usable_from_turn > 0


def in_pack_order(hand: Iterable[HeldCard]) -> tuple[HeldCard, ...]:
    """Hands are kept sorted, so that a card's position says nothing about when it came."""
    return tuple(sorted(hand, key=lambda held: _PLACE_IN_PACK[held.card]))


class Seat(NamedTuple):
    """One player's cards, and whether they are still present."""

    #: One card for each of SUITS.
    hidden: tuple[str, ...] = ()
    revealed: frozenset[str] = frozenset()
    hand: tuple[HeldCard, ...] = ()
    scored: tuple[str, ...] = ()
    left: bool = False
    missed_turns: int = 0

    def held(self, card: str) -> HeldCard | None:
        for held in self.hand:
            if held.card == card:
                return held
        return None

    def scoring(self, card: str) -> "Seat":
        return self._replace(scored=(*self.scored, card))

    def holding(self, held: HeldCard) -> "Seat":
        return self._replace(hand=in_pack_order((*self.hand, held)))

    def without(self, card: str) -> "Seat":
        return self._replace(hand=tuple(held for held in self.hand if held.card != card))

    def usable(self, turn: int) -> list[str]:
        return [held.card for held in self.hand if held.usable_from_turn <= turn]

    def best_points(self) -> int:
        totals = dict.fromkeys(SUITS, 0)
        for card in self.hidden + self.scored:
            totals[suit_of(card)] += NUMBER[card]
        return max(totals.values())


class State(NamedTuple):
    """The whole state of a game, hidden cards included."""

    settings: pb.Settings
    seats: tuple[Seat, ...] = (Seat(),) * SEATS
    first_seat: int = 0
    #: Top first.
    draw_pile: tuple[str, ...] = ()
    #: Top last.
    discard_pile: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    #: The card that lies face down, waiting for an answer.
    played: HeldCard | None = None
    turn: int = 0
    turn_timed_out: bool = False
    prompt_number: int = 0
    deadline_ms: int = 0
    #: Passes since the last card left the piles and the hands.
    closing_passes: int = 0
    ended: pb.Ended | None = None

    @property
    def turn_seat(self) -> int:
        return (self.first_seat + self.turn - 1) % SEATS

    @property
    def asked_seat(self) -> int:
        return after(self.turn_seat) if self.played else self.turn_seat

    @property
    def cards_ran_out(self) -> bool:
        return not (self.draw_pile or self.discard_pile or any(seat.hand for seat in self.seats))

    def holder_of_exposed(self, card: str) -> int | None:
        for number, seat in enumerate(self.seats):
            if (held := seat.held(card)) and held.exposed:
                return number
        return None


def evolve(state: State, event: pb.Event) -> State:
    match event.WhichOneof("kind"):
        case "dealt":
            return _dealt(state, event.dealt)
        case "turn_started":
            started = event.turn_started
            return state._replace(
                turn=started.turn,
                turn_timed_out=False,
                prompt_number=state.prompt_number + 1,
                deadline_ms=started.deadline_ms,
            )
        case "drew":
            return _drew(state, event.drew)
        case "took":
            seats, seat = _after_action(state), event.took.seat
            seats[seat] = seats[seat].scoring(event.took.card)
            return state._replace(seats=tuple(seats), discard_pile=state.discard_pile[:-1])
        case "played":
            seats, seat, card = _after_action(state), event.played.seat, event.played.card
            seats[seat] = seats[seat].without(card)
            return state._replace(seats=tuple(seats), played=state.seats[seat].held(card))
        case "answer_asked":
            deadline_ms = event.answer_asked.deadline_ms
            return state._replace(prompt_number=state.prompt_number + 1, deadline_ms=deadline_ms)
        case "unanswered":
            seats, seat = list(state.seats), event.unanswered.seat
            seats[seat] = seats[seat].scoring(event.unanswered.card)
            return state._replace(seats=tuple(seats), played=None)
        case "duelled":
            return _duelled(state, event.duelled)
        case "revealed":
            seat, card = event.revealed.seat, event.revealed.card
            return _change(state, seat, revealed=state.seats[seat].revealed | {card})
        case "piles_evolved":
            return _piles_evolved(state, event.piles_evolved)
        case "passed":
            passes = state.closing_passes + 1 if state.cards_ran_out else state.closing_passes
            return state._replace(turn=event.passed.turn, closing_passes=passes)
        case "timed_out":
            return _timed_out(state, event.timed_out.seat)
        case "left":
            return _change(state, event.left.seat, left=True)
        case "clock_reset":
            return state._replace(deadline_ms=event.clock_reset.deadline_ms)
        case "ended":
            return state._replace(ended=event.ended, deadline_ms=0)
    raise ValueError("not an event of Thirty Point")


def _dealt(state: State, dealt: pb.Dealt) -> State:
    seats = tuple(
        Seat(hidden=tuple(seat.hidden), hand=in_pack_order(map(HeldCard, seat.hand)))
        for seat in dealt.seats
    )
    return state._replace(
        seats=seats, first_seat=dealt.first_seat, draw_pile=tuple(dealt.draw_pile)
    )


def _drew(state: State, drew: pb.Drew) -> State:
    seats, seat, card = _after_action(state), drew.seat, drew.card
    seats[seat] = seats[seat].scoring(card) if drew.scored else seats[seat].holding(HeldCard(card))
    return state._replace(seats=tuple(seats), draw_pile=state.draw_pile[1:])


def _duelled(state: State, duel: pb.Duelled) -> State:
    attacker, attack = duel.attacker_seat, duel.attacker_card
    defender, defence = duel.defender_seat, duel.defender_card
    if duel.forced:
        seats = _after_action(state)
        seats[attacker] = seats[attacker].without(attack)
    else:
        seats = list(state.seats)
    if duel.attacker_won:
        winner, high, low = attacker, attack, defence
    else:
        winner, high, low = defender, defence, attack
    exposed = HeldCard(high, usable_from_turn=state.turn + SEATS)
    seats[defender] = seats[defender].without(defence).holding(exposed)
    seats[winner] = seats[winner].scoring(low)
    return state._replace(seats=tuple(seats), played=None)


def _piles_evolved(state: State, evolved: pb.PilesEvolved) -> State:
    moved = evolved.card
    if evolved.removed:
        return state._replace(discard_pile=state.discard_pile[:-1], removed=(*state.removed, moved))
    return state._replace(
        draw_pile=tuple(card for card in state.draw_pile if card != moved),
        discard_pile=(*state.discard_pile, moved),
    )


def _timed_out(state: State, seat: int) -> State:
    if state.played:  # a missed answer is no missed turn
        return state
    missed = state.seats[seat].missed_turns + 1
    return _change(state._replace(turn_timed_out=True), seat, missed_turns=missed)


def _after_action(state: State) -> list[Seat]:
    """The seats, to be changed further. A player's own action ends their run of missed turns."""
    seats, seat = list(state.seats), state.turn_seat
    if seats[seat].missed_turns and not state.turn_timed_out:
        seats[seat] = seats[seat]._replace(missed_turns=0)
    return seats


def _change(state: State, seat: int, **changes: Any) -> State:
    seats = list(state.seats)
    seats[seat] = seats[seat]._replace(**changes)
    return state._replace(seats=tuple(seats))
