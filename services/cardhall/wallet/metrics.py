"""The ledger's figures for Prometheus. Every wallet process reports the same: take their max."""

import asyncio

from prometheus_client import Gauge

from cardhall.api.wallet.v1.ledger_pb2 import AssetTotals, OfferState
from cardhall.runtime.app import Env
from cardhall.wallet.ledger import ledger_queries
from cardhall.wallet.ledger.accounts import CHIPS, COINS, DEBT

_PAUSE_MIN_S = 5.0
#: Summing all balances is the check itself, so a large ledger is summed less often instead.
_PAUSE_PER_WORK = 100


class Metrics:
    def __init__(self, env: Env) -> None:
        self._env = env

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"cardhall_{name}", meaning, labels, registry=env.metrics)

        self._in_play = gauge("chips_in_play", "Chips in stakes and escrows.")
        self._in_wallets = gauge("chips_in_wallets", "Chips in players' wallets.")
        self._rake = gauge("rake_chips", "Chips that the house has taken in all.")
        self._coins = gauge("coins_in_wallets", "Coins in players' wallets.")
        self._debt = gauge("coins_owed", "Coins owed after refunds.")
        self._imbalance = gauge(
            "ledger_imbalance", "How far all balances are from summing to zero, over all assets."
        )
        self._held = gauge("escrows_held", "Offers whose value is in escrow.")
        self._oldest = gauge("oldest_escrow_age_seconds", "The age of the oldest of those.")

    async def keep_fresh(self) -> None:
        """A job."""
        clock = asyncio.get_running_loop().time
        while True:
            started = clock()
            await self._refresh()
            await asyncio.sleep(max(_PAUSE_MIN_S, _PAUSE_PER_WORK * (clock() - started)))

    async def _refresh(self) -> None:
        totals = {total.asset: total for total in await ledger_queries.totals(self._env.db)}
        chips, coins, debt = (totals.get(asset, AssetTotals()) for asset in (CHIPS, COINS, DEBT))
        self._in_play.set(chips.escrows + chips.stakes)
        self._in_wallets.set(chips.players)
        self._rake.set(chips.house)
        self._coins.set(coins.players)
        self._debt.set(debt.players)
        self._imbalance.set(
            sum(abs(t.players + t.escrows + t.stakes + t.house + t.issuer) for t in totals.values())
        )
        [(held, since_ms)] = await self._env.db.fetch(
            "SELECT count(*), min(created_ms) FROM offers WHERE state = $1",
            OfferState.OFFER_STATE_HELD,
        )
        self._held.set(held)
        self._oldest.set(max(self._env.world.now_ms() - since_ms, 0) / 1000 if held else 0)
