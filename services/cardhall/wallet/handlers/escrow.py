"""The handlers of EscrowService."""

from cardhall.api.wallet.v1 import escrow_pb2 as pb
from cardhall.api.wallet.v1.escrow_rpc import EscrowHandlers
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Database
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.ids import require_id
from cardhall.wallet.ledger.accounts import CHIPS, item_asset
from cardhall.wallet.stakes.escrow_store import HoldTerms
from cardhall.wallet.stakes.hold_and_refund import Escrow


class EscrowService(EscrowHandlers):
    """Takes matchmaking's holds and refunds."""

    def __init__(self, db: Database, escrow: Escrow) -> None:
        self._db = db
        self._escrow = escrow

    async def hold(self, request: pb.HoldRequest, caller: Caller) -> pb.HoldResponse:
        require_id(request.offer_id, "offer_id")
        terms = _terms(request)
        async with self._db.transaction() as tx:
            refusal = await self._escrow.hold(tx, request.offer_id, terms)
        return pb.HoldResponse(refusal=refusal)

    async def refund(self, request: pb.RefundRequest, caller: Caller) -> pb.RefundResponse:
        require_id(request.offer_id, "offer_id")
        async with self._db.transaction() as tx:
            refusal = await self._escrow.refund(tx, request.offer_id)
        return pb.RefundResponse(refusal=refusal)


def _terms(request: pb.HoldRequest) -> HoldTerms:
    if request.chips > 0:
        return HoldTerms(request.player.id, CHIPS, request.chips)
    if not request.item:
        raise Refused(Reason.REASON_INVALID_REQUEST, "Hold 1 or more chips, or name an item.")
    require_id(request.item, "item")
    return HoldTerms(request.player.id, item_asset(request.item), 1)
