"""How each event changes a table, and the waits that follow from a whole record."""

from cardhall.api.table.v1.events_pb2 import (
    HandOpened,
    SatOut,
    Seating,
    TableEvent,
)
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.api.table.v1.matches_pb2 import Match
from cardhall.api.table.v1.play_pb2 import (
    HAND_PHASE_PLAYING,
    HAND_PHASE_REVEALING,
    HAND_PHASE_SEALED,
    HAND_PHASE_SETTLED,
)
from cardhall.eventlog.packing import clone, unpack
from cardhall.eventlog.state import Event, Hand, Table, carried_in, note_stand_up_time
from cardhall.games.chance import Chance
from cardhall.games.interface import Opening, overrides

#: For this long after a start wait has run out, a newcomer does not begin another.
START_WAIT_KEPT_MS = 30_000
#: How long a player may sit out before they are stood up.
SIT_OUT_MS = 120_000

#: For a clock that was started before the latest event, and so has no known length.
_RESUMED_TURN_MIN_MS = 10_000


def evolve(table: Table, event: Event, record: Record) -> None:
    """Applies one event. A hand's seed comes from the record: no event holds it before the seal."""
    hand = table.hand
    if not isinstance(event, TableEvent):
        assert hand is not None
        hand.play = table.game.evolve(hand.play, event)
        hand.moved_ms = table.time_ms
        _note_who_moved(table, hand, record)
        return
    match event.WhichOneof("kind"):
        case "seated":
            table.seatings[event.seated.player.id] = clone(event.seated)
            table.idle_at_ms = 0
        case "topped_up":
            _add_chips(table, event.topped_up.player_id, event.topped_up.chips)
        case "left":
            seat = table.seat_in_play(event.left.player_id)
            if hand and seat is not None:
                hand.gone[seat] = event.left.held
            del table.seatings[event.left.player_id]
            note_stand_up_time(table)
        case "sat_out":
            _sit_out(table, event.sat_out)
        case "sat_in":
            _replace_seating(table, event.sat_in.player_id).ClearField("sitting_out")
            note_stand_up_time(table)
        case "hand_opened":
            _open(table, clone(event.hand_opened), record.act.open_hand.seed)
        case "resumed":
            _restart_clocks(table)
        case "closed":
            table.closed = True
        case "match_started":
            _start_match(table, clone(event.match_started))
        case "match_changed":
            _change_match(table, clone(event.match_changed))
        case "match_ended":
            table.match = clone(event.match_ended)
        case "opened" | "item_used" | "fee_paid":
            pass
        case _:
            assert hand is not None
            _evolve_hand(table, hand, event)


def _evolve_hand(table: Table, hand: Hand, event: TableEvent) -> None:
    match kind := event.WhichOneof("kind"):
        case "leave_asked":
            hand.leaving.add(event.leave_asked.seat)
            if not event.leave_asked.after_hand:
                hand.quitting.add(event.leave_asked.seat)
        case "entropy_committed" | "entropy_revealed":
            answer = getattr(event, kind)
            hand.answers[answer.seat] = answer.value
        case "commitments_shown":
            hand.phase, hand.answers = HAND_PHASE_REVEALING, {}
            hand.commitments = tuple(event.commitments_shown.commitments)
            hand.entropy_deadline_ms = table.time_ms + table.info.pace.entropy_wait_ms
        case "time_marked":
            hand.marked_ms = table.time_ms
        case "dealt":
            hand.phase = HAND_PHASE_PLAYING
            hand.chance = Chance.of_hand(hand.id, hand.seed, event.dealt.entropies)
            hand.play = table.game.initial(hand.settings, len(hand.seats))
        case "settled":
            hand.phase, hand.settled = HAND_PHASE_SETTLED, clone(event.settled)
            if not event.settled.voided:
                table.carried = carried_in(event.settled)
            for seat, result in enumerate(event.settled.seats):
                if seat not in hand.gone:
                    _add_chips(table, result.player.id, result.chips)
        case "sealed":
            hand.phase = HAND_PHASE_SEALED
            table.rest_until_ms = table.time_ms + table.info.pace.next_hand_ms
            table.deal_at_ms = table.rest_until_ms
        case _:
            raise ValueError("the event is of no kind that this version knows")


def end_record(table: Table) -> None:
    """Sets the waits between hands, which depend on all of a record's events together."""
    hand = table.hand
    if hand and hand.phase != HAND_PHASE_SEALED:
        return
    pace, now_ms = table.info.pace, table.time_ms
    if table.match:
        deals_next = table.live_match and not table.match.decide_by_ms
        at_ms = table.deal_at_ms or max(now_ms, table.rest_until_ms)
        table.deal_at_ms, table.idle_at_ms = at_ms if deals_next else 0, 0
    elif len(table.can_be_dealt_in()) >= table.limits.players_min:
        full = len(table.seatings) == table.limits.players_max
        ends_ms = table.start_wait_ends_ms
        if not ends_ms or now_ms > ends_ms + START_WAIT_KEPT_MS:
            ends_ms = table.start_wait_ends_ms = now_ms + pace.start_wait_ms
        at_ms = max(now_ms if full else max(now_ms, ends_ms), table.rest_until_ms)
        table.deal_at_ms, table.idle_at_ms = min(table.deal_at_ms or at_ms, at_ms), 0
    else:
        idle_at_ms = table.idle_at_ms or now_ms + pace.idle_wait_ms
        table.deal_at_ms, table.idle_at_ms = 0, idle_at_ms if table.seatings else 0


