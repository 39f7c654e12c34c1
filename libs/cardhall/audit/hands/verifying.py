"""Verifies every log of a data source, chosen hands, or exported files."""

from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from pathlib import Path

from cardhall.api.table.v1.history_pb2 import GetSealRequest, LogEnd
from cardhall.api.table.v1.receipt_pb2 import Receipt
from cardhall.audit.data_source import DataSource
from cardhall.audit.failures import Failure, Unreadable
from cardhall.audit.formats.hand_json import FORMAT, VERSION, HandFile, record_or_blank
from cardhall.audit.formats.read_json import read_document
from cardhall.audit.hands.keys import TrustedKeys
from cardhall.audit.hands.receipts import LazyReceipt, by_hand
from cardhall.audit.hands.report import VerificationReport
from cardhall.audit.hands.segments import Segment, StandaloneHand
from cardhall.audit.hands.workers import Check, run_checks
from cardhall.refusals import Reason, Refused

#: Is given the report so far, many times a second.
Progress = Callable[[VerificationReport], None]
ReceiptSources = Iterable[Receipt | Path]


async def verify_all(
    source: DataSource,
    *,
    table_id: str = "",
    keys: TrustedKeys | None = None,
    receipts: ReceiptSources = (),
    workers: int = 1,
    progress: Progress | None = None,
) -> VerificationReport:
    """Follows every log, or one table's, from its first record. So it finds missing hands."""
    report, pending = VerificationReport(keys_pinned=keys is not None), by_hand(receipts)
    splitter = _LogSplitter(source, keys, pending, report)
    await _run(splitter.checks(table_id), report, workers, progress)
    if table_id:
        await _look_up_unmatched(source, pending, report)
    else:
        for hand_id, unmatched in pending.items():
            _report_unmatched(unmatched, report, unsealed=hand_id in splitter.unsealed)
    return report


async def verify_hands(
    source: DataSource,
    hand_ids: AsyncIterator[str],
    *,
    keys: TrustedKeys | None = None,
    receipts: ReceiptSources = (),
    workers: int = 1,
    progress: Progress | None = None,
) -> VerificationReport:
    """Verifies each hand without the log around it, which a player's token allows."""
    report, pending = VerificationReport(keys_pinned=keys is not None), by_hand(receipts)

    async def checks() -> AsyncIterator[Check]:
        async for hand_id in hand_ids:
            hand = await source.hand(hand_id)
            trusted = keys or TrustedKeys.as_claimed(hand.keys)
            yield StandaloneHand(
                trusted, hand_id, list(hand.records), pending.pop(hand_id, ())
            ).check

    await _run(checks(), report, workers, progress)
    await _look_up_unmatched(source, pending, report)
    return report


async def verify_files(
    paths: Sequence[Path],
    *,
    keys: TrustedKeys | None = None,
    receipts: ReceiptSources = (),
    workers: int = 1,
    progress: Progress | None = None,
) -> VerificationReport:
    report, pending = VerificationReport(keys_pinned=keys is not None), by_hand(receipts)
    unmatched = dict(pending)

    async def checks() -> AsyncIterator[Check]:
        for path in paths:
            hand_id = _hand_id_in(path) if pending else ""
            unmatched.pop(hand_id, None)
            yield partial(_check_file, path, keys, pending.get(hand_id, ()))

    await _run(checks(), report, workers, progress)
    report.receipts_unmatched = sum(map(len, unmatched.values()))
    return report


def _hand_id_in(path: Path) -> str:
    try:
        return str(read_document(path, FORMAT, VERSION).get("hand_id"))
    except Unreadable:
        return ""  # its check says why


def _check_file(
    path: Path, keys: TrustedKeys | None, receipts: Sequence[LazyReceipt]
) -> VerificationReport:
    try:
        file = HandFile.read(path)
    except Unreadable as cause:
        report = VerificationReport()
        report.cannot_read(cause)
        return report
    hand = file.hand
    report = StandaloneHand(
        keys or TrustedKeys.as_claimed(hand.keys), hand.hand_id, hand.records, receipts
    ).check()
    report.failures = [
        each if each.file or each.problem in report.unreadable else replace(each, file=str(path))
        for each in report.failures
    ]
    if not report.failures and (failure := file.first_edit()):
        report.verified = 0
        report.fail(failure)
    return report


