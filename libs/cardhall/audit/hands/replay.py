"""A finished hand from one viewpoint, verified as it goes."""

from collections.abc import Iterator
from typing import NamedTuple

from cardhall.api.table.v1.history_pb2 import HandRecord, Verification, Viewpoint
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.api.table.v1.play_pb2 import Update
from cardhall.audit.failures import CheckFailed
from cardhall.audit.hands.irregularities import seats_without_entropy
from cardhall.audit.hands.keys import TrustedKeys
from cardhall.audit.hands.redecide import RecordVerifier
from cardhall.eventlog import updates
from cardhall.eventlog.state import Event, Table
from cardhall.games.interface import Viewer
from cardhall.refusals import Reason, Refused


class ReplayStep(NamedTuple):
    """One record of a replay, as its viewer saw it."""

    #: As it stands after the record. It changes with the next step.
    table: Table
    record: Record
    #: What the viewer saw of the record's events. Never empty.
    seen: list[Event]


class Replayer:
    """Replays a sealed hand for one viewpoint, verifying each record before it is shown."""

    def __init__(
        self, hand: HandRecord, viewpoint: Viewpoint, keys: TrustedKeys | None = None
    ) -> None:
        seat = viewpoint.seat if viewpoint.HasField("seat") else None
        self.viewer = Viewer(seat, viewpoint.all_open)
        #: Filled in once the steps have run out.
        self.verification = Verification()
        self._hand = hand
        self._keys = keys or TrustedKeys.as_claimed(hand.keys)

    def steps(self) -> Iterator[ReplayStep]:
        """Stops before the first record that fails."""
        verifier, verification = RecordVerifier(self._keys, self._hand.hand_id), self.verification
        try:
            for table, record, events in verifier.verify_hand(self._hand.records):
                self._require_seat(table)
                if seen := updates.visible(table, events, self.viewer):
                    yield ReplayStep(table, record, seen)
        except CheckFailed as failed:
            verification.failure = str(verifier.failure(failed))
        else:
            assert table.hand is not None
            verification.verified = True
            verification.key_id = record.act.seal_hand.key_id
            verification.seats_without_entropy.extend(seats_without_entropy(table.hand))
        verification.events = verifier.events

    def show(self, step: ReplayStep, update: Update) -> None:
        update.CopyFrom(updates.update_of(step.table, step.record, step.seen))
        updates.add_view(update, step.table, self.viewer)

    def _require_seat(self, table: Table) -> None:
        assert table.hand is not None
        seat, seats = self.viewer.seat, len(table.hand.seats)
        if seat is not None and not 0 <= seat < seats:
            message = f"This hand has no seat {seat}. Its seats are 0 to {seats - 1}."
            raise Refused(Reason.REASON_INVALID_REQUEST, message)
