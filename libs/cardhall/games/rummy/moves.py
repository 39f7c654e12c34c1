"""Who is asked what, what they may answer, and what the table plays if they do not."""

from cardhall.api.rummy.v1 import rummy_pb2 as pb
from cardhall.games.interface import Deadline, Prompt
from cardhall.games.rummy.melds import COPIES
from cardhall.games.rummy.solver.search import winning_discards
from cardhall.games.rummy.state import TURN_PHASES, State, build
from cardhall.games.rummy.turns import may_drop

# Built once and shared, since every move lists them. Nobody may change them.
DRAW_STOCK = pb.Command(draw=pb.Draw(pile=pb.PILE_STOCK))
DRAW_DISCARD = pb.Command(draw=pb.Draw(pile=pb.PILE_DISCARD))
DISCARD = {card: pb.Command(discard=pb.Discard(card=card)) for card in COPIES}
DECLARE = pb.Command(declare=pb.Declare())
DECLARE_WITH = {card: pb.Command(declare=pb.Declare(card=card)) for card in COPIES}
HINT = pb.Command(hint=pb.Hint())
DROP = pb.Command(drop=pb.Drop())

#: A turn's prompts are numbered 2n - 1 and 2n, and a showdown after it 2n + 1.
_PROMPT_OFFSET = {pb.PHASE_DRAW: -1, pb.PHASE_DISCARD: 0, pb.PHASE_SHOWDOWN: 1}


def prompt(state: State, seat: int) -> Prompt | None:
    turn = state.turn
    phase = turn.phase
    if phase in TURN_PHASES:
        asked = seat == turn.seat
    else:
        asked = phase == pb.PHASE_SHOWDOWN and state.players[seat].playing
    if not asked:
        return None
    return build(Prompt, (2 * turn.number + _PROMPT_OFFSET[phase], turn.deadline_ms))


def legal_moves(state: State, seat: int) -> list[pb.Command]:
    turn = state.turn
    phase = turn.phase
    if phase == pb.PHASE_SHOWDOWN:
        return [DECLARE] if state.players[seat].playing else []
    if seat != turn.seat or phase not in TURN_PHASES:
        return [DROP] if may_drop(state, seat) else []
    if phase == pb.PHASE_DRAW:
        return [DRAW_STOCK, DRAW_DISCARD, DROP] if state.discards else [DRAW_STOCK, DROP]
    cards = state.players[seat].cards
    moves = [*{card: DISCARD[card] for card in cards}.values(), HINT, DROP]
    if winning := winning_discards(cards, state.deal.wild):
        return [DECLARE, *(DECLARE_WITH[card] for card in winning), *moves]
    return moves


def deadline(state: State) -> Deadline | None:
    turn = state.turn
    if turn.phase == pb.PHASE_DRAW:
        return build(Deadline, (turn.deadline_ms, turn.seat, DRAW_STOCK))
    if turn.phase == pb.PHASE_DISCARD:
        return build(Deadline, (turn.deadline_ms, turn.seat, DISCARD[turn.hinted or turn.drawn]))
    if turn.phase == pb.PHASE_SHOWDOWN:
        return Deadline(turn.deadline_ms, state.seats_playing[0], DECLARE)
    return None
