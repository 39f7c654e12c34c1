"""Keeps the coins of each App Store purchase equal to the part of it that stands paid.

The app's claim and Apple's notifications arrive in any order and any number of times. Each only
says what is true of the purchase, and the ledger is brought into line with that.
"""

from typing import NamedTuple

from cardhall.api.wallet.v1.ledger_pb2 import Transfer, TransferKind
from cardhall.api.wallet.v1.store_pb2 import CallbackOutcome
from cardhall.refusals import quoted
from cardhall.runtime.db.database import Transaction
from cardhall.wallet.ledger.ledger import Ledger
from cardhall.wallet.providers.app_store import WHOLE_SHARE, Notification, Purchase, invalid_receipt
from cardhall.wallet.settings import Settings
from cardhall.wallet.store.coins import give_coins, take_back_coins

_CHARGE = "ONE_TIME_CHARGE"
_REFUND_NEWS = ("REFUND", "REFUND_REVERSED")


class Standing(NamedTuple):
    """A row of `purchases`."""

    id: str
    player_id: str
    #: Its worth when first seen, whatever the catalogue says later. 0 for an unknown product.
    coins: int
    credited: int = 0
    refunded_share: int = 0
    #: When Apple signed the newest notification of a refund or its reversal.
    refund_news_ms: int = 0


class Purchases:
    def __init__(self, settings: Settings, ledger: Ledger) -> None:
        self._settings = settings
        self._ledger = ledger

    async def redeem(self, tx: Transaction, player_id: str, purchase: Purchase) -> tuple[int, bool]:
        """Returns the purchase's coins, and whether they had been credited before."""
        standing = await self._standing(tx, purchase)
        if standing is None or standing.player_id != player_id:
            raise invalid_receipt(
                "This purchase was not made for this account. Pass the catalogue's "
                "app_account_token to StoreKit, and redeem with the account that bought."
            )
        if purchase.refunded_share or standing.refunded_share:
            raise invalid_receipt("This purchase was refunded, so it grants nothing.")
        if not standing.coins:
            product = quoted(purchase.product_id)
            raise invalid_receipt(f"The product {product} is not a pack of coins sold here.")
        return standing.coins, not await self._reconcile(tx, standing, purchase)

    async def hear(self, tx: Transaction, news: Notification) -> CallbackOutcome.ValueType:
        purchase = news.purchase
        if purchase is None or news.kind not in (_CHARGE, *_REFUND_NEWS):
            return CallbackOutcome.CALLBACK_OUTCOME_IGNORED
        standing = await self._standing(tx, purchase)
        if standing is None or (news.kind == _CHARGE and not standing.coins):
            return CallbackOutcome.CALLBACK_OUTCOME_IGNORED
        is_news = news.kind in _REFUND_NEWS and news.signed_ms > standing.refund_news_ms
        if is_news:
            share = (purchase.refunded_share or WHOLE_SHARE) if news.kind == "REFUND" else 0
            standing = standing._replace(refunded_share=share, refund_news_ms=news.signed_ms)
        if await self._reconcile(tx, standing, purchase) or is_news:
            return CallbackOutcome.CALLBACK_OUTCOME_APPLIED
        return CallbackOutcome.CALLBACK_OUTCOME_REPEATED

    async def _standing(self, tx: Transaction, purchase: Purchase) -> Standing | None:
        """None if the purchase names no wallet here."""
        tier = self._settings.tier(purchase.product_id)
        coins = tier.coins * purchase.quantity if tier and purchase.consumable else 0
        if row := await tx.fetch_one("SELECT * FROM purchases WHERE id = $1", purchase.id):
            return Standing(*row)._replace(coins=row["coins"] or coins)
        buyer = await tx.fetch_value(
            "SELECT player_id FROM wallets WHERE app_account_token = $1", purchase.app_account_token
        )
        if buyer is None:
            return None
        return Standing(purchase.id, buyer, coins, refunded_share=purchase.refunded_share)

    async def _reconcile(self, tx: Transaction, standing: Standing, purchase: Purchase) -> bool:
        """Stores the standing, and returns whether coins had to move."""
        # The refunded part is rounded down, in the player's favour.
        due = standing.coins - standing.coins * standing.refunded_share // WHOLE_SHARE
        await tx.execute(
            "INSERT INTO purchases VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE"
            " SET coins = $3, credited = $4, refunded_share = $5, refund_news_ms = $6",
            *standing._replace(credited=due),
        )
        change = due - standing.credited
        if change < 0:
            kind = TransferKind.TRANSFER_KIND_PURCHASE_REFUND
            entries = await take_back_coins(tx, standing.player_id, -change)
        elif change > 0:
            restored = standing.refund_news_ms and not standing.refunded_share
            kind = (
                TransferKind.TRANSFER_KIND_PURCHASE_RESTORED
                if restored
                else TransferKind.TRANSFER_KIND_PURCHASE
            )
            entries = await give_coins(tx, standing.player_id, change)
        else:
            return False
        key = f"app_store:{standing.id}:{standing.refund_news_ms}"
        await self._ledger.post(
            tx, Transfer(key=key, kind=kind, memo=purchase.product_id, entries=entries)
        )
        return True
