"""Holds an offer's value, and gives it back or hands it on, exactly once.

Every yes and no is stored, since a call may arrive after its own retry.
"""

from cardhall.api.common.v1.common_pb2 import Refusal
from cardhall.api.wallet.v1 import escrow_pb2 as pb
from cardhall.api.wallet.v1.escrow_rpc import EscrowHandlers
from cardhall.api.wallet.v1.ledger_pb2 import OfferState, Transfer, TransferKind
from cardhall.refusals import Reason, Refused
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Row, Transaction
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.ids import require_id
from cardhall.wallet.ledger.accounts import CHIPS, escrow_of, item_asset, move, wallet_of
from cardhall.wallet.ledger.ledger import Ledger, LedgerError
from cardhall.wallet.ledger.wallets import Wallets
from cardhall.wallet.store.coins import require_no_debt

_HELD = OfferState.OFFER_STATE_HELD
_ACCEPTED = OfferState.OFFER_STATE_ACCEPTED
_REFUNDED = OfferState.OFFER_STATE_REFUNDED
_REFUSED = OfferState.OFFER_STATE_REFUSED


class EscrowService(EscrowHandlers):
    def __init__(self, env: Env, ledger: Ledger, wallets: Wallets) -> None:
        self._db = env.db
        self._world = env.world
        self._ledger = ledger
        self._wallets = wallets

    async def hold(self, request: pb.HoldRequest, caller: Caller) -> pb.HoldResponse:
        require_id(request.offer_id, "offer_id")
        terms = _terms(request)
        async with self._db.transaction() as tx:
            first = await _find(tx, request.offer_id)
            if first is None:
                return pb.HoldResponse(refusal=await self._hold_new(tx, request))
        # An offer that was refunded before any hold has no terms to compare.
        if first["player_id"] and _terms_of(first) != terms:
            message = "That offer id was used for another offer. Choose a new one."
            raise Refused(Reason.REASON_REQUEST_ID_REUSED, message)
        refusal = Refusal.FromString(first["refusal"]) if first["state"] == _REFUSED else None
        return pb.HoldResponse(refusal=refusal)

    async def refund(self, request: pb.RefundRequest, caller: Caller) -> pb.RefundResponse:
        offer_id = request.offer_id
        require_id(offer_id, "offer_id")
        async with self._db.transaction() as tx:
            offer = await _find(tx, offer_id)
            if offer is None:
                await self._record(tx, offer_id, "", "", 0)
                message = "This offer was withdrawn before anything was held. Make a new one."
                await _refuse(tx, offer_id, Refused(Reason.REASON_INVALID_REQUEST, message))
            elif offer["state"] == _ACCEPTED:
                message = "A table has accepted this offer, so it cannot be refunded."
                refusal = Refusal(reason=Reason.REASON_ALREADY_SEATED, message=message)
                return pb.RefundResponse(refusal=refusal)
            elif offer["state"] == _HELD:
                player_id, asset, amount = _terms_of(offer)
                back = Transfer(
                    key=f"refund:{offer_id}",
                    kind=TransferKind.TRANSFER_KIND_REFUND,
                    offer_id=offer_id,
                    entries=move(
                        amount, asset, escrow_of(offer_id, player_id), wallet_of(player_id)
                    ),
                )
                await self._ledger.post(tx, back)
                await _set_state(tx, offer_id, _REFUNDED)
        return pb.RefundResponse()

    async def _hold_new(self, tx: Transaction, request: pb.HoldRequest) -> Refusal | None:
        offer_id, (player_id, asset, amount) = request.offer_id, _terms(request)
        await self._wallets.ready(tx, player_id, bot=request.player.bot)
        await self._record(tx, offer_id, player_id, asset, amount)
        held = Transfer(
            key=f"hold:{offer_id}",
            kind=TransferKind.TRANSFER_KIND_HOLD,
            offer_id=offer_id,
            entries=move(amount, asset, wallet_of(player_id), escrow_of(offer_id, player_id)),
        )
        try:
            if request.item:
                await require_no_debt(tx, player_id)
            await self._ledger.post(tx, held)
        except Refused as refused:
            if refused.uncertain:
                raise
            await _refuse(tx, offer_id, refused)
            return refused.to_proto()
        return None

    async def _record(
        self, tx: Transaction, offer_id: str, player_id: str, asset: str, amount: int
    ) -> None:
        await tx.execute(
            "INSERT INTO offers VALUES ($1, $2, $3, $4, $5, $6, NULL)",
            offer_id,
            player_id,
            asset,
            amount,
            _HELD,
            self._world.now_ms(),
        )


async def mark_accepted(
    tx: Transaction, offer_id: str, player_id: str, asset: str, amount: int
) -> None:
    """Raises unless a table took exactly what the wallet held."""
    offer = await _find(tx, offer_id)
    if offer is None or offer["state"] not in (_HELD, _ACCEPTED):
        state = OfferState.Name(offer["state"]) if offer else "unknown"
        raise LedgerError(f"a table accepted the offer {offer_id}, which is {state} here")
    if _terms_of(offer) != (player_id, asset, amount):
        raise LedgerError(
            f"a table accepted {amount} {asset} of {player_id}, but the offer {offer_id} holds "
            f"{offer['amount']} {offer['asset']} of {offer['player_id']}"
        )
    await _set_state(tx, offer_id, _ACCEPTED)


def _terms(request: pb.HoldRequest) -> tuple[str, str, int]:
    """Whose value, which asset and how much."""
    if request.chips > 0:
        return request.player.id, CHIPS, request.chips
    if not request.item:
        raise Refused(Reason.REASON_INVALID_REQUEST, "Hold 1 or more chips, or name an item.")
    require_id(request.item, "item")
    return request.player.id, item_asset(request.item), 1


def _terms_of(offer: Row) -> tuple[str, str, int]:
    return offer["player_id"], offer["asset"], offer["amount"]


async def _find(tx: Transaction, offer_id: str) -> Row | None:
    return await tx.fetch_one("SELECT * FROM offers WHERE id = $1", offer_id)


async def _set_state(tx: Transaction, offer_id: str, state: OfferState.ValueType) -> None:
    await tx.execute("UPDATE offers SET state = $1 WHERE id = $2", state, offer_id)


async def _refuse(tx: Transaction, offer_id: str, refused: Refused) -> None:
    await tx.execute(
        "UPDATE offers SET state = $1, refusal = $2 WHERE id = $3",
        _REFUSED,
        refused.to_proto().SerializeToString(),
        offer_id,
    )
