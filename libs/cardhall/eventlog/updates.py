"""What each viewer is told. Hidden is the default: only the kinds listed here are passed on.

`telling`, `prompting` and `showing` each give a part of an Update, encoded. Joined, they are one.
"""

from collections.abc import Sequence
from functools import cache

from google.protobuf.message import Message

from cardhall.api.table.v1 import play_pb2 as pb
from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.eventlog.decisions import prompt_id
from cardhall.eventlog.encoding import sized_field
from cardhall.eventlog.packing import clone, encode_event, encode_packed, pack
from cardhall.eventlog.state import Event, Hand, Table
from cardhall.games.interface import SPECTATOR, Viewer

_PUBLIC = frozenset(
    [
        *("opened", "seated", "topped_up", "item_used", "left", "closed", "resumed"),
        *("hand_opened", "commitments_shown", "dealt", "settled"),
    ]
)
_LISTINGS_MAX = 2_048

_viewer_at = cache(Viewer)
_event, _prompt = sized_field(pb.Update, "events"), sized_field(pb.Update, "prompt")
_prompt_id, _legal_move = sized_field(pb.Prompt, "id"), sized_field(pb.Prompt, "legal_moves")
#: Games list the same few objects over and over. Each is kept, so that no other gets its `id`.
_listings: dict[int, bytes] = {}
_listed: list[Message] = []


def viewer_for(table: Table, player_id: str) -> Viewer:
    seat = table.hand.seats.get(player_id) if table.hand else None
    return SPECTATOR if seat is None else _viewer_at(seat)


def visible(table: Table, events: list[Event], viewer: Viewer) -> list[Event]:
    """The very same list if nothing in it is hidden from the viewer."""
    game, seen, whole = table.game, [], True
    for event in events:
        part = _redact(event, viewer) if type(event) is TableEvent else game.redact(event, viewer)
        if part is not event:
            whole = False
        if part is not None:
            seen.append(part)
    return events if whole else seen


def _redact(event: TableEvent, viewer: Viewer) -> TableEvent | None:
    kind = event.WhichOneof("kind")
    if kind in _PUBLIC or (kind == "leave_asked" and viewer.sees(event.leave_asked.seat)):
        return event
    if kind != "sealed":
        return None
    if viewer == SPECTATOR:
        event = clone(event)
        event.sealed.ClearField("seed")
    return event


def count_step(table: Table, events: list[Event]) -> list[Event]:
    """Moves the cursors past a record, and returns what spectators see of it.

    A cursor counts only what its viewer was told. The log's own sequence would show that
    somebody had done something hidden, such as asking to drop.
    """
    if public := visible(table, events, SPECTATOR):
        table.step += 1
        table.private_steps.clear()
    elif table.hand:
        for player_id, seat in table.hand.seats.items():
            if visible(table, events, _viewer_at(seat)):
                table.private_steps[player_id] = table.private_steps.get(player_id, 0) + 1
    return public


def position_of(table: Table, player_id: str) -> tuple[int, int]:
    return table.step, table.private_steps.get(player_id, 0)


def telling(table: Table, record: Record, seen: Sequence[Event], cursor: str = "") -> bytes:
    """What happened, from the events that `visible` gave."""
    update = pb.Update()
    update.table_id = table.id
    update.cursor = cursor
    update.time_ms = table.time_ms
    if table.hand:
        update.hand_id = table.hand.id
    if record.HasField("act") and record.act.HasField("time_out"):
        update.by_table = True
    told = update.SerializeToString()
    for event in seen:
        told += _event(encode_event(event))
    return told


def prompting(table: Table, seat: int | None) -> bytes:
    """What a seat may do now."""
    hand = table.hand
    if hand is None or hand.settled is not None or seat is None or seat in hand.gone:
        return b""
    if hand.phase != pb.HAND_PHASE_PLAYING:
        return _prompt(_entropy_prompt(hand, seat).SerializeToString())
    if (asked := table.game.prompt(hand.play, seat)) is None:
        question = _prompt_id(prompt_id(hand).encode())
    else:
        prompt = pb.Prompt()
        prompt.id = prompt_id(hand, asked.number)
        prompt.kind = pb.PROMPT_KIND_MOVE
        prompt.deadline_ms = asked.deadline_ms
        question = prompt.SerializeToString()
    return _prompt(question + _listing(table.game.legal_moves(hand.play, seat)))


def _entropy_prompt(hand: Hand, seat: int) -> pb.Prompt:
    prompt = pb.Prompt()
    prompt.id = prompt_id(hand)
    if hand.awaits_entropy(seat):
        reveal = hand.phase == pb.HAND_PHASE_REVEALING
        prompt.id += ".reveal" if reveal else ".commit"
        prompt.kind = pb.PROMPT_KIND_REVEAL_ENTROPY if reveal else pb.PROMPT_KIND_COMMIT_ENTROPY
        prompt.deadline_ms = hand.entropy_deadline_ms
    return prompt


def _listing(moves: Sequence[Message]) -> bytes:
    """A Prompt that lists these moves."""
    listing = b""
    for move in moves:
        if (listed := _listings.get(id(move))) is None:
            if len(_listed) >= _LISTINGS_MAX:
                _listings.clear()
                _listed.clear()
            listed = _listings[id(move)] = _legal_move(encode_packed(move))
            _listed.append(move)
        listing += listed
    return listing


def showing(table: Table, viewer: Viewer) -> bytes:
    """The whole table."""
    update = pb.Update()
    view = update.view
    view.info.CopyFrom(table.info)
    view.seatings.extend(table.by_chair())
    view.next_hand_at_ms = table.deal_at_ms
    view.closed = table.closed
    if hand := table.hand:
        _show_hand(view.hand, table, hand, viewer)
        seat = viewer.seat
        view.leaving = hand.settled is None and seat in hand.leaving and seat not in hand.gone
    return update.SerializeToString()


def _show_hand(view: pb.HandView, table: Table, hand: Hand, viewer: Viewer) -> None:
    opened = hand.opened
    view.id, view.number, view.phase = hand.id, hand.number, hand.phase
    view.seats.extend(opened.seats)
    view.commitment = opened.commitment
    view.key_id, view.signature = opened.key_id, opened.signature
    if viewer.seat is not None:
        view.my_seat = viewer.seat
    if hand.phase == pb.HAND_PHASE_REVEALING:
        view.entropy_commitments.extend(hand.commitments)
    if hand.play is not None:
        pack(table.game.view(hand.play, viewer), view.game)
    if hand.settled is not None:
        view.settled.CopyFrom(hand.settled)
