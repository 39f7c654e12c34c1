"""Prompts, legal moves, the table's move on a timeout, and the dispatch of a command."""

from collections.abc import Callable
from typing import Any

from cardhall.api.rummy.v1 import rummy_pb2 as pb
from cardhall.games.interface import Context, Deadline, Prompt
from cardhall.games.rummy import aids, turns
from cardhall.games.rummy.checks import require_playing
from cardhall.games.rummy.melds import COPIES
from cardhall.games.rummy.solver.search import winning_discards
from cardhall.games.rummy.state import State
from cardhall.refusals import Reason, Refused

_DECISIONS: dict[str, Callable[[State, int, Any, Context], list[pb.Event]]] = {
    "draw": turns.draw,
    "discard": turns.discard,
    "declare": turns.declare,
    "drop": turns.drop,
    "hint": aids.hint,
    "arrange": aids.arrange,
    "sort": aids.sort,
}

#: A turn's prompts are numbered 2n - 1 and 2n, and a showdown after it 2n + 1.
_PROMPT_OFFSET = {pb.PHASE_DRAW: -1, pb.PHASE_DISCARD: 0, pb.PHASE_SHOWDOWN: 1}


def draw(pile: pb.Pile.ValueType) -> pb.Command:
    return pb.Command(draw=pb.Draw(pile=pile))


def discard(card: str) -> pb.Command:
    command = pb.Command()
    command.discard.card = card
    return command


def declare(card: str = "") -> pb.Command:
    return pb.Command(declare=pb.Declare(card=card))


def drop() -> pb.Command:
    return pb.Command(drop=pb.Drop())


# Every update lists some of these. Parsing one is quicker than building it, and as surely a copy.
_DRAW = {pile: draw(pile).SerializeToString() for pile in (pb.PILE_STOCK, pb.PILE_DISCARD)}
_DISCARD = {card: discard(card).SerializeToString() for card in COPIES}
_DECLARE = {card: declare(card).SerializeToString() for card in ("", *COPIES)}
_DROP, _HINT = drop().SerializeToString(), pb.Command(hint=pb.Hint()).SerializeToString()


def prompt(state: State, seat: int) -> Prompt | None:
    turn = state.turn
    if state.taking_turns:
        asked = seat == turn.seat
    else:
        asked = turn.phase == pb.PHASE_SHOWDOWN and state.players[seat].playing
    return Prompt(2 * turn.number + _PROMPT_OFFSET[turn.phase], turn.deadline_ms) if asked else None


def legal_moves(state: State, seat: int) -> list[pb.Command]:
    return list(map(pb.Command.FromString, _encoded_moves(state, seat)))


def _encoded_moves(state: State, seat: int) -> list[bytes]:
    if state.turn.phase == pb.PHASE_SHOWDOWN:
        return [_DECLARE[""]] if state.players[seat].playing else []
    drops = [_DROP] if turns.may_drop(state, seat) else []
    if state.waits_for(seat, pb.PHASE_DRAW):
        may_take = state.discards and not state.discard_blocked
        piles = [pb.PILE_STOCK, pb.PILE_DISCARD] if may_take else [pb.PILE_STOCK]
        return [_DRAW[pile] for pile in piles] + drops
    if not state.waits_for(seat, pb.PHASE_DISCARD):
        return drops
    cards = state.players[seat].cards
    moves = [_DISCARD[card] for card in dict.fromkeys(cards)] + [_HINT, *drops]
    winning = winning_discards(cards, state.deal.wild)
    # The empty name leaves the card to the table.
    right = ["", *winning] if winning else []
    accepted = dict.fromkeys(["", *cards]) if state.deal.settings.wrong_declaration_points else {}
    wrong = [_DECLARE[card] for card in accepted if card not in right]
    return [_DECLARE[card] for card in right] + moves + wrong


def deadline(state: State) -> Deadline | None:
    turn = state.turn
    if turn.phase == pb.PHASE_DRAW:
        return Deadline(turn.deadline_ms, turn.seat, draw(pb.PILE_STOCK))
    if turn.phase == pb.PHASE_DISCARD:
        return Deadline(turn.deadline_ms, turn.seat, discard(turn.hinted or turn.drawn))
    if turn.phase == pb.PHASE_SHOWDOWN:
        return Deadline(turn.deadline_ms, state.seats_playing[0], declare())
    return None


def decide(state: State, seat: int, command: pb.Command, context: Context) -> list[pb.Event]:
    kind = command.WhichOneof("kind")
    if kind is None:
        raise Refused(
            Reason.REASON_INVALID_REQUEST,
            f"The move is empty. Send one of: {', '.join(_DECISIONS)}.",
        )
    require_playing(state, seat)
    return _DECISIONS[kind](state, seat, getattr(command, kind), context)
