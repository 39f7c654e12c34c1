"""Redaction, and the parts of a viewer's Update.

Hidden is the default: only the kinds of event listed here are passed on.
"""

from collections.abc import Sequence
from functools import cache

from cardhall.api.table.v1 import play_pb2 as pb
from cardhall.api.table.v1.events_pb2 import TableEvent
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.eventlog import matches
from cardhall.eventlog.decisions import prompt_id
from cardhall.eventlog.packing import clone, pack_all, pack_events
from cardhall.eventlog.state import Event, Hand, Table
from cardhall.games.interface import SPECTATOR, Viewer

_PUBLIC = frozenset(
    [
        *("opened", "seated", "topped_up", "item_used", "left", "closed", "resumed"),
        *("hand_opened", "commitments_shown", "dealt", "settled", "sat_out", "sat_in"),
        *("match_started", "match_changed", "fee_paid", "match_ended"),
    ]
)

_viewer_at = cache(Viewer)


def viewer_for(table: Table, player_id: str) -> Viewer:
    return _viewer_at(table.hand.seats.get(player_id)) if table.hand else SPECTATOR


def visible(table: Table, events: Sequence[Event], viewer: Viewer) -> list[Event]:
    """The events, redacted for a viewer."""
    parts: list[Event] = []
    for event in events:
        if isinstance(event, TableEvent):
            part = _redact(event, viewer)
        else:
            part = table.game.redact(event, viewer)
        if part is not None:
            parts.append(part)
    return parts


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


def advance_cursors(table: Table, events: Sequence[Event]) -> list[Event]:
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
    """The two counts in a viewer's cursor."""
    return table.step, table.private_steps.get(player_id, 0)


def update_of(table: Table, record: Record, seen: Sequence[Event]) -> pb.Update:
    """An Update with a record's redacted events, from the table as it stands just after it."""
    update = pb.Update(
        table_id=table.id,
        time_ms=table.time_ms,
        hand_id=table.hand.id if table.hand else "",
        by_table=record.act.WhichOneof("kind") in ("time_out", "match_time_out"),
    )
    pack_events(seen, update.events)
    return update


def add_prompt(update: pb.Update, table: Table, viewer: Viewer, legal_moves: bool = True) -> None:
    """What the viewer may do now, if they are in a live hand."""
    hand, seat, prompt = table.live_hand, viewer.seat, update.prompt
    if hand is None or seat is None or seat in hand.gone:
        return
    if hand.phase != pb.HAND_PHASE_PLAYING:
        _ask_for_entropy(prompt, hand, seat)
        return
    asked = table.game.prompt(hand.play, seat)
    prompt.id = prompt_id(hand, asked.number if asked else None)
    if asked:
        prompt.kind = pb.PROMPT_KIND_MOVE
        prompt.deadline_ms = asked.deadline_ms and max(asked.deadline_ms, hand.deadlines_from_ms)
    if legal_moves:
        pack_all(table.game.legal_moves(hand.play, seat), prompt.legal_moves)
        for each in table.game.amount_moves(hand.play, seat):
            offered = prompt.amount_moves.add(field=each.field, min=each.min, max=each.max)
            offered.command.Pack(each.at(each.min))


def add_match_prompt(update: pb.Update, table: Table, player_id: str) -> None:
    """What a player may do between a match's deals. Its few moves are always listed."""
    if choices := matches.choices_of(table, player_id, table.time_ms):
        prompt = update.prompt
        prompt.id, prompt.kind = matches.prompt_id(table, choices), pb.PROMPT_KIND_MATCH_MOVE
        prompt.deadline_ms = choices.prompt.deadline_ms
        pack_all(choices.free, prompt.legal_moves)
        pack_all(choices.paid, prompt.paid_moves)


def _ask_for_entropy(prompt: pb.Prompt, hand: Hand, seat: int) -> None:
    prompt.id = prompt_id(hand)
    if hand.awaits_entropy(seat):
        reveal = hand.phase == pb.HAND_PHASE_REVEALING
        prompt.id += ".reveal" if reveal else ".commit"
        prompt.kind = pb.PROMPT_KIND_REVEAL_ENTROPY if reveal else pb.PROMPT_KIND_COMMIT_ENTROPY
        prompt.deadline_ms = hand.entropy_deadline_ms


def add_view(update: pb.Update, table: Table, viewer: Viewer, with_game: bool = True) -> None:
    """The whole table, as far as the viewer may see it."""
    view = update.view
    view.info.CopyFrom(table.info)
    view.seatings.extend(table.by_chair())
    view.next_hand_at_ms = table.deal_at_ms
    view.closed = table.closed
    if table.match:
        view.match.CopyFrom(table.match)
    if hand := table.hand:
        _add_hand(view.hand, hand, viewer)
        if with_game and hand.play is not None:
            _add_game(view.hand, table, hand, viewer)
        seat = viewer.seat
        view.leaving = hand.settled is None and seat in hand.leaving and seat not in hand.gone


def add_game_view(update: pb.Update, table: Table, viewer: Viewer) -> None:
    """The only part of a view that the game's own events change."""
    assert table.hand is not None
    update.game_view.Pack(table.game.view(table.hand.play, viewer))


def _add_game(view: pb.HandView, table: Table, hand: Hand, viewer: Viewer) -> None:
    try:
        view.game.Pack(table.game.view(hand.play, viewer))
    except Exception:
        if not (hand.settled and hand.settled.voided):  # this very fault may have voided it
            raise


def _add_hand(view: pb.HandView, hand: Hand, viewer: Viewer) -> None:
    opened = hand.opened
    view.id, view.number, view.phase = hand.id, hand.number, hand.phase
    view.seats.extend(opened.seats)
    view.commitment = opened.commitment
    view.key_id, view.signature = opened.key_id, opened.signature
    if viewer.seat is not None:
        view.my_seat = viewer.seat
    if hand.phase == pb.HAND_PHASE_REVEALING:
        view.entropy_commitments.extend(hand.commitments)
    if hand.settled is not None:
        view.settled.CopyFrom(hand.settled)
