"""The handlers of StoreService."""

from collections.abc import Iterable

from cardhall.api.wallet.v1 import store_pb2 as pb
from cardhall.api.wallet.v1.ledger_pb2 import Transfer, TransferKind
from cardhall.api.wallet.v1.store_rpc import StoreHandlers
from cardhall.refusals import Reason, Refused, quoted
from cardhall.runtime.allowance import Allowance
from cardhall.runtime.db.database import Database, Transaction
from cardhall.runtime.rpc import Caller
from cardhall.wallet.idempotency import run_once
from cardhall.wallet.ledger.accounts import COINS, ISSUER, item_asset, move, wallet_of
from cardhall.wallet.ledger.ledger import Ledger
from cardhall.wallet.players.wallets import Wallets, app_account_token
from cardhall.wallet.providers.app_store import AppStoreVerifier
from cardhall.wallet.settings import Placement, Settings
from cardhall.wallet.store.ad_rewards import AdRewards
from cardhall.wallet.store.coins import give_coins, require_no_debt
from cardhall.wallet.store.purchases import Purchases

TEST_STORE_LABEL = "Test store: no real money is charged"
ITEMS_AT_ONCE_MAX = 100
_PURCHASES_PER_10_MINUTES = 600


class StoreService(StoreHandlers):
    """Serves the catalogue and ad placements, and sells coins and items."""

    def __init__(
        self,
        db: Database,
        settings: Settings,
        ledger: Ledger,
        wallets: Wallets,
        apple: AppStoreVerifier,
        purchases: Purchases,
        rewards: AdRewards,
    ) -> None:
        self._db = db
        self._settings = settings
        self._ledger = ledger
        self._wallets = wallets
        self._apple = apple
        self._purchases = purchases
        self._rewards = rewards
        self._allowance = Allowance(_PURCHASES_PER_10_MINUTES, "store purchases")

    async def get_catalogue(
        self, request: pb.GetCatalogueRequest, caller: Caller
    ) -> pb.GetCatalogueResponse:
        await self._wallets.prepare_for_read(caller)
        settings = self._settings
        return pb.GetCatalogueResponse(
            tiers=[pb.CoinTier(**tier.model_dump()) for tier in settings.tiers],
            items=[pb.Item(**item.model_dump()) for item in settings.items],
            test_store=settings.test_store,
            test_store_label=TEST_STORE_LABEL if settings.test_store else "",
            app_store=settings.app_store is not None,
            app_account_token=await app_account_token(self._db, caller.id),
        )

    async def redeem_app_store_purchase(
        self, request: pb.RedeemAppStorePurchaseRequest, caller: Caller
    ) -> pb.RedeemAppStorePurchaseResponse:
        purchase = await self._apple.purchase(request.signed_transaction)
        await self._wallets.prepare_for_read(caller)
        async with self._db.transaction() as tx:
            coins, already_credited = await self._purchases.redeem(tx, caller.id, purchase)
            balance = await self._wallets.balance(tx, caller.id)
        return pb.RedeemAppStorePurchaseResponse(
            coins=coins, already_credited=already_credited, balance=balance
        )

    async def buy_test_coins(
        self, request: pb.BuyTestCoinsRequest, caller: Caller
    ) -> pb.BuyTestCoinsResponse:
        async def buy(tx: Transaction, key: str) -> pb.BuyTestCoinsResponse:
            if not self._settings.test_store:
                message = "The test store is off. An operator can switch it on with test_store."
                raise Refused(Reason.REASON_NOT_ENABLED, message)
            tier = self._settings.tier(request.product_id)
            if tier is None:
                raise _not_sold(request.product_id, (t.product_id for t in self._settings.tiers))
            if not caller.house_bot:
                self._allowance.check(caller.id)
            await self._wallets.open_or_refill(tx, caller.id, house_bot=caller.house_bot)
            transfer = Transfer(
                key=key,
                kind=TransferKind.TRANSFER_KIND_TEST_PURCHASE,
                memo=tier.product_id,
                entries=await give_coins(tx, caller.id, tier.coins),
            )
            await self._ledger.post(tx, transfer)
            self._allowance.charge(caller.id)
            balance = await self._wallets.balance(tx, caller.id)
            return pb.BuyTestCoinsResponse(coins=tier.coins, balance=balance)

        return await run_once(self._db, caller, request, pb.BuyTestCoinsResponse, buy)

    async def buy_item(self, request: pb.BuyItemRequest, caller: Caller) -> pb.BuyItemResponse:
        async def buy(tx: Transaction, key: str) -> pb.BuyItemResponse:
            item, count = self._settings.item(request.item), request.count or 1
            if item is None:
                raise _not_sold(request.item, (sold.id for sold in self._settings.items))
            if not 1 <= count <= ITEMS_AT_ONCE_MAX:
                message = f"Buy between 1 and {ITEMS_AT_ONCE_MAX} at a time."
                raise Refused(Reason.REASON_INVALID_REQUEST, message)
            if not caller.house_bot:
                self._allowance.check(caller.id)
            await self._wallets.open_or_refill(tx, caller.id, house_bot=caller.house_bot)
            await require_no_debt(tx, caller.id)
            wallet, price = wallet_of(caller.id), count * item.price_coins
            transfer = Transfer(
                key=key,
                kind=TransferKind.TRANSFER_KIND_ITEM_PURCHASE,
                memo=item.id,
                entries=move(price, COINS, wallet, ISSUER)
                + move(count, item_asset(item.id), ISSUER, wallet),
            )
            await self._ledger.post(tx, transfer)
            self._allowance.charge(caller.id)
            balance = await self._wallets.balance(tx, caller.id)
            return pb.BuyItemResponse(coins_spent=price, balance=balance)

        return await run_once(self._db, caller, request, pb.BuyItemResponse, buy)

    async def get_ad_placements(
        self, request: pb.GetAdPlacementsRequest, caller: Caller
    ) -> pb.GetAdPlacementsResponse:
        await self._wallets.prepare_for_read(caller)
        ads = self._settings.ads
        response = pb.GetAdPlacementsResponse(
            banner=_placement(ads.banner),
            interstitial=_placement(ads.interstitial),
            rewarded=_placement(ads.rewarded),
            offer_wall=_placement(ads.offer_wall),
            reward_user_id=caller.id,
        )
        if ads.interstitial:
            response.interstitial.every_runs = ads.interstitial.every_runs
            response.interstitial.interval_min_ms = ads.interstitial.interval_min_ms
        if ads.rewarded or ads.offer_wall:
            response.reward_coins_left_today = await self._rewards.left_today(caller.id)
        return response


def _placement(setting: Placement | None) -> pb.AdPlacement | None:
    return pb.AdPlacement(unit_id=setting.unit_id) if setting else None


def _not_sold(asked: str, sold: Iterable[str]) -> Refused:
    message = f"The store has no {quoted(asked)}. It has: {', '.join(sold) or 'nothing'}."
    return Refused(Reason.REASON_NOT_FOUND, message)
