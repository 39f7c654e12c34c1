"""Sums what the issuer gave out and took back, by kind of transfer and asset."""

from dataclasses import dataclass

from cardhall.api.wallet.v1 import ledger_pb2 as pb
from cardhall.audit.ledger.ledger_checks import ISSUER, kind_name


@dataclass
class IssueTotal:
    """The two directions are kept apart, so that opposite adjustments do not cancel."""

    kind: str
    asset: str
    transfers: int = 0
    issued: int = 0
    withdrawn: int = 0


class IssueTotals:
    """Is given transfers one at a time, and keeps only their sums."""

    def __init__(self) -> None:
        self._totals: dict[tuple[str, int], IssueTotal] = {}

    def add(self, transfer: pb.Transfer) -> None:
        for entry in transfer.entries:
            if entry.account.kind == ISSUER:
                empty = IssueTotal(kind_name(pb.TransferKind, transfer.kind), entry.asset)
                total = self._totals.setdefault((entry.asset, transfer.kind), empty)
                total.transfers += 1
                total.issued += max(-entry.amount, 0)
                total.withdrawn += max(entry.amount, 0)

    def rows(self) -> list[IssueTotal]:
        """By asset, then kind."""
        return [self._totals[key] for key in sorted(self._totals)]
