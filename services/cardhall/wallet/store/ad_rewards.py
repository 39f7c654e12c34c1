"""Coins from ads: each reward pays once, and a player earns only so many in a UTC day."""

from cardhall.api.wallet.v1.ledger_pb2 import Transfer, TransferKind
from cardhall.api.wallet.v1.store_pb2 import CallbackOutcome
from cardhall.runtime.app import Env
from cardhall.runtime.db.database import Reader
from cardhall.wallet.ledger.accounts import wallet_of
from cardhall.wallet.ledger.ledger import Ledger, require_account
from cardhall.wallet.players.wallets import DAY_MS
from cardhall.wallet.providers.reward_callback import Reward
from cardhall.wallet.settings import Ads
from cardhall.wallet.store.coins import give_coins


class AdRewards:
    """Pays verified rewards, up to the daily cap."""

    def __init__(self, env: Env, ads: Ads, ledger: Ledger) -> None:
        self._db = env.db
        self._world = env.world
        self._daily_coins_max = ads.daily_coins_max
        self._ledger = ledger

    async def left_today(self, player_id: str) -> int:
        return await self._left(self._db, player_id, self._world.now_ms() // DAY_MS)

    async def grant(self, reward: Reward) -> CallbackOutcome.ValueType:
        network, reward_id, player_id, offered = reward
        day = self._world.now_ms() // DAY_MS
        async with self._db.transaction() as tx:
            await require_account(tx, wallet_of(player_id))
            coins = min(offered, await self._left(tx, player_id, day))
            # One that is over the cap is stored too, or sending it again tomorrow would pay.
            is_new = await tx.execute(
                "INSERT INTO rewards VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
                network,
                reward_id,
                player_id,
                day,
                coins,
            )
            if not is_new:
                return CallbackOutcome.CALLBACK_OUTCOME_REPEATED
            if not coins:
                return CallbackOutcome.CALLBACK_OUTCOME_CAPPED
            transfer = Transfer(
                key=f"{network}:{reward_id}",
                kind=TransferKind.TRANSFER_KIND_AD_REWARD,
                memo=network,
                entries=await give_coins(tx, player_id, coins),
            )
            await self._ledger.post(tx, transfer)
        return CallbackOutcome.CALLBACK_OUTCOME_APPLIED

    async def _left(self, reader: Reader, player_id: str, day: int) -> int:
        earned = await reader.fetch_value(
            "SELECT sum(coins) FROM rewards WHERE player_id = $1 AND day = $2", player_id, day
        )
        return max(self._daily_coins_max - int(earned or 0), 0)
