"""The pieces into which verifying is cut. Each stands alone, so any core can take it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cardhall.api.table.v1.log_pb2 import Snapshot
from cardhall.audit.failures import Failure, Fault, Unreadable
from cardhall.audit.formats.plain_json import message_difference
from cardhall.audit.hands.keys import Keys
from cardhall.audit.hands.receipts import Held, ReceiptChecker
from cardhall.audit.hands.redecide import Referee, check_link
from cardhall.audit.hands.report import Report
from cardhall.eventlog.chain import BrokenLog, parse, table_before
from cardhall.eventlog.state import Hand, Table


@dataclass
class Segment:
    """A log from its start, or from a hand's first record, up to the next hand's first."""

    keys: Keys
    table_id: str
    #: Empty at the start of a log.
    hand_id: str = ""
    receipts: Sequence[Held] = ()
    records: list[bytes] = field(default_factory=list)
    #: The first record of the next hand, if there is one.
    following: bytes | None = None

    def check(self) -> Report:
        referee, report = Referee(self.keys, self.hand_id, self.table_id), Report()
        witnesses = _witnesses(self.receipts, report)
        report.hands = int(bool(self.hand_id))
        try:
            for body in self.records:
                was_in_hand = referee.in_hand
                ruling = referee.take(body)
                if was_in_hand or referee.in_hand:
                    for witness in witnesses:
                        witness.see(ruling)
                    if not referee.in_hand:
                        _conclude(ruling.table, witnesses, report)
            referee.require_seal()
        except Fault as fault:
            report.fail(referee.failure(fault))
        else:
            self._check_handover(referee.table, report)
        report.events, report.keys = referee.events, referee.signers
        return report

    def _check_handover(self, table: Table | None, report: Report) -> None:
        """The next hand must begin with the players and stacks that this stretch left."""
        if self.following is None or table is None:
            return
        record = parse(self.following)
        try:
            opened = table_before(record)
        except BrokenLog:
            return  # its own stretch says so
        try:
            if opened.hands > table.hands:
                problem = f"{opened.hands - table.hands} hand(s) before this one are missing"
                raise Fault(problem, f"hand {table.hands + 1}", f"hand {opened.hands + 1}")
            check_link(table, record)
            if table.closed:
                raise Fault("the hand was opened at a closed table")
            if found := message_difference(_standing(table), _standing(opened)):
                problem = f"the hand does not begin as the log before it ends: {found.path}"
                raise Fault(problem, found.expected, found.found)
        except Fault as fault:
            report.fail(Failure.of(fault, record.act.open_hand.hand_id, table.id, record.sequence))


@dataclass
class LoneHand:
    """A hand without the log around it."""

    keys: Keys
    hand_id: str
    records: Sequence[bytes]
    receipts: Sequence[Held] = ()

    def check(self) -> Report:
        referee, report = Referee(self.keys, self.hand_id), Report(hands=1)
        witnesses = _witnesses(self.receipts, report)
        try:
            for ruling in referee.hand(self.records):
                for witness in witnesses:
                    witness.see(ruling)
            _conclude(ruling.table, witnesses, report)
        except Fault as fault:
            report.fail(referee.failure(fault))
        report.events, report.keys = referee.events, referee.signers
        return report


def _witnesses(receipts: Sequence[Held], report: Report) -> list[ReceiptChecker]:
    witnesses = []
    for held in receipts:
        try:
            witnesses.append(ReceiptChecker(held))
        except Unreadable as cause:
            report.cannot_read(cause)
    return witnesses


def _conclude(table: Table, witnesses: Sequence[ReceiptChecker], report: Report) -> None:
    """The hand's records have all passed."""
    hand = table.hand
    assert hand is not None
    assert hand.settled is not None
    for witness in witnesses:
        report.receipts += 1
        if failure := witness.testify():
            report.fail(failure)
    report.verified += not report.failures
    report.voided += hand.settled.voided
    for seat in seats_without_entropy(hand):
        report.seats_without_entropy += 1
        report.reveals_withheld += bool(hand.commitments[seat])


def seats_without_entropy(hand: Hand) -> list[int]:
    """None in a hand that was voided before its deal."""
    if hand.play is None:
        return []
    return [seat for seat in hand.seats.values() if not hand.answers.get(seat)]


def _standing(table: Table) -> Snapshot:
    return Snapshot(info=table.info, seatings=table.by_chair(), hands=table.hands)
