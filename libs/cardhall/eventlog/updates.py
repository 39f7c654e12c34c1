"""What each viewer is told. Hidden is the default: only the kinds listed here are passed on.

`heading`, `telling`, `prompting` and `showing` each encode a part of an Update, to be joined.
"""

from functools import cache

from google.protobuf.message import Message
from librt.strings import BytesWriter

from cardhall.api.table.v1 import play_pb2 as pb
from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.eventlog.decisions import prompt_id
from cardhall.eventlog.encoding import Number, Sized, encode_events, encode_packed
from cardhall.eventlog.packing import clone, pack
from cardhall.eventlog.state import Event, Hand, Table
from cardhall.games.interface import SPECTATOR, Viewer

_PUBLIC = frozenset(
    [
        *("opened", "seated", "topped_up", "item_used", "left", "closed", "resumed"),
        *("hand_opened", "commitments_shown", "dealt", "settled"),
    ]
)
_LISTINGS_MAX = 2_048

_TABLE_ID = Sized(pb.Update, "table_id")
_HAND_ID = Sized(pb.Update, "hand_id")
_CURSOR = Sized(pb.Update, "cursor")
_TIME = Number(pb.Update, "time_ms")
_EVENTS = Sized(pb.Update, "events")
_PROMPT = Sized(pb.Update, "prompt")
_BY_TABLE = pb.Update(by_table=True).SerializeToString()
_PROMPT_ID = Sized(pb.Prompt, "id")
_LEGAL_MOVE = Sized(pb.Prompt, "legal_moves")
_DEADLINE = Number(pb.Prompt, "deadline_ms")
_PROMPT_KIND = Number(pb.Prompt, "kind")

_viewer_at = cache(Viewer)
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


def heading(table: Table, record: Record, cursor: str = "") -> bytes:
    """Where and when it happened."""
    out = BytesWriter()
    _TABLE_ID.write(out, table.id.encode())
    _CURSOR.write(out, cursor.encode())
    _TIME.write(out, table.time_ms)
    if table.hand:
        _HAND_ID.write(out, table.hand.id.encode())
    if record.HasField("act") and record.act.HasField("time_out"):
        out.write(_BY_TABLE)
    return out.getvalue()


def telling(events: list[Event], encoded: list[bytes] | None = None) -> bytes:
    """What happened, from the events that `visible` gave. They may be encoded already."""
    return _EVENTS.holding_each(encoded or encode_events(events))


def prompting(table: Table, seat: int | None, legal_moves: bool = True) -> bytes:
    """What a seat may do now."""
    hand, game = table.hand, table.game
    if hand is None or hand.settled is not None or seat is None or seat in hand.gone:
        return b""
    if hand.phase != pb.HAND_PHASE_PLAYING:
        return _PROMPT.holding(_entropy_prompt(hand, seat))
    asked, out = game.prompt(hand.play, seat), BytesWriter()
    _PROMPT_ID.write(out, prompt_id(hand, asked.number if asked else None).encode())
    if asked:
        _PROMPT_KIND.write(out, pb.PROMPT_KIND_MOVE)
        _DEADLINE.write(out, asked.deadline_ms)
    if legal_moves:
        for move in game.legal_moves(hand.play, seat):
            out.write(_listings.get(id(move)) or _listing(move))
    return _PROMPT.holding(out.getvalue())


def _entropy_prompt(hand: Hand, seat: int) -> bytes:
    if not hand.awaits_entropy(seat):
        return _PROMPT_ID.holding(prompt_id(hand).encode())
    reveal, out = hand.phase == pb.HAND_PHASE_REVEALING, BytesWriter()
    _PROMPT_ID.write(out, (prompt_id(hand) + (".reveal" if reveal else ".commit")).encode())
    kind = pb.PROMPT_KIND_REVEAL_ENTROPY if reveal else pb.PROMPT_KIND_COMMIT_ENTROPY
    _PROMPT_KIND.write(out, kind)
    _DEADLINE.write(out, hand.entropy_deadline_ms)
    return out.getvalue()


def _listing(move: Message) -> bytes:
    """A Prompt that lists this one move."""
    if len(_listed) >= _LISTINGS_MAX:
        _listings.clear()
        _listed.clear()
    _listed.append(move)
    listing = _listings[id(move)] = _LEGAL_MOVE.holding(encode_packed(move))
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
