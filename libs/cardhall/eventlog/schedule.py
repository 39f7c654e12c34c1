"""What the table does next by itself, and when."""

from typing import Literal

from cardhall.api.table.v1.play_pb2 import HAND_PHASE_PLAYING, HAND_PHASE_SETTLED
from cardhall.eventlog.state import Table

Due = tuple[int, Literal["open_hand", "close_entropy", "time_out", "seal_hand", "sweep"]]


def next_act(table: Table) -> Due | None:
    hand = table.hand
    due: Due | None = None
    if hand and hand.phase == HAND_PHASE_PLAYING:
        deadline = table.game.deadline(hand.play)
        assert deadline is not None
        due = (deadline.at_ms, "time_out")
    elif hand and hand.phase == HAND_PHASE_SETTLED:
        return table.time_ms, "seal_hand"
    elif hand and hand.settled is None:
        due = (hand.entropy_deadline_ms, "close_entropy")
    elif table.deal_at_ms:
        due = (table.deal_at_ms, "open_hand")
    elif table.idle_at_ms:
        due = (table.idle_at_ms, "sweep")
    if not table.top_up_by_ms:
        return due
    sweep: Due = (table.top_up_by_ms, "sweep")
    return min(due or sweep, sweep)