async def _run(
    checks: AsyncIterator[Check],
    report: VerificationReport,
    workers: int,
    progress: Progress | None,
) -> None:
    async with aclosing(run_checks(checks, workers)) as parts:
        async for part in parts:
            report.add(part)
            if progress:
                progress(report)


class _LogSplitter:
    """Splits logs into segments, and checks each log's end against the server's indexes."""

    def __init__(
        self,
        source: DataSource,
        keys: TrustedKeys | None,
        pending: dict[str, list[LazyReceipt]],
        report: VerificationReport,
    ) -> None:
        self.unsealed: set[str] = set()
        self._source = source
        self._pinned = keys
        self._receipts = pending
        self._report = report
        self._asked_for: set[str] = set()

    async def checks(self, table_id: str) -> AsyncIterator[Check]:
        keys = self._pinned or TrustedKeys.as_claimed(await self._source.keys())
        segment, hands, sequence = None, 0, 0
        async for part in self._source.logs(table_id):
            if segment is None or segment.table_id != part.table_id:
                if segment:
                    self._fail(segment.table_id, "the server did not give the end of the log")
                segment, hands, sequence = Segment(keys, part.table_id), 0, 0
            for body in part.records:
                record = record_or_blank(body)
                if not sequence and not (record.sequence == 1 and record.offer.HasField("buy_in")):
                    self._fail(part.table_id, "the start of the log is missing or damaged")
                sequence = record.sequence or sequence + 1
                if record.act.HasField("open_hand"):
                    segment.following = body
                    yield segment.check
                    hand_id, hands = record.act.open_hand.hand_id, hands + 1
                    segment = Segment(keys, part.table_id, hand_id, self._receipts.pop(hand_id, ()))
                signer = record.act.open_hand.key_id or record.act.seal_hand.key_id
                if signer and signer not in keys.by_id and signer not in self._asked_for:
                    self._asked_for.add(signer)  # it may have been made since the audit began
                    keys = segment.keys = self._pinned or TrustedKeys.as_claimed(
                        await self._source.keys()
                    )
                segment.records.append(body)
            if part.HasField("end"):
                yield segment.check
                self._check_end(part.table_id, part.end, hands, sequence)
                segment = None
        if segment:
            self._fail(segment.table_id, "the server did not give the end of the log")

    def _check_end(self, table_id: str, end: LogEnd, hands: int, sequence: int) -> None:
        if end.unsealed_hand_id:
            self.unsealed.add(end.unsealed_hand_id)
            self._report.unsealed += 1
        if end.damage:
            self._fail(table_id, f"the server set this table aside: {end.damage}")
        if sequence < end.sequence:
            problem = "the end of the log is missing"
            self._fail(table_id, problem, f"{end.sequence} records or more", str(sequence))
        if hands != end.hands_sealed:
            problem = f"hands are missing from the {'log' if hands < end.hands_sealed else 'index'}"
            self._fail(table_id, problem, f"{end.hands_sealed} as indexed", f"{hands} in the log")

    def _fail(self, table_id: str, problem: str, expected: str = "", found: str = "") -> None:
        self._report.fail(Failure(problem, table_id=table_id, expected=expected, found=found))


async def _look_up_unmatched(
    source: DataSource, pending: Mapping[str, list[LazyReceipt]], report: VerificationReport
) -> None:
    """Of the receipts that no verified hand has taken, finds those whose hands are gone."""
    for hand_id, unmatched in pending.items():
        try:
            await source.history.get_seal(GetSealRequest(hand_id=hand_id))
        except Refused as refused:
            if refused.reason in (Reason.REASON_NOT_FOUND, Reason.REASON_HAND_IN_PROGRESS):
                unsealed = refused.reason == Reason.REASON_HAND_IN_PROGRESS
                _report_unmatched(unmatched, report, unsealed=unsealed)
                continue
            if refused.reason != Reason.REASON_FORBIDDEN:
                raise
        report.receipts_unmatched += len(unmatched)


def _report_unmatched(
    receipts: Iterable[LazyReceipt], report: VerificationReport, *, unsealed: bool
) -> None:
    for receipt in receipts:
        if unsealed and not receipt.sealed:
            report.receipts_unmatched += 1
        else:
            lacks = "its seal" if unsealed else "it"
            problem = (
                f"a receipt shows this hand, and the log lacks {lacks}: it was cut off or removed"
            )
            report.fail(Failure(problem, receipt.hand_id, file=receipt.file))