def _start_match(table: Table, match: Match) -> None:
    table.match, table.deal_at_ms = match, 0
    for player_id in table.seatings:
        _replace_seating(table, player_id).stack = 0
    table.rest_until_ms = table.time_ms + _arrival_wait_ms(table)


def _change_match(table: Table, match: Match) -> None:
    """The rest between deals begins anew after the last answer, which may open further moves."""
    if table.match and table.match.decide_by_ms and not match.decide_by_ms:
        table.rest_until_ms = table.time_ms + table.info.pace.next_hand_ms
    table.match = match


def _arrival_wait_ms(table: Table) -> int:
    """Entrants who were seated without asking have the start wait to come to the first deal."""
    is_awaited = table.info.match.fixed_entrants and not table.hands
    return table.info.pace.start_wait_ms if is_awaited else 0


def _open(table: Table, opened: HandOpened, seed: bytes) -> None:
    table.hands = opened.number
    table.deal_at_ms = table.idle_at_ms = table.start_wait_ends_ms = 0
    opening, settings = _opening_of(table, opened), table.settings
    if table.match_rules:
        deal = table.match_rules.next_deal(opened.match, table.time_ms)
        opening, settings = opening._replace(stacks=deal.stacks), deal.settings
    table.hand = Hand(
        opened,
        opening,
        settings,
        id=opened.hand_id,
        number=opened.number,
        seed=seed,
        first_sequence=table.sequence + 1,
        seats={seating.player.id: seat for seat, seating in enumerate(opened.seats)},
        entropy_deadline_ms=table.time_ms + table.info.pace.entropy_wait_ms,
    )


def _opening_of(table: Table, opened: HandOpened) -> Opening:
    carried = None
    if opened.HasField("carried"):
        if table.game.carried_type is None:
            raise ValueError("this game carries nothing from hand to hand")
        carried = unpack(opened.carried, table.game.carried_type)
    return Opening(
        opened.number,
        stacks=tuple(seating.stack for seating in opened.seats),
        chairs=tuple(seating.chair for seating in opened.seats),
        seating_ids=tuple(seating.id for seating in opened.seats),
        carried=carried,
    )


def whose_turn_was_played(table: Table, record: Record) -> str:
    """The player whose turn the table plays in this record of the present hand, or empty."""
    if record.actor or not (table.hand and record.act.HasField("time_out")):
        return ""
    game, time_out = table.game, record.act.time_out
    is_turn = game.is_turn(unpack(time_out.command, game.command_type))
    return table.hand.opened.seats[time_out.seat].player.id if is_turn else ""


def _note_who_moved(table: Table, hand: Hand, record: Record) -> None:
    if record.actor in hand.timed_out:
        hand.timed_out -= {record.actor}
    elif player_id := whose_turn_was_played(table, record):
        hand.timed_out |= {player_id}


def _replace_seating(table: Table, player_id: str) -> Seating:
    """Puts a copy in the seating's place, for the caller to edit."""
    seating = table.seatings[player_id] = clone(table.seatings[player_id])
    return seating


def _sit_out(table: Table, event: SatOut) -> None:
    sitting_out = _replace_seating(table, event.player_id).sitting_out
    sitting_out.absence = event.absence
    sitting_out.until_ms = 0 if table.match else table.time_ms + SIT_OUT_MS
    note_stand_up_time(table)


def _add_chips(table: Table, player_id: str, chips: int) -> None:
    seating = _replace_seating(table, player_id)
    seating.stack += chips
    short = seating.stack < table.limits.stack_min
    by_ms = seating.top_up_by_ms or table.time_ms + table.info.pace.top_up_wait_ms
    seating.top_up_by_ms = by_ms if short else 0
    note_stand_up_time(table)


def _restart_clocks(table: Table) -> None:
    pace = table.info.pace
    table.deal_at_ms = table.idle_at_ms = table.start_wait_ends_ms = 0
    table.rest_until_ms = table.time_ms + max(pace.next_hand_ms, _arrival_wait_ms(table))
    if table.hand:
        table.hand.entropy_deadline_ms = table.time_ms + pace.entropy_wait_ms
        _put_off_deadlines(table, table.hand)
    for player_id, seating in table.seatings.items():
        if seating.top_up_by_ms:
            _replace_seating(table, player_id).top_up_by_ms = table.time_ms + pace.top_up_wait_ms
        if seating.sitting_out.until_ms:
            _replace_seating(table, player_id).sitting_out.until_ms = table.time_ms + SIT_OUT_MS
    note_stand_up_time(table)


def _put_off_deadlines(table: Table, hand: Hand) -> None:
    """For a game that restarts no clocks: its next deadline gets all the time that it had."""
    if hand.phase != HAND_PHASE_PLAYING or overrides(table.game, "resume"):
        return
    if deadline := table.game.deadline(hand.play):
        allowed_ms = max(deadline.at_ms - hand.moved_ms, _RESUMED_TURN_MIN_MS)
        hand.deadlines_from_ms = table.time_ms + allowed_ms
