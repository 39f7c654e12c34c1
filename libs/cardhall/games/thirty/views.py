"""What each viewer may see."""

from cardhall.api.thirty.v1 import thirty_pb2 as pb
from cardhall.games.cards import NUMBER, suit_of
from cardhall.games.interface import Viewer
from cardhall.games.thirty.state import SUITS, State, after

_PUBLIC_EVENTS = frozenset(
    {
        "turn_started",
        "took",
        "answer_asked",
        "unanswered",
        "duelled",
        "revealed",
        "piles_evolved",
        "passed",
        "timed_out",
        "left",
        "clock_reset",
        "ended",
    }
)


def view(state: State, viewer: Viewer) -> pb.View:
    shown = pb.View(
        seat=viewer.seat,
        phase=_phase(state),
        turn=state.turn,
        turn_seat=state.turn_seat,
        asked_seat=state.asked_seat,
        deadline_ms=state.deadline_ms,
        draw_pile_size=len(state.draw_pile),
        draw_pile=state.draw_pile if viewer.sees_all else (),
        discard_pile=state.discard_pile,
        removed=state.removed,
        target_points=state.settings.target_points,
        first_seat=state.first_seat,
        ended=state.ended,
    )
    if state.played and (state.played.exposed or viewer.sees(state.turn_seat)):
        shown.played_card = state.played.card
    for number in range(len(state.seats)):
        _show_seat(shown.seats.add(), state, number, viewer)
    return shown


def _phase(state: State) -> pb.Phase.ValueType:
    if state.ended:
        return pb.PHASE_OVER
    return pb.PHASE_ANSWER if state.played else pb.PHASE_ACTION


def _show_seat(shown: pb.SeatView, state: State, number: int, viewer: Viewer) -> None:
    seat = state.seats[number]
    shown.hand_size = len(seat.hand)
    shown.left = seat.left
    shown.missed_turns = seat.missed_turns
    knows_hidden = state.ended is not None or viewer.sees(after(number))
    for suit, hidden in zip(SUITS, seat.hidden, strict=True):
        scored = [card for card in seat.scored if suit_of(card) == suit]
        revealed = hidden in seat.revealed
        known = hidden if revealed or knows_hidden else ""
        shown.suits.add(
            suit=suit,
            scored=scored,
            hidden_card=known,
            revealed=revealed,
            known_points=sum(NUMBER[card] for card in scored) + NUMBER.get(known, 0),
        )
    for held in seat.hand:
        if held.exposed or viewer.sees(number):
            shown.hand.add(
                card=held.card,
                exposed=held.exposed,
                waiting=held.usable_from_turn > state.turn,
                usable_from_turn=held.usable_from_turn,
            )


def redact(event: pb.Event, viewer: Viewer) -> pb.Event | None:
    kind = event.WhichOneof("kind")
    if viewer.sees_all or kind in _PUBLIC_EVENTS:
        return event
    match kind:
        case "dealt":
            seats = [
                pb.DealtSeat(
                    hidden=seat.hidden if viewer.sees(after(number)) else (),
                    hand=seat.hand if viewer.sees(number) else (),
                )
                for number, seat in enumerate(event.dealt.seats)
            ]
            return pb.Event(dealt=pb.Dealt(first_seat=event.dealt.first_seat, seats=seats))
        case "drew":
            drew = event.drew
            if drew.scored or viewer.sees(drew.seat):
                return event
            return pb.Event(drew=pb.Drew(seat=drew.seat, penalty=drew.penalty))
        case "played":
            if event.played.exposed or viewer.sees(event.played.seat):
                return event
            return pb.Event(played=pb.Played(seat=event.played.seat))
    return None
