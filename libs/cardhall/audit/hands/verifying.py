"""Verifies every log of a data source, chosen hands and matches, or exported files."""

import re
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import aclosing, closing
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from cardhall.api.table.v1.events_pb2 import SealKey
from cardhall.api.table.v1.history_pb2 import GetSealRequest, LogEnd
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.api.table.v1.receipt_pb2 import Receipt
from cardhall.audit.checkpoints.hand_proofs import check_proof_beside
from cardhall.audit.data_source import DataSource
from cardhall.audit.failures import Failure, Unreadable
from cardhall.audit.formats.match_json import MatchFile, MatchLog, read_exported
from cardhall.audit.hands.index_checks import logs_with_indexes_checked
from cardhall.audit.hands.keys import TrustedKeys
from cardhall.audit.hands.places import SeenHands
from cardhall.audit.hands.receipt_index import signed_by_hand
from cardhall.audit.hands.receipts import LazyReceipt
from cardhall.audit.hands.report import LISTED_MAX, VerificationReport
from cardhall.audit.hands.segments import Segment, StandaloneHand
from cardhall.audit.hands.workers import Check, run_checks
from cardhall.audit.matches.whole_match import WholeMatch
from cardhall.publiclog.checkpoints import Checkpoint
from cardhall.refusals import Reason, Refused

#: Is given the report so far, many times a second.
Progress = Callable[[VerificationReport], None]
ReceiptSources = Iterable[Receipt | Path]


def is_match_id(text: str) -> bool:
    """A match has its table's id, which a room or a tournament gave it."""
    return bool(re.fullmatch(r"tn?_[a-z0-9_]+", text))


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
    report = VerificationReport(keys_pinned=keys is not None)
    trusted = await _trusted(source, keys)
    pending = signed_by_hand(receipts, trusted, report)
    splitter = _LogSplitter(source, keys, pending, report)
    with closing(SeenHands()) as seen:
        await _run(splitter.checks(table_id), report, seen, workers, progress)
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
    """Verifies each hand without the log around it, which a player's token allows.

    The id of a match stands for all its records.
    """
    report = VerificationReport(keys_pinned=keys is not None)
    trusted = await _trusted(source, keys)
    pending = signed_by_hand(receipts, trusted, report)

    async def checks() -> AsyncIterator[Check]:
        nonlocal trusted
        async for hand_id in hand_ids:
            read = await (source.match if is_match_id(hand_id) else source.hand)(hand_id)
            if not keys and any(key.id not in trusted.by_id for key in read.keys):
                trusted = await _trusted(source, keys)  # it was made since the audit began
            if isinstance(read, MatchLog):
                own = {each: pending.pop(each, []) for each in read.hand_ids()}
                yield WholeMatch(trusted, read, own).check
            else:
                records = list(read.records)
                yield StandaloneHand(trusted, hand_id, records, pending.pop(hand_id, ())).check

    with closing(SeenHands()) as seen:
        await _run(checks(), report, seen, workers, progress)
    await _look_up_unmatched(source, pending, report)
    return report


async def verify_files(
    paths: Sequence[Path],
    *,
    checkpoint: Checkpoint | None = None,
    keys: TrustedKeys | None = None,
    receipts: ReceiptSources = (),
    workers: int = 1,
    progress: Progress | None = None,
) -> VerificationReport:
    """Without pinned keys, it shows only that the files agree with the keys that they hold."""
    report, receipts = VerificationReport(keys_pinned=keys is not None), list(receipts)
    outlines = {path: _outline_of(path) for path in paths} if receipts else {}
    claimed = (key for _, own_keys in outlines.values() for key in own_keys)
    pending = signed_by_hand(receipts, keys or TrustedKeys.as_claimed(claimed), report)
    unmatched = dict(pending)

    async def checks() -> AsyncIterator[Check]:
        for path in paths:
            own = {each: pending.get(each, []) for each in (outlines[path][0] if pending else ())}
            for hand_id in own:
                unmatched.pop(hand_id, None)
            yield partial(_check_file, path, keys, own, checkpoint)

    with closing(SeenHands()) as seen:
        await _run(checks(), report, seen, workers, progress)
        if len(paths) > 1:
            report.gaps = list(islice(seen.gaps(), LISTED_MAX))
        for receipt in (receipt for each in unmatched.values() for receipt in each):
            if len(unmatched) < len(pending) and _may_be_in_play(receipt, seen):
                report.receipts_unmatched += 1
            else:
                problem = "a signed receipt shows this hand, and no file holds it"
                report.fail(Failure(problem, receipt.hand_id, file=receipt.file))
    return report


