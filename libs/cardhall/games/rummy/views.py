"""What each viewer may see of a state or an event. Whatever is not named here stays hidden."""

from functools import lru_cache

from cardhall.api.rummy.v1 import rummy_pb2 as pb
from cardhall.games.interface import Viewer
from cardhall.games.rummy.melds import Groups
from cardhall.games.rummy.scoring import add_groups
from cardhall.games.rummy.solver.search import winning_discards
from cardhall.games.rummy.state import State

_PUBLIC = frozenset(
    ["turn_started", "discarded", "dropped", "declared", "showdown_started", "resumed", "settled"]
)
_ONLY_FOR_THEIR_SEAT = frozenset(["arranged", "hinted", "drop_requested"])


def view(state: State, viewer: Viewer) -> pb.View:
    turn, deal = state.turn, state.deal
    shown = pb.View(
        phase=turn.phase,
        wild_rank=deal.wild,
        dealer=deal.dealer,
        turn=turn.number,
        turn_seat=turn.seat if state.taking_turns else None,
        deadline_ms=turn.deadline_ms,
        clock_ms=state.clock_ms,
        stock_count=len(state.stock),
        discard_pile=state.discards,
        discard_blocked=state.discard_blocked,
        wrong_declaration_points=deal.settings.wrong_declaration_points,
        no_drop=state.no_drop,
        win_pile=state.win_pile,
        ante=deal.settings.ante,
        viewer_seat=viewer.seat,
        settlement=state.settlement,
    )
    if viewer.sees_all:
        shown.stock.extend(state.stock)
    for seat in range(len(state.players)):
        _add_seat(shown, state, seat, viewer)
    return shown


def redact(event: pb.Event, viewer: Viewer) -> pb.Event | None:
    kind = event.WhichOneof("kind")
    if kind in _PUBLIC or viewer.sees_all:
        return event
    match kind:
        case "dealt":
            dealt = event.dealt
            hands = [hand if viewer.sees(at) else pb.Cards() for at, hand in enumerate(dealt.hands)]
            shown = pb.Dealt(
                wild_rank=dealt.wild_rank,
                dealer=dealt.dealer,
                hands=hands,
                open_card=dealt.open_card,
            )
            return pb.Event(dealt=shown)
        case "drew":
            drew = event.drew
            if viewer.sees(drew.seat) or drew.pile == pb.PILE_DISCARD:
                return event
            face_down = pb.Drew(
                seat=drew.seat, pile=drew.pile, by_table=drew.by_table, deadline_ms=drew.deadline_ms
            )
            return pb.Event(drew=face_down)
        case "reshuffled":
            return pb.Event(reshuffled=pb.Reshuffled(stock_count=event.reshuffled.stock_count))
        case "laid_down":
            laid_down = event.laid_down
            if viewer.sees(laid_down.seat):
                return event
            return pb.Event(laid_down=pb.LaidDown(seat=laid_down.seat, by_table=laid_down.by_table))
    if kind in _ONLY_FOR_THEIR_SEAT and viewer.sees(getattr(event, kind).seat):
        return event
    return None


def _add_seat(shown: pb.View, state: State, seat: int, viewer: Viewer) -> None:
    player, deal = state.players[seat], state.deal
    added = shown.seats.add(state=player.standing, missed_turns=player.missed_turns)
    if player.dropped:
        added.penalty_points = player.penalty_points
        added.penalty_chips = player.penalty_points * deal.settings.ante
        added.wrong_declaration = player.wrong_declaration
        is_own = False
    else:
        added.card_count = len(player.cards)
        is_own = viewer.sees(seat)
    if is_own or viewer.sees_all or player.standing == pb.SEAT_STATE_WON:
        hand = added.hand
        hand.SetInParent()
        hand.MergeFromString(_face_up(player.groups, deal.wild, deal.settings.points_cap))
        if is_own:
            _add_own_details(hand, state, seat)


def _add_own_details(hand: pb.Hand, state: State, seat: int) -> None:
    player = state.players[seat]
    if player.playing:
        hand.arrangements_left = state.arrangements_left(seat)
    if state.taking_turns:
        hand.drop_requested = player.drop_requested
        hand.drop_points = state.drop_points(seat)
    if state.waits_for(seat, pb.PHASE_DISCARD):
        hand.drawn_card, hand.hinted_card = state.turn.drawn, state.turn.hinted
        if winning := winning_discards(player.cards, state.deal.wild):
            hand.winning_discards.extend(winning)
            hand.can_win = True


@lru_cache(maxsize=8_192)
def _face_up(groups: Groups, wild: str, points_cap: int) -> bytes:
    """An encoded Hand with its groups and points. Cached because a move changes only one hand."""
    hand = pb.Hand()
    hand.points = min(add_groups(hand, groups, wild), points_cap)
    return hand.SerializeToString()
