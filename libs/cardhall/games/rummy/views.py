"""What each viewer may see of a state or an event. Whatever is not named here stays hidden."""

from functools import lru_cache

from cardhall.api.rummy.v1 import rummy_pb2 as pb
from cardhall.games.interface import Viewer
from cardhall.games.rummy.melds import Groups
from cardhall.games.rummy.scoring import score
from cardhall.games.rummy.solver.search import winning_discards
from cardhall.games.rummy.state import TURN_PHASES, State

_PUBLIC = frozenset(
    ["turn_started", "discarded", "dropped", "declared", "showdown_started", "resumed", "settled"]
)
_ONLY_FOR_THEIR_SEAT = frozenset(["arranged", "hinted", "drop_requested"])


def view(state: State, viewer: Viewer) -> pb.View:
    """Filled in place: a message that is handed to another's constructor gets copied."""
    turn, deal = state.turn, state.deal
    shown = pb.View()
    shown.phase = turn.phase
    shown.wild_rank = deal.wild
    shown.dealer = deal.dealer
    shown.turn = turn.number
    shown.deadline_ms = turn.deadline_ms
    shown.clock_ms = state.clock_ms
    shown.stock_count = len(state.stock)
    shown.discard_pile.extend(state.discards)
    shown.win_pile = state.win_pile
    shown.ante = deal.settings.ante
    if viewer.seat is not None:
        shown.viewer_seat = viewer.seat
    if turn.phase in TURN_PHASES:
        shown.turn_seat = turn.seat
    if state.settlement is not None:
        shown.settlement.CopyFrom(state.settlement)
    if viewer.sees_all:
        shown.stock.extend(state.stock)
    add_seat = shown.seats.add
    for seat in range(len(state.players)):
        _show_seat(add_seat(), state, seat, viewer)
    return shown


def redact(event: pb.Event, viewer: Viewer) -> pb.Event | None:
    kind = event.WhichOneof("kind")
    if kind in _PUBLIC or viewer.sees_all:
        return event
    if kind == "drew":
        drew = event.drew
        if (seat := drew.seat) == viewer.seat or (pile := drew.pile) == pb.PILE_DISCARD:
            return event
        return _drew_face_down(seat, pile, drew.by_table, drew.deadline_ms)
    if kind == "dealt":
        return _dealt_face_down(event.dealt, viewer)
    if kind == "reshuffled":
        return pb.Event(reshuffled=pb.Reshuffled(stock_count=event.reshuffled.stock_count))
    if kind == "laid_down":
        laid_down = event.laid_down
        if viewer.sees(laid_down.seat):
            return event
        shown = pb.Event()
        shown.laid_down.seat, shown.laid_down.by_table = laid_down.seat, laid_down.by_table
        return shown
    if kind in _ONLY_FOR_THEIR_SEAT and viewer.sees(getattr(event, kind).seat):
        return event
    return None


@lru_cache(maxsize=64)
def _drew_face_down(
    seat: int, pile: pb.Pile.ValueType, by_table: bool, deadline_ms: int
) -> pb.Event:
    """All but the seat that drew are shown the one message, so nobody may change it."""
    shown = pb.Event()
    drew = shown.drew
    drew.seat, drew.pile, drew.by_table, drew.deadline_ms = seat, pile, by_table, deadline_ms
    return shown


def _dealt_face_down(dealt: pb.Dealt, viewer: Viewer) -> pb.Event:
    shown = pb.Event()
    face_down = shown.dealt
    face_down.wild_rank, face_down.dealer = dealt.wild_rank, dealt.dealer
    hands, add_hand = dealt.hands, face_down.hands.add
    for seat in range(len(hands)):
        hand = add_hand()
        if viewer.sees(seat):
            hand.CopyFrom(hands[seat])
    return shown


def _show_seat(shown: pb.Seat, state: State, seat: int, viewer: Viewer) -> None:
    player = state.players[seat]
    shown.state = standing = player.standing
    shown.missed_turns = player.missed_turns
    if standing == pb.SEAT_STATE_DROPPED:
        shown.penalty_points = player.penalty_points
        shown.penalty_chips = player.penalty_points * state.deal.settings.ante
        if viewer.sees_all:
            _show_cards(shown.hand, state, seat)
        return
    shown.card_count = sum(map(len, player.groups))
    if viewer.sees(seat):
        _show_own_hand(shown.hand, state, seat)
    elif standing == pb.SEAT_STATE_WON:
        _show_cards(shown.hand, state, seat)


def _show_own_hand(hand: pb.Hand, state: State, seat: int) -> None:
    _show_cards(hand, state, seat)
    player, turn = state.players[seat], state.turn
    if player.standing == pb.SEAT_STATE_PLAYING:
        hand.arrangements_left = state.arrangements_left(seat)
    if turn.phase in TURN_PHASES:
        hand.drop_requested = player.drop_requested
        hand.drop_points = state.drop_points(seat)
    if turn.phase == pb.PHASE_DISCARD and turn.seat == seat:
        hand.drawn_card, hand.hinted_card = turn.drawn, turn.hinted
        if winning := winning_discards(player.cards, state.deal.wild):
            hand.can_win = True
            hand.winning_discards.extend(winning)


def _show_cards(hand: pb.Hand, state: State, seat: int) -> None:
    encoded, points = _encoded_groups(state.players[seat].groups, state.deal.wild)
    hand.MergeFromString(encoded)
    hand.points = min(points, state.deal.settings.points_cap)


@lru_cache(maxsize=8_192)
def _encoded_groups(groups: Groups, wild: str) -> tuple[bytes, int]:
    """A Hand that holds only its groups, and their points. Encoded messages merge when joined.

    A move changes one or two groups of one hand, so nearly all that a view needs is cached.
    """
    kinds, labels, counts = score(groups, wild)
    return b"".join(map(_encoded_group, groups, kinds, labels, counts)), sum(counts)


@lru_cache(maxsize=16_384)
def _encoded_group(
    cards: tuple[str, ...], kind: pb.GroupKind.ValueType, label: pb.Label.ValueType, points: int
) -> bytes:
    hand = pb.Hand()
    group = hand.groups.add()
    group.cards.extend(cards)
    group.kind, group.label, group.points = kind, label, points
    return hand.SerializeToString()
