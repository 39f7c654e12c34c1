"""Which commands are legal, and what the table plays for an absent player."""

from cardhall.api.thirty.v1 import thirty_pb2 as pb
from cardhall.games.cards import NUMBER
from cardhall.games.checks import illegal
from cardhall.games.thirty.state import State, lowest
from cardhall.refusals import Reason, Refused, quoted


def is_asked(state: State, seat: int) -> bool:
    """Whether the game waits for this player in person."""
    return state.ended is None and seat == state.asked_seat and not state.seats[seat].left


def can_act(state: State, seat: int, turn: int) -> bool:
    # Forcing needs a usable card, and that card could be played instead.
    return bool(state.draw_pile or state.discard_pile or state.seats[seat].usable(turn))


def legal_moves(state: State, seat: int) -> list[pb.Command]:
    if not is_asked(state, seat):
        return []
    usable = state.seats[seat].usable(state.turn)
    if state.played:
        answers = [pb.Command(answer=pb.Answer(card=card)) for card in usable]
        return [pb.Command(decline=pb.Decline()), *answers]
    moves = []
    if state.draw_pile:
        moves.append(pb.Command(draw=pb.Draw()))
    if state.discard_pile:
        moves.append(pb.Command(take=pb.Take()))
    moves += [pb.Command(play=pb.Play(card=card)) for card in usable]
    opponents = (other for number, other in enumerate(state.seats) if number != seat)
    targets = [held.card for other in opponents for held in other.hand if held.exposed]
    moves += [
        pb.Command(force=pb.Force(card=card, target_card=target))
        for card in usable
        for target in targets
        if NUMBER[target] <= NUMBER[card]
    ]
    return moves


def table_move(state: State) -> pb.Command:
    if state.played:
        return pb.Command(decline=pb.Decline())
    if state.draw_pile:
        return pb.Command(draw=pb.Draw())
    if state.discard_pile:
        return pb.Command(take=pb.Take())
    return pb.Command(play=pb.Play(card=lowest(state.seats[state.turn_seat].usable(state.turn))))


def check(state: State, seat: int, command: pb.Command, by_table: bool) -> None:
    """Raises Refused unless the seat may make this move now."""
    kind = command.WhichOneof("kind")
    if kind is None:
        raise Refused(
            Reason.REASON_INVALID_REQUEST,
            "The command is empty. Set draw, take, play, force, answer or decline.",
        )
    if state.ended:
        raise illegal("The game is over. Wait for the next one.")
    if seat != state.asked_seat:
        raise Refused(Reason.REASON_NOT_YOUR_TURN, "It is another player's move. Wait for yours.")
    if state.seats[seat].left and not by_table:
        raise Refused(Reason.REASON_NOT_SEATED, "You left this game. Join a room to play again.")
    is_reply = kind in ("answer", "decline")
    if state.played and not is_reply:
        raise illegal("A card was played to you. Answer it or decline.")
    if is_reply and not state.played:
        raise illegal("There is no card to answer. Draw, take, play or force a duel.")
    match kind:
        case "draw" if not state.draw_pile:
            raise illegal("The draw pile is empty. Choose another action.")
        case "take" if not state.discard_pile:
            raise illegal("The discard pile is empty. Choose another action.")
        case "play":
            _check_usable(state, seat, command.play.card)
        case "answer":
            _check_usable(state, seat, command.answer.card)
        case "force":
            _check_usable(state, seat, command.force.card)
            _check_target(state, seat, command.force)


def _check_usable(state: State, seat: int, card: str) -> None:
    held = state.seats[seat].held(card)
    if held is None:
        raise Refused(
            Reason.REASON_CARD_NOT_HELD,
            f"You do not hold {quoted(card)}. Pick a card of your hand.",
        )
    if held.usable_from_turn > state.turn:
        raise illegal(
            f"{card} is exposed and must wait until turn {held.usable_from_turn}. "
            "Pick another card."
        )


def _check_target(state: State, seat: int, force: pb.Force) -> None:
    # One sentence wherever the card is, so that a refusal cannot be used to look for it.
    if state.holder_of_exposed(force.target_card) in (None, seat):
        raise illegal(
            f"{quoted(force.target_card)} is not exposed in an opponent's hand. Pick one that is."
        )
    if NUMBER[force.target_card] > NUMBER[force.card]:
        raise illegal(
            f"{force.target_card} is higher than {force.card}. Force with a card at least as high."
        )
