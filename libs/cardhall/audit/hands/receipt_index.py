"""Sorts receipts by hand, and rejects those that the house did not sign."""

from collections.abc import Iterable
from pathlib import Path

from cardhall.api.table.v1.receipt_pb2 import Receipt
from cardhall.audit.failures import CheckFailed
from cardhall.audit.hands.keys import TrustedKeys
from cardhall.audit.hands.receipts import LazyReceipt
from cardhall.audit.hands.report import VerificationReport
from cardhall.eventlog.fairness import commitment_statement, seal_statement


def signed_by_hand(
    receipts: Iterable[Receipt | Path], keys: TrustedKeys, report: VerificationReport
) -> dict[str, list[LazyReceipt]]:
    """Anyone can write a receipt. Without true signatures it is no evidence against the house."""
    grouped: dict[str, list[LazyReceipt]] = {}
    for receipt in map(LazyReceipt.of, receipts):
        try:
            _check_signatures(receipt.open(outline=True), keys)
        except CheckFailed as failed:
            name = receipt.file or f"of {receipt.hand_id}"
            rejection = f"the receipt {name} is rejected, and was not compared: {failed.problem}"
            report.add(VerificationReport(receipts_rejected=[rejection]))
        else:
            grouped.setdefault(receipt.hand_id, []).append(receipt)
    return grouped


def _check_signatures(receipt: Receipt, keys: TrustedKeys) -> None:
    if not receipt.signature:
        raise CheckFailed("it holds no signature")
    statement = commitment_statement(receipt.hand_id, receipt.commitment)
    keys.check("its commitment", receipt.key_id, receipt.signature, statement)
    if receipt.HasField("seal"):
        seal = receipt.seal
        statement = seal_statement(receipt.hand_id, seal.head_hash)
        keys.check("its seal", seal.key_id, seal.signature, statement)
