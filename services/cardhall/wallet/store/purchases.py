"""App Store purchases and their refunds.

The app's receipt and Apple's notifications arrive in any order and any number of times. Each only
updates the stored purchase. The coins credited are then reconciled with its unrefunded share.
"""

from typing import NamedTuple

from cardhall.api.wallet.v1.ledger_pb2 import Transfer, TransferKind
from cardhall.api.wallet.v1.store_pb2 import CallbackOutcome
from cardhall.refusals import quoted
from cardhall.runtime.db.database import Transaction
from cardhall.wallet.ledger.ledger import Ledger
from cardhall.wallet.providers.app_store import (
    WHOLE_SHARE,
    Notification,
    SignedPurchase,
    invalid_receipt,
)
from cardhall.wallet.settings import Settings
from cardhall.wallet.store.coins import give_coins, take_back_coins

_CHARGE = "ONE_TIME_CHARGE"
_REFUND_KINDS = ("REFUND", "REFUND_REVERSED")


class StoredPurchase(NamedTuple):
    """A row of `purchases`."""

    id: str
    #: Empty until one without an `appAccountToken` is redeemed.
    player_id: str
    #: Its worth when first seen, whatever the catalogue says later. 0 for an unknown product.
    coins: int
    credited: int = 0
    refunded_share: int = 0
    #: When Apple signed the newest notification of a refund or its reversal.
    refund_signed_ms: int = 0


class Purchases:
    """Credits a verified purchase's coins once, and takes them back after a refund."""

    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings = settings
        self._ledger = ledger

    async def redeem(
        self, tx: Transaction, player_id: str, purchase: SignedPurchase
    ) -> tuple[int, bool]:
        """Returns the purchase's coins, and whether they had been credited before."""
        stored = await self._load(tx, purchase)
        if stored and not stored.player_id:
            stored = stored._replace(player_id=player_id)
        if stored is None or stored.player_id != player_id:
            raise invalid_receipt(
                "This purchase was not made for this account. Pass the catalogue's "
                "app_account_token to StoreKit, and redeem with the account that bought."
            )
        if purchase.refunded_share or stored.refunded_share:
            raise invalid_receipt("This purchase was refunded, so it grants nothing.")
        if not stored.coins:
            product = quoted(purchase.product_id)
            raise invalid_receipt(f"The product {product} is not a pack of coins sold here.")
        return stored.coins, not await self._reconcile(tx, stored, purchase)

    async def apply_notification(
        self, tx: Transaction, notification: Notification
    ) -> CallbackOutcome.ValueType:
        purchase = notification.purchase
        if purchase is None or notification.kind not in (_CHARGE, *_REFUND_KINDS):
            return CallbackOutcome.CALLBACK_OUTCOME_IGNORED
        stored = await self._load(tx, purchase)
        if stored is None or (
            notification.kind == _CHARGE and not (stored.coins and stored.player_id)
        ):
            return CallbackOutcome.CALLBACK_OUTCOME_IGNORED
        is_newer = (
            notification.kind in _REFUND_KINDS and notification.signed_ms > stored.refund_signed_ms
        )
        if is_newer:
            share = (purchase.refunded_share or WHOLE_SHARE) if notification.kind == "REFUND" else 0
            stored = stored._replace(refunded_share=share, refund_signed_ms=notification.signed_ms)
        if await self._reconcile(tx, stored, purchase) or is_newer:
            return CallbackOutcome.CALLBACK_OUTCOME_APPLIED
        return CallbackOutcome.CALLBACK_OUTCOME_REPEATED

    async def _load(self, tx: Transaction, purchase: SignedPurchase) -> StoredPurchase | None:
        """None if the purchase names a wallet that is not here."""
        tier = self._settings.tier(purchase.product_id)
        coins = tier.coins * purchase.quantity if tier and purchase.consumable else 0
        if row := await tx.fetch_one("SELECT * FROM purchases WHERE id = $1", purchase.id):
            return StoredPurchase(*row)._replace(coins=row["coins"] or coins)
        token = purchase.app_account_token
        sql = "SELECT player_id FROM wallets WHERE app_account_token = $1"
        buyer = await tx.fetch_value(sql, token) if token else ""
        if buyer is None:
            return None
        return StoredPurchase(purchase.id, buyer, coins, refunded_share=purchase.refunded_share)

    async def _reconcile(
        self, tx: Transaction, stored: StoredPurchase, purchase: SignedPurchase
    ) -> bool:
        """Stores the purchase and credits or debits the difference. Returns whether coins moved."""
        # The refunded part is rounded down, in the player's favour.
        due = stored.coins - stored.coins * stored.refunded_share // WHOLE_SHARE
        if not stored.player_id:
            due = 0
        # The WHERE keeps a repeated receipt from costing a write to disk.
        await tx.execute(
            "INSERT INTO purchases VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE"
            " SET player_id = $2, coins = $3, credited = $4, refunded_share = $5,"
            " refund_news_ms = $6 WHERE (purchases.player_id, purchases.coins, purchases.credited,"
            " purchases.refunded_share, purchases.refund_news_ms) <> ($2, $3, $4, $5, $6)",
            *stored._replace(credited=due),
        )
        change = due - stored.credited
        if change < 0:
            kind = TransferKind.TRANSFER_KIND_PURCHASE_REFUND
            entries = await take_back_coins(tx, stored.player_id, -change)
        elif change > 0:
            restored = stored.refund_signed_ms and not stored.refunded_share
            kind = (
                TransferKind.TRANSFER_KIND_PURCHASE_RESTORED
                if restored
                else TransferKind.TRANSFER_KIND_PURCHASE
            )
            entries = await give_coins(tx, stored.player_id, change)
        else:
            return False
        key = f"app_store:{stored.id}:{stored.refund_signed_ms}"
        await self._ledger.post(
            tx, Transfer(key=key, kind=kind, memo=purchase.product_id, entries=entries)
        )
        return True
