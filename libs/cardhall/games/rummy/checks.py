"""The refusals that several commands share."""

from cardhall.api.rummy.v1 import rummy_pb2 as pb
from cardhall.games.checks import illegal
from cardhall.games.interface import Context
from cardhall.games.rummy.state import State
from cardhall.refusals import Reason, Refused, quoted

_OUT_OF_THE_HAND = {
    pb.SEAT_STATE_DROPPED: "You have dropped. Wait for the next deal.",
    pb.SEAT_STATE_LAID_DOWN: "You have declared. Wait for the others.",
    pb.SEAT_STATE_WON: "You have won. Wait for the others to declare.",
}


def bad_advice(what: str) -> Refused:
    """Only a forged log or a faulty search leads here, never a player's command."""
    return illegal(f"The table's advice is wrong: {what}.")


def require_playing(state: State, seat: int) -> None:
    if not 0 <= seat < len(state.players):
        raise Refused(Reason.REASON_NOT_SEATED, "You are not in this hand. Wait for the next deal.")
    if state.settlement is not None:
        raise illegal("The hand is over. Wait for the next deal.")
    if (standing := state.players[seat].standing) != pb.SEAT_STATE_PLAYING:
        raise illegal(_OUT_OF_THE_HAND[standing])


def require_step(state: State, seat: int, phase: pb.Phase.ValueType) -> None:
    turn = state.turn
    if turn.phase == phase and turn.seat == seat:
        return
    if not state.taking_turns:
        raise illegal("The showdown has begun. Arrange your cards and declare.")
    if turn.seat != seat:
        raise Refused(Reason.REASON_NOT_YOUR_TURN, "It is another player's turn. Wait for yours.")
    if phase == pb.PHASE_DRAW:
        raise illegal("You have already drawn. Discard a card, or declare.")
    raise illegal("Draw a card first.")


def require_held(state: State, seat: int, card: str) -> None:
    if card not in state.players[seat].cards:
        raise Refused(
            Reason.REASON_CARD_NOT_HELD,
            f"You do not hold {quoted(card)}. Name one of your cards as your view writes it.",
        )


def require_advice(context: Context) -> pb.Advice:
    if not isinstance(context.advice, pb.Advice):
        raise bad_advice("it is missing")
    return context.advice
