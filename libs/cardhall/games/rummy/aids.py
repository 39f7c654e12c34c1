"""The arrange, sort and hint commands. They are private, and leave the turn's clock as it is."""

from collections import Counter

from cardhall.api.rummy.v1 import rummy_pb2 as pb
from cardhall.games.interface import Context
from cardhall.games.rummy.arranging import as_messages, by_rank, by_suit, groups_from, same_cards
from cardhall.games.rummy.checks import bad_advice, require_advice, require_held, require_step
from cardhall.games.rummy.melds import Groups
from cardhall.games.rummy.scoring import score, wins
from cardhall.games.rummy.solver.hints import fair_hints
from cardhall.games.rummy.solver.search import lowest_points
from cardhall.games.rummy.state import State
from cardhall.refusals import Reason, Refused

#: Empty groups are ignored but logged with their command, so they too need a limit.
GROUPS_MAX = 32


def arrange(state: State, seat: int, command: pb.Arrange, _: Context) -> list[pb.Event]:
    if len(command.groups) > GROUPS_MAX:
        raise Refused(
            Reason.REASON_INVALID_REQUEST,
            f"There are over {GROUPS_MAX} groups. Leave out the empty ones.",
        )
    groups = groups_from(command.groups)
    held = Counter(state.players[seat].cards)
    named = Counter(card for group in groups for card in group)
    for card in named - held:
        require_held(state, seat, card)
        raise Refused(
            Reason.REASON_CARD_NOT_HELD,
            f"You named {card} {named[card]} times but hold {held[card]}. Name each card once.",
        )
    if missing := held - named:
        raise Refused(
            Reason.REASON_INVALID_REQUEST,
            f"The groups leave out {' '.join(missing.elements())}. Name every card that you hold.",
        )
    return _arranged(state, seat, groups)


def sort(state: State, seat: int, command: pb.Sort, context: Context) -> list[pb.Event]:
    if command.order == pb.ORDER_BEST:
        return _arranged(state, seat, best_groups(state, seat, context))
    if command.order not in (pb.ORDER_SUIT, pb.ORDER_RANK):
        raise Refused(
            Reason.REASON_INVALID_REQUEST, "Name the order: ORDER_SUIT, ORDER_RANK or ORDER_BEST."
        )
    in_order = by_suit if command.order == pb.ORDER_SUIT else by_rank
    return _arranged(state, seat, in_order(state.players[seat].cards))


def hint(state: State, seat: int, _: pb.Hint, context: Context) -> list[pb.Event]:
    require_step(state, seat, pb.PHASE_DISCARD)
    if state.turn.hinted:
        return []
    card = require_advice(context).card
    if card not in fair_hints(state.players[seat].cards, state.deal.wild):
        raise bad_advice("the rules do not let a hint name that card")
    return [pb.Event(hinted=pb.Hinted(seat=seat, card=card))]


def advised_groups(cards: tuple[str, ...], context: Context) -> Groups:
    groups = groups_from(require_advice(context).groups)
    if not same_cards(groups, cards):
        raise bad_advice("its groups are not the player's cards")
    return groups


def best_groups(state: State, seat: int, context: Context) -> Groups:
    """Any of the best arrangements will do, but a worse one could cost the player chips."""
    cards, wild = state.players[seat].cards, state.deal.wild
    groups = advised_groups(cards, context)
    ready_to_declare = len(groups[-1]) == 1 and wins(groups[:-1], wild)
    if not ready_to_declare and score(groups, wild).points != lowest_points(cards, wild):
        raise bad_advice("another arrangement has fewer points")
    return groups


def _arranged(state: State, seat: int, groups: Groups) -> list[pb.Event]:
    player = state.players[seat]
    # The first one always counts, since it decides how the showdown scores the hand.
    if player.arrangements and groups == player.groups:
        return []
    if not state.arrangements_left(seat):
        raise Refused(
            Reason.REASON_LIMIT_REACHED,
            f"You have arranged your cards {player.arrangements} times, the most for one hand. "
            "Play on: the table will score them at their best.",
        )
    return [pb.Event(arranged=pb.Arranged(seat=seat, groups=as_messages(groups)))]
