"""The searches that run before a decision. Their answers are logged, so they may change freely."""

from cardhall.api.rummy.v1 import rummy_pb2 as pb
from cardhall.games.rummy.arranging import as_messages, without
from cardhall.games.rummy.melds import Groups
from cardhall.games.rummy.showdown import gets_best_arrangement
from cardhall.games.rummy.solver.hints import best_discard
from cardhall.games.rummy.solver.search import best_arrangement, winning_discards
from cardhall.games.rummy.state import State

_ADVISED = ("hint", "declare", "sort")


def takes_advice(command: pb.Command) -> bool:
    return command.WhichOneof("kind") in _ADVISED


def advise(state: State, seat: int, command: pb.Command, by_table: bool) -> pb.Advice | None:
    """None where the command needs no search, or will be refused."""
    kind = command.WhichOneof("kind")
    if kind not in _ADVISED or seat not in state.seats_playing:
        return None
    cards, wild = state.players[seat].cards, state.deal.wild
    if kind == "hint":
        needed = needs_hint(state, seat)
        return pb.Advice(card=best_discard(cards, wild, state.discards)) if needed else None

    winning = winning_discards(cards, wild) if state.waits_for(seat, pb.PHASE_DISCARD) else ()
    if kind == "sort":
        if command.sort.order != pb.ORDER_BEST:
            return None
        # A winning hand is shown as it would be declared, whatever the card left over counts.
        aside = (winning[:1],) if winning else ()
        kept = without(cards, winning[0]) if winning else cards
        return _arrangement(best_arrangement(kept, wild) + aside)

    if state.turn.phase == pb.PHASE_SHOWDOWN and gets_best_arrangement(state, seat):
        return _arrangement(best_arrangement(cards, wild))
    card = command.declare.card or next(iter(winning), "")
    if card not in winning:
        return None
    return _arrangement(best_arrangement(without(cards, card), wild), card)


def needs_hint(state: State, seat: int) -> bool:
    return state.waits_for(seat, pb.PHASE_DISCARD) and not state.turn.hinted


def _arrangement(groups: Groups, card: str = "") -> pb.Advice:
    return pb.Advice(card=card, groups=as_messages(groups))
