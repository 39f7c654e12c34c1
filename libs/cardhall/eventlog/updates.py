"""What each viewer is told. Hidden is the default: only the kinds listed here are passed on."""

from collections.abc import Sequence
from copy import copy
from functools import cache, lru_cache
from itertools import repeat
from typing import Any

from cardhall.api.table.v1 import play_pb2 as pb
from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.eventlog.decisions import prompt_id
from cardhall.eventlog.packing import pack
from cardhall.eventlog.state import Event, Hand, Table
from cardhall.games.interface import SPECTATOR, Viewer

_PUBLIC = frozenset(
    [
        *("opened", "seated", "topped_up", "item_used", "left", "closed", "resumed"),
        *("hand_opened", "commitments_shown", "dealt", "settled"),
    ]
)
_viewer_at = cache(Viewer)


def viewer_for(table: Table, player_id: str) -> Viewer:
    seat = table.hand.seats.get(player_id) if table.hand else None
    return SPECTATOR if seat is None else _viewer_at(seat)


def visible(table: Table, events: Sequence[Event], viewer: Viewer) -> list[Event]:
    redact = table.game.redact
    seen = []
    for event in events:
        part = _redact(event, viewer) if isinstance(event, TableEvent) else redact(event, viewer)
        if part is not None:
            seen.append(part)
    return seen


def _redact(event: TableEvent, viewer: Viewer) -> TableEvent | None:
    kind = event.WhichOneof("kind")
    if kind in _PUBLIC or (kind == "leave_asked" and viewer.sees(event.leave_asked.seat)):
        return event
    if kind != "sealed":
        return None
    if viewer == SPECTATOR:
        event = copy(event)
        event.sealed.ClearField("seed")
    return event


def count_step(table: Table, events: Sequence[Event]) -> list[Event]:
    """Moves the cursors past a record, and returns what spectators see of it.

    A cursor counts only what its viewer was told. The log's own sequence would show that
    somebody had done something hidden, such as asking to drop.
    """
    if public := visible(table, events, SPECTATOR):
        table.step += 1
        table.private_steps.clear()
    elif table.hand:
        for player_id, seat in table.hand.seats.items():
            if visible(table, events, Viewer(seat)):
                table.private_steps[player_id] = table.private_steps.get(player_id, 0) + 1
    return public


def position_of(table: Table, player_id: str) -> tuple[int, int]:
    return table.step, table.private_steps.get(player_id, 0)


def tell(update: pb.Update, table: Table, record: Record, seen: Sequence[Event]) -> None:
    """Fills in what happened, from the events that `visible` gave."""
    update.table_id = table.id
    update.time_ms = table.time_ms
    if table.hand:
        update.hand_id = table.hand.id
    if record.HasField("act") and record.act.HasField("time_out"):
        update.by_table = True
    for event in seen:
        if isinstance(event, TableEvent):
            update.events.append(event)
        else:
            pack(event, update.events.add().game)


def show_prompt(update: pb.Update, table: Table, seat: int | None) -> None:
    hand = table.live_hand
    if hand is None or seat is None or seat in hand.gone:
        return
    prompt = update.prompt
    if hand.phase != pb.HAND_PHASE_PLAYING:
        prompt.id = prompt_id(hand)
        if hand.awaits_entropy(seat):
            reveal = hand.phase == pb.HAND_PHASE_REVEALING
            prompt.id += ".reveal" if reveal else ".commit"
            prompt.kind = pb.PROMPT_KIND_REVEAL_ENTROPY if reveal else pb.PROMPT_KIND_COMMIT_ENTROPY
            prompt.deadline_ms = hand.entropy_deadline_ms
        return
    if (asked := table.game.prompt(hand.play, seat)) is None:
        prompt.id = prompt_id(hand)
    else:
        prompt.id = prompt_id(hand, asked.number)
        prompt.kind = pb.PROMPT_KIND_MOVE
        prompt.deadline_ms = asked.deadline_ms
    # Encoded messages merge when joined, and the same few moves are listed over and over.
    kind: Any = table.game.command_type
    moves = map(kind.SerializeToString, table.game.legal_moves(hand.play, seat))
    prompt.MergeFromString(b"".join(map(_listing, repeat(kind), moves)))


@lru_cache(maxsize=4_096)
def _listing(kind: Any, move: bytes) -> bytes:
    """A Prompt that lists this one move."""
    prompt = pb.Prompt()
    pack(kind.FromString(move), prompt.legal_moves.add())
    return prompt.SerializeToString()


def show_view(update: pb.Update, table: Table, viewer: Viewer) -> None:
    view = update.view
    view.info.CopyFrom(table.info)
    view.seatings.extend(table.by_chair())
    view.next_hand_at_ms = table.deal_at_ms
    view.closed = table.closed
    if hand := table.hand:
        _show_hand(view.hand, table, hand, viewer)
        seat = viewer.seat
        view.leaving = hand.settled is None and seat in hand.leaving and seat not in hand.gone


def _show_hand(view: pb.HandView, table: Table, hand: Hand, viewer: Viewer) -> None:
    opened = hand.opened
    view.id, view.number, view.phase = hand.id, opened.number, hand.phase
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
