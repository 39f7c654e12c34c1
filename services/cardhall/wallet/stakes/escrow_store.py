"""The stored state of each offer: held, accepted, refunded or refused.

Refusals are stored too, since a call may arrive after its own retry and must get the same answer.
"""

from typing import NamedTuple

from cardhall.api.common.v1.common_pb2 import Refusal
from cardhall.api.wallet.v1.ledger_pb2 import OfferState
from cardhall.runtime.db.database import Transaction
from cardhall.wallet.ledger.ledger import LedgerError


class HoldTerms(NamedTuple):
    """What an offer puts in escrow. Empty if its refund came before any hold."""

    player_id: str = ""
    asset: str = ""
    amount: int = 0


class EscrowRow(NamedTuple):
    """A row of `offers`."""

    terms: HoldTerms
    state: OfferState.ValueType
    refusal: Refusal | None


async def find(tx: Transaction, offer_id: str) -> EscrowRow | None:
    sql = "SELECT player_id, asset, amount, state, refusal FROM offers WHERE id = $1"
    if (row := await tx.fetch_one(sql, offer_id)) is None:
        return None
    *terms, state, refusal = row
    return EscrowRow(HoldTerms(*terms), state, Refusal.FromString(refusal) if refusal else None)


async def add(tx: Transaction, offer_id: str, terms: HoldTerms, now_ms: int) -> None:
    sql = "INSERT INTO offers VALUES ($1, $2, $3, $4, $5, $6, NULL)"
    await tx.execute(sql, offer_id, *terms, OfferState.OFFER_STATE_HELD, now_ms)


async def set_state(tx: Transaction, offer_id: str, state: OfferState.ValueType) -> None:
    await tx.execute("UPDATE offers SET state = $1 WHERE id = $2", state, offer_id)


async def mark_refused(tx: Transaction, offer_id: str, refusal: Refusal) -> None:
    sql = "UPDATE offers SET state = $1, refusal = $2 WHERE id = $3"
    await tx.execute(sql, OfferState.OFFER_STATE_REFUSED, refusal.SerializeToString(), offer_id)


async def mark_accepted(tx: Transaction, offer_id: str, taken: HoldTerms) -> None:
    """Raises unless a table took exactly what the wallet held."""
    offer = await find(tx, offer_id)
    accepted = OfferState.OFFER_STATE_ACCEPTED
    if offer is None or offer.state not in (OfferState.OFFER_STATE_HELD, accepted):
        state = OfferState.Name(offer.state) if offer else "unknown"
        raise LedgerError(f"a table accepted the offer {offer_id}, which is {state} here")
    if (held := offer.terms) != taken:
        raise LedgerError(
            f"a table accepted {taken.amount} {taken.asset} of {taken.player_id}, but the offer "
            f"{offer_id} holds {held.amount} {held.asset} of {held.player_id}"
        )
    await set_state(tx, offer_id, accepted)