def _outline_of(path: Path) -> tuple[list[str], Sequence[SealKey]]:
    """A file's hand ids and keys."""
    try:
        file = read_exported(path)
    except Unreadable:
        return [], []  # its check says why
    if isinstance(file, MatchFile):
        return file.match.hand_ids(), file.match.keys
    return [file.hand.hand_id], [copy(key) for key in file.hand.keys]


def _may_be_in_play(receipt: LazyReceipt, seen: SeenHands) -> bool:
    """It has no seal, and its table's files stop before it."""
    kept = receipt.open(outline=True)
    number = kept.updates[0].view.hand.number if kept.updates else 0
    return not receipt.sealed and seen.last_number(kept.table_id) < max(number, 1)


async def _trusted(source: DataSource, pinned: TrustedKeys | None) -> TrustedKeys:
    published = await source.keys()
    return pinned.dated_by(published) if pinned else TrustedKeys.as_claimed(published)


def _check_file(
    path: Path,
    keys: TrustedKeys | None,
    receipts: Mapping[str, Sequence[LazyReceipt]],
    checkpoint: Checkpoint | None,
) -> VerificationReport:
    try:
        file = read_exported(path)
    except Unreadable as cause:
        report = VerificationReport()
        report.cannot_read(cause)
        return report
    read = file.match if isinstance(file, MatchFile) else file.hand
    trusted = keys or TrustedKeys.as_claimed(read.keys)
    if isinstance(read, MatchLog):
        report = WholeMatch(trusted, read, receipts).check()
    else:
        own = receipts.get(read.hand_id, ())
        report = StandaloneHand(trusted, read.hand_id, read.records, own).check()
    report.failures = [
        each if each.file or each.problem in report.unreadable else replace(each, file=str(path))
        for each in report.failures
    ]
    if not report.failures and (failure := file.first_edit()):
        report.verified, report.places = 0, []
        report.fail(failure)
    report.places = [place._replace(file=str(path)) for place in report.places]
    check_proof_beside(path, read, keys, checkpoint, report)
    return report


async def _run(
    checks: AsyncIterator[Check],
    report: VerificationReport,
    seen: SeenHands,
    workers: int,
    progress: Progress | None,
) -> None:
    async with aclosing(run_checks(checks, workers)) as parts:
        async for part in parts:
            places, part.places = part.places, []
            report.add(part)
            for place in places:
                if seen.is_copy(place):
                    report.add(VerificationReport(hands=-1, verified=-1, copies=1))
                elif conflict := seen.add(place):
                    report.fail(conflict)
            if progress:
                progress(report)
    report.verified -= seen.count_in_conflict()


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
        keys = await _trusted(self._source, self._pinned)
        segment, hands, sequence = None, 0, 0
        async for part, records in logs_with_indexes_checked(self._source, table_id, self._report):
            if segment is None or segment.table_id != part.table_id:
                if segment:
                    self._fail(segment.table_id, "the server did not give the end of the log")
                segment, hands, sequence = Segment(keys, part.table_id), 0, 0
            for body, record in zip(part.records, records, strict=True):
                if not (sequence or _opens_table(record)):
                    self._fail(part.table_id, "the start of the log is missing or damaged")
                sequence = record.sequence or sequence + 1
                if record.HasField("act"):
                    act = record.act
                    if act.HasField("open_hand"):
                        segment.following = body
                        yield segment.check
                        hand_id, hands = act.open_hand.hand_id, hands + 1
                        receipts = self._receipts.pop(hand_id, ())
                        segment = Segment(keys, part.table_id, hand_id, receipts)
                    signer = act.open_hand.key_id or act.seal_hand.key_id
                    if signer and signer not in keys.by_id and signer not in self._asked_for:
                        self._asked_for.add(signer)  # it may have been made since the audit began
                        keys = segment.keys = await _trusted(self._source, self._pinned)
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
        if end.key_lost:
            self._report.add(VerificationReport(keys_lost=[end.unsealed_hand_id]))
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


def _opens_table(record: Record) -> bool:
    opens = record.offer.HasField("buy_in") or record.act.HasField("open_match")
    return opens and record.sequence == 1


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
