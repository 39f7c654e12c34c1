"""Computes each leaf again from the tables' logs and the ledger, and names those that differ."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256

from cardhall.api.table.v1.log_pb2 import Record
from cardhall.api.wallet.v1.ledger_pb2 import ListTransfersRequest
from cardhall.audit.checkpoints.leaf_index import LeafIndex
from cardhall.audit.data_source import DataSource, pages
from cardhall.audit.failures import Failure
from cardhall.audit.formats.hand_json import record_or_blank
from cardhall.publiclog.transfer_chain import CHAIN_START, chain_hash
from cardhall.runtime.rpc.paging import PAGE_SIZE_MAX

Fail = Callable[[Failure], None]


@dataclass
class Covered:
    """How much of the data was found as the checkpoint has it, and how much came after."""

    hands: int = 0
    transfers: int = 0
    later_hands: int = 0
    #: When the oldest of the later hands says that it ended.
    later_since_ms: int = 0


async def compare_logs(source: DataSource, index: LeafIndex, covered: Covered, fail: Fail) -> None:
    log = None
    async for part in source.logs():
        if log is None or log.table_id != part.table_id:
            log = _TableLog(part.table_id, index, covered, fail)
        for body in part.records:
            log.add(body)
    for hand_id in index.unseen_hands():
        fail(Failure("the checkpoint covers this hand, and it is gone", hand_id))
    for table_id, sequence in index.unseen_records():
        problem = "the checkpoint covers the table's log up to this record, and it is gone"
        fail(Failure(problem, table_id=table_id, sequence=sequence))


class _TableLog:
    """Follows one table's hash chain, by which a leaf covers all records before its own."""

    def __init__(self, table_id: str, index: LeafIndex, covered: Covered, fail: Fail) -> None:
        self.table_id = table_id
        self._index = index
        self._covered = covered
        self._fail = fail
        self._head_hash = b""
        self._sequence = 0
        #: A fault since the last leaf. It is the checkpoint's concern only if a leaf follows.
        self._fault: Failure | None = None

    def add(self, body: bytes) -> None:
        record = record_or_blank(body)
        self._sequence = record.sequence or self._sequence + 1
        if (record.previous_hash, record.table_id) != (self._head_hash, self.table_id):
            problem = "the hash chain breaks here, among records that the checkpoint covers"
            self._fault = self._fault or self._failure(problem)
        self._head_hash = sha256(body).digest()
        if not record.act.HasField("seal_hand"):
            if hashes := self._index.hashes_of_record(self.table_id, self._sequence):
                self._compare(hashes, "the table's log up to this record")
            return
        hand_id = next((e.sealed.hand_id for e in record.events if e.HasField("sealed")), "")
        if hashes := self._index.hashes_of_hand(hand_id):
            self._covered.hands += self._compare(hashes, "this hand, or its table's log,", hand_id)
        else:
            self._add_later_hand(hand_id, record)

    def _add_later_hand(self, hand_id: str, seal: Record) -> None:
        self._covered.later_hands += 1
        since_ms = self._covered.later_since_ms
        self._covered.later_since_ms = min(since_ms or seal.time_ms, seal.time_ms)
        problem = "the checkpoint lacks this hand, but covers later records of its table"
        self._fault = self._fault or self._failure(problem, hand_id)

    def _compare(self, hashes: list[bytes], what: str, hand_id: str = "") -> bool:
        fault, self._fault = self._fault, None
        if fault:
            self._fail(fault)
        if hashes != [self._head_hash]:
            self._fail(self._failure(f"{what} has changed since the checkpoint", hand_id))
            return False
        return not fault

    def _failure(self, problem: str, hand_id: str = "") -> Failure:
        return Failure(problem, hand_id, self.table_id, self._sequence)


async def compare_ledger(
    source: DataSource, index: LeafIndex, covered: Covered, fail: Fail
) -> None:
    """Stops at the first leaf that differs, since every later hash of the chain does too."""
    leaves = index.ledger_leaves()
    leaf, chain, number = next(leaves, None), CHAIN_START, 0
    if leaf is None:
        return
    request = ListTransfersRequest(page_size=PAGE_SIZE_MAX)
    async for page in pages(source.ledger.list_transfers, request):
        for transfer in page.transfers:
            chain, number = chain_hash(chain, transfer), transfer.number
            while leaf.last_transfer <= number:
                if leaf != (number, chain):
                    fail(Failure(_ledger_changed(covered.transfers + 1, leaf.last_transfer)))
                    return
                covered.transfers = number
                if (leaf := next(leaves, None)) is None:
                    return
    last = max((each.last_transfer for each in leaves), default=leaf.last_transfer)
    fail(Failure(f"the checkpoint covers {last:,} transfers, and the ledger ends at {number:,}"))


def _ledger_changed(first: int, last: int) -> str:
    where = f"transfer {last:,}" if first >= last else f"one of transfers {first:,} to {last:,}"
    return f"the ledger has changed since the checkpoint, first at {where}"
